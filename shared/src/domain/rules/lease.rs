//! Keeping a run alive, and fencing off anyone who no longer holds it.

use super::Change;
use crate::domain::{
    Code, Error, EventKind, Identity, Note, Period, Prose, Result, Run, RunId, RunState, TaskId, Text, Time,
    limits::NOTES_PER_RUN,
};

/// A run whose time limit fell in a pause gets this long after it, for a call that was kept waiting.
const SECONDS_TO_HAND_IN: u32 = 10;

impl Run {
    pub(super) fn renew(&mut self, now: Time) {
        let expiry = now.plus_seconds(self.lease_seconds);
        self.expires_at = Some(self.deadline.map_or(expiry, |deadline| deadline.min(expiry)));
    }

    /// Makes up for a time in which the service took no heartbeats: a lease that was live then gets a whole new term.
    pub fn outlast(&mut self, pause: Period) {
        let Some(expiry) = self.expires_at.filter(|expiry| *expiry >= pause.from) else { return };
        if self.started_at > pause.until {
            return;
        }
        let time_to_hand_in = pause.until.plus_seconds(SECONDS_TO_HAND_IN);
        self.deadline = self.deadline.map(|deadline| deadline.max(time_to_hand_in));
        self.renew(pause.until);
        self.expires_at = self.expires_at.max(Some(expiry));
    }

    pub fn require_holder(&self, caller: &Identity) -> Result<()> {
        if caller.is_admin || caller.name == self.claimant {
            return Ok(());
        }
        Err(Code::Forbidden.because(format!("`{}` holds this run; only it or an admin may act for it", self.claimant)))
    }
}

/// The refusal for a caller whose run is `ended`, or whose lock never named one.
pub fn lease_lost(task: &TaskId, ended: Option<&Run>) -> Error {
    let Some(run) = ended else {
        return Code::ExecutionLeaseLost
            .because(format!("that `claim_lock` does not hold {task}; claim the task first"));
    };
    let reason = match &run.termination_reason {
        Some(Text::Inline(reason)) => Some(reason),
        Some(Text::Stored { .. }) | None => None,
    };
    let id = RunId::of(task, run.attempt);
    let why = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
    Code::ExecutionLeaseLost
        .because(format!("{id} has ended as {}{why}; stop working on it", run.state))
        .with("run_id", id)
        .with("run_state", run.state)
        .with("termination_reason", reason)
}

impl Change {
    pub(super) fn live_run(&mut self) -> Result<&mut Run> {
        self.task.run.as_mut().ok_or_else(|| lease_lost(&self.task.id, self.ended_runs.last()))
    }

    /// Returns how many comments have come in since the holder last heard from the server.
    pub fn heartbeat(&mut self, lease_seconds: Option<u32>, note: Option<&Prose>) -> Result<u32> {
        let run = self.live_run()?;
        run.lease_seconds = lease_seconds.unwrap_or(run.lease_seconds);
        let state = if run.state == RunState::HeartbeatStale { RunState::Running } else { run.state };
        self.report(state, note)
    }

    pub fn progress(&mut self, state: RunState, note: Option<&Prose>) -> Result<u32> {
        let present = self.live_run()?.state;
        if state != present && !present.next().contains(&state) {
            let allowed: Vec<_> = present.next().iter().map(ToString::to_string).collect();
            let message = format!(
                "a run that is {present} can't progress to {state}, only to {}; `runs.terminate` ends it",
                allowed.join(", ")
            );
            return Err(Code::RunInvalidTransition.because(message).with("allowed", allowed));
        }
        self.report(state, note)
    }

    fn report(&mut self, state: RunState, note: Option<&Prose>) -> Result<u32> {
        let (now, comments) = (self.now, self.task.comments);
        self.add_note(note)?;
        let run = self.live_run()?;
        let from = std::mem::replace(&mut run.state, state);
        if from != state
            && let Some(submitted_at) = run.submitted_at.take()
        {
            // The worker takes its submission back. Waiting for others was not its runtime.
            run.was_taken_back = true;
            run.deadline = run.deadline.map(|deadline| deadline.plus_millis(now.millis() - submitted_at.millis()));
        }
        if !run.is_submitted() {
            run.renew(now);
        }
        run.heartbeat_at = Some(now);
        let new_comments = comments - run.comments_seen;
        run.comments_seen = comments;
        let kind = if from == state { EventKind::RunHeartbeat } else { EventKind::RunProgressed };
        self.record(kind).moved(Some(from), state);
        Ok(new_comments)
    }

    pub(super) fn add_note(&mut self, note: Option<&Prose>) -> Result<()> {
        let (now, note) = (self.now, self.texts.keep_prose(note));
        let run = self.live_run()?;
        if let Some(text) = note.filter(|text| run.notes.last().is_none_or(|last| last.text != *text)) {
            run.notes.push(Note { text, at: now });
            run.notes.drain(..run.notes.len().saturating_sub(NOTES_PER_RUN));
        }
        Ok(())
    }
}
