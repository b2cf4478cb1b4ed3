//! The moves that people make on a task: cancel, archive, hold, retry, reopen and comment.

use super::{
    Change,
    ending::{Aftermath, Ending, fixed_reason},
};
use crate::domain::{
    BlockerProgress, Code, Comment, CommentId, Error, Event, EventKind, Hold, HoldReason, Identity, Prose, Result,
    RunId, RunState, Stage, Text,
};

impl Change {
    pub(super) fn illegal(&self, verb: &str, why: &str) -> Error {
        let state = self.task.state();
        Code::TaskInvalidTransition
            .because(format!("can't {verb} {}, which is {state}: {why}", self.task.id))
            .with("state", state)
    }

    pub fn require_unclaimed(&self, verb: &str) -> Result<()> {
        match &self.task.run {
            Some(run) => {
                Err(self.illegal(verb, &format!("`{}` holds it; wait for the run or cancel it", run.claimant)))
            }
            None => Ok(()),
        }
    }

    pub(super) fn require_unfinished(&self, verb: &str) -> Result<()> {
        if self.task.is_terminal() {
            return Err(self.illegal(verb, "it has ended; `tasks.reopen` returns it to work"));
        }
        Ok(())
    }

    pub fn cancel(&mut self, reason: Option<&Prose>) -> Result<()> {
        self.require_unfinished("cancel")?;
        let words = self.texts.keep_prose(reason);
        if self.task.run.is_some() {
            let reason = words.clone().or(fixed_reason("task_cancelled"));
            self.end_run(RunState::Cancelled, reason, Aftermath::Finish(Ending::Cancelled));
        } else {
            self.finish(Ending::Cancelled);
        }
        match (words, self.events.last_mut()) {
            (Some(Text::Inline(words)), Some(event)) => event.reason = Some(words),
            // Too long for an event, and there may be no run to carry it.
            (Some(words), _) => {
                self.add_comment(words, None);
            }
            (None, _) => {}
        }
        Ok(())
    }

    pub fn archive(&mut self) -> Result<()> {
        self.require_unclaimed("archive")?;
        if self.task.stage == Stage::Archived {
            return Err(self.illegal("archive", "there is nothing more to do"));
        }
        self.finish(Ending::Archived);
        Ok(())
    }

    pub(super) fn finish(&mut self, ending: Ending) -> &mut Event {
        let (stage, kind) = match ending {
            Ending::Done => (Stage::Done, EventKind::TaskCompleted),
            Ending::Cancelled => (Stage::Cancelled, EventKind::TaskCancelled),
            Ending::Archived => (Stage::Archived, EventKind::TaskArchived),
        };
        if matches!(self.task.stage, Stage::Triage | Stage::Todo) {
            self.task.ended_as_draft = Some(self.task.stage);
        }
        self.task.stage = stage;
        self.task.dispute = None;
        self.task.hold = None;
        self.task.retry_at = None;
        self.task.completed_at = (stage == Stage::Done).then_some(self.now).or(self.task.completed_at);
        self.orphan_task_checkouts();
        self.announce(kind)
    }

    pub(super) fn hold(&mut self, reason: HoldReason) {
        self.task.hold = Some(Hold { reason, since: self.now });
        self.task.retry_at = None;
        self.announce(EventKind::TaskBlocked).reason = Some(reason.to_string());
    }

    pub fn retry(&mut self, caller: &Identity) -> Result<()> {
        self.require_unfinished("retry")?;
        self.require_unclaimed("retry")?;
        let task = &self.task;
        if task.hold.is_none() && task.failures + task.releases() + task.send_backs == 0 {
            return Err(self.illegal(
                "retry",
                "it has no hold, delay or failure to clear; `tasks.explain` says what it waits for",
            ));
        }
        self.drop_rejected_approvals(caller)?;
        self.start_afresh();
        self.announce(EventKind::TaskRetried);
        Ok(())
    }

    /// The caller must also refresh the dependents' edges in the same commit, and link the task's unlisted edges.
    pub fn reopen(&mut self) -> Result<()> {
        if !self.task.is_terminal() {
            return Err(self.illegal("reopen", "it has not ended"));
        }
        self.task.stage = self.task.ended_as_draft.take().unwrap_or(Stage::Ready);
        self.task.completed_at = None;
        self.task.dispute = None;
        // These may be out of date, so they block until they have been linked again.
        for edge in self.task.dependencies.iter_mut().filter(|edge| edge.is_unlisted) {
            edge.follow(BlockerProgress::Unfinished);
        }
        self.start_afresh();
        self.announce(EventKind::TaskReopened);
        self.hold_if_rejected();
        Ok(())
    }

    fn start_afresh(&mut self) {
        let task = &mut self.task;
        task.hold = None;
        task.retry_at = None;
        task.failures = 0;
        task.quick_releases = 0;
        task.delayed_releases = 0;
        task.send_backs = 0;
        task.excused_releases = 0;
        task.lone_excuses = 0;
        task.last_excused_at = None;
        task.counts_cleared_after = task.attempts;
    }

    /// `run` is the run whose key is being used, if one is.
    pub fn comment(&mut self, text: &Prose, run: Option<RunId>) -> Result<Comment> {
        let text = self.texts.keep_prose(Some(text)).ok_or_else(|| Error::invalid("text", "must not be blank"))?;
        Ok(self.add_comment(text, run))
    }

    pub fn note_deleted_comment(&mut self, comment: &Comment) {
        self.task.comments_deleted += 1;
        let id = CommentId::of(&comment.task, comment.number);
        self.record(EventKind::TaskUpdated).about(id).reason = Some("a comment was deleted".into());
    }

    fn add_comment(&mut self, text: Text, run: Option<RunId>) -> Comment {
        self.task.comments += 1;
        let (task, number) = (self.task.id.clone(), self.task.comments);
        self.record(EventKind::TaskCommented).about(CommentId::of(&task, number));
        self.comment.insert(Comment { task, number, author: self.actor.clone(), run, text, at: self.now }).clone()
    }
}
