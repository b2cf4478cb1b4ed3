//! Ending an attempt: its work is saved, its log is sent, and the server is told.

use std::time::Duration;

use anyhow::Result;
use chorus_shared::{
    commands::{
        runs::{amend::AmendRun, terminate::TerminateRun},
        tasks::release::ReleaseTask,
    },
    domain::{Excuse, KeyMask, Prose, limits::LONE_EXCUSES},
};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::{Attempt, Step, conversation::Conversation};
use crate::{
    machine::{
        git::{Origin, TaskRefs},
        output::cut_to,
        script::ScriptLog,
    },
    runner::{
        fault::{Setback, Verdict, judge},
        workspace::Workspace,
    },
    terminal,
};

const REASON_BYTES: usize = 4096;
/// The work is safe in the user's repository, so origin's copy is not worth a long wait.
const TIME_TO_SHARE: Duration = Duration::from_secs(10);

impl Attempt<'_> {
    /// Saves the work of an attempt that handed nothing in, where any runner's next attempt will find it.
    pub(super) async fn rescue_work(&self, workspace: &mut Workspace, setback: &Setback) {
        workspace.save_work().await;
        let was_origin_trouble =
            matches!(setback, Setback::OriginFailed(_) | Setback::OutOfTime { was_waiting_on_origin: true });
        if let Some(snapshot) = workspace.saved.as_ref().and_then(|saved| saved.snapshot.as_deref())
            && !was_origin_trouble
        {
            self.share_snapshot(Some(snapshot)).await;
        }
    }

    /// Work that has been handed in whole needs no snapshot.
    pub(super) async fn drop_needless_snapshots(&self, workspace: &Workspace) {
        let (Some(repo), Some(saved)) = (self.repo, &workspace.saved) else { return };
        if !saved.has_uncommitted_files {
            let name = TaskRefs::of(&self.claim.task.id).unfinished(self.claim.run.attempt_number);
            let _ = repo.git(&CancellationToken::new()).delete_ref(&name).await;
        }
        self.share_snapshot(None).await;
    }

    /// Puts `snapshot` on origin, in place of the task's earlier ones.
    async fn share_snapshot(&self, snapshot: Option<&str>) {
        let Some(repo) = self.repo.filter(|_| self.runner.options.pushes()) else { return };
        let name = TaskRefs::of(&self.claim.task.id).unfinished(self.claim.run.attempt_number);
        let origin = Origin { git: repo.git(&CancellationToken::new()), ..self.origin(repo) };
        let earlier = self.snapshots_on_origin.take();
        let pushing = origin.replace_refs(snapshot.map(|commit| (name.as_str(), commit)), &earlier);
        if !matches!(timeout(TIME_TO_SHARE, pushing).await, Ok(Ok(()))) && snapshot.is_some() {
            self.transcript.note("The unfinished work could not be pushed, so only this machine has it.");
        }
    }

    pub(super) async fn end(&self, outcome: Step<String>, conversation: Option<&mut Conversation>) {
        let words = match outcome {
            Ok(words) => {
                self.runner.note_success(self.assignment);
                if let Some(conversation) = conversation {
                    conversation.note_unfinished();
                }
                words
            }
            Err(setback) => {
                // A conversation that led to a failure is a poor start for the next attempt.
                if matches!(self.verdict_on(&setback), Verdict::Failure { .. })
                    && let Some(conversation) = conversation
                {
                    conversation.forget();
                }
                self.runner.shift.unless_stopped(self.transcript.send()).await;
                let words = self.report_setback(&setback).await.to_owned();
                self.transcript.note(&format!("Ended: {words}"));
                words
            }
        };
        self.runner.shift.unless_stopped(self.transcript.send()).await;
        let spending = self.usage().map(|usage| format!(" ({})", terminal::spending(&usage))).unwrap_or_default();
        self.say(&format!("{words}{spending}"));
        if self.has_unreported_usage() {
            let _ = self.runner.shift.unless_stopped(self.amend(None)).await;
        }
    }

    fn verdict_on(&self, setback: &Setback) -> Verdict {
        // If no task can succeed, nothing else would ever end the doubt, and the agent would be paid for ever.
        let may_be_the_agent = self.claim.run.attempt_number <= LONE_EXCUSES;
        judge(setback, may_be_the_agent && self.runner.pauses.borrow().suspects(self.assignment.agent()))
    }

    /// Only the first call has an effect. Returns the ending in words.
    pub(super) async fn report_setback(&self, setback: &Setback) -> &str {
        let report = async || {
            let verdict = self.verdict_on(setback);
            self.runner.note_setback(self.assignment, &self.claim.task.id, setback, &verdict);
            let reported = self.runner.shift.unless_stopped(self.report(setback, &verdict)).await;
            reported
                .unwrap_or_else(|| Ok("left for its lease to expire, as the server is away".into()))
                .unwrap_or_else(|error| format!("{error:#}"))
        };
        self.ending.get_or_init(report).await
    }

    async fn report(&self, setback: &Setback, verdict: &Verdict) -> Result<String> {
        let (run, client) = (&self.claim.run, &self.runner.client);
        let prose = |reason: &str| Some(Prose(KeyMask::default().apply(&cut_to(reason, REASON_BYTES))));
        let (summary, usage) = (Some(Prose(self.last_output.borrow().text())), self.usage());
        match verdict {
            Verdict::AlreadyEnded { reason } => Ok(reason.clone()),
            Verdict::Failure { state, reason } => {
                let termination_reason = prose(reason);
                let ending = TerminateRun { run_id: run.id.clone(), state: *state, termination_reason, summary, usage };
                self.runner.expect_back(&client.call(ending).await?.view.task);
                self.reported_usage.replace(self.usage());
                Ok(format!("{state}: {reason}"))
            }
            Verdict::Excused { excuse, reason, .. } => {
                // The runner's own wait for a task would win this one straight back.
                let is_urgent = matches!(setback, Setback::OutOfTime { .. });
                let _no_claim_is_out = if is_urgent { None } else { Some(self.runner.claiming.lock().await) };
                let release = ReleaseTask {
                    task_id: run.task_id.clone(),
                    claim_lock: run.claim_lock.clone(),
                    reason: prose(reason),
                    summary,
                    retry_after_seconds: Some(self.runner.put_off(self.assignment, *excuse, self.has_to_wait(setback))),
                    blocked_by: None,
                    excuse: Some(*excuse),
                    usage,
                };
                match client.call(release).await.map_err(Setback::from) {
                    Ok(_) => {
                        self.reported_usage.replace(self.usage());
                    }
                    Err(Setback::CutOff) => self.amend(Some(*excuse)).await?,
                    Err(Setback::RunEnded { message, .. }) => return Ok(message),
                    Err(Setback::Refused(error) | Setback::Unexpected(error)) => return Err(error),
                    Err(_) => return Ok("the server ended it at its time limit".into()),
                }
                Ok(format!("released, with no failure counted: {reason}"))
            }
        }
    }

    fn has_to_wait(&self, setback: &Setback) -> bool {
        let last_excuse = self.claim.context.attempts.first().and_then(|last| last.run.excuse);
        setback.calls_for_a_wait() || last_excuse.is_some_and(|excuse| excuse != Excuse::RunnerStopped)
    }

    fn has_unreported_usage(&self) -> bool {
        self.usage() != *self.reported_usage.borrow()
    }

    async fn amend(&self, excuse: Option<Excuse>) -> Result<()> {
        self.runner.client.call(AmendRun { run_id: self.claim.run.id.clone(), usage: self.usage(), excuse }).await?;
        self.reported_usage.replace(self.usage());
        Ok(())
    }
}
