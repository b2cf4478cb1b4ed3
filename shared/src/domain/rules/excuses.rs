//! Endings that were not the task's fault, and so count against it as neither a failure nor a loop.

use super::{
    Change,
    ending::{Aftermath, Release},
};
use crate::domain::{Code, EventKind, Excuse, HoldReason, Result, RunId, limits::LONE_EXCUSES};

impl Change {
    /// `others_succeeded` says whether another task has succeeded since this one was last excused. When that keeps
    /// happening, the trouble is particular to this task after all, and a person has to look.
    pub fn release_excused(&mut self, release: Release<'_>, excuse: Excuse, others_succeeded: bool) -> Result<()> {
        self.live_run()?.excuse = Some(excuse);
        let task = &mut self.task;
        task.excused_releases += 1;
        if excuse != Excuse::RunnerStopped {
            task.lone_excuses += u32::from(others_succeeded || task.last_excused_at.is_none());
            task.last_excused_at = Some(self.now);
        }
        let aftermath = match task.lone_excuses {
            LONE_EXCUSES.. => Aftermath::Hold(HoldReason::ReleaseLoop),
            _ => Aftermath::RequeueUncounted { delay_seconds: release.retry_after_seconds },
        };
        self.end_released(release, aftermath)
    }

    /// Takes back the failure of a run whose lease expired, and any hold that it led to. Returns whether a hold was
    /// lifted.
    pub fn excuse_expiry(&mut self, attempt: u32, excuse: Excuse) -> Result<bool> {
        let id = RunId::of(&self.task.id, attempt);
        let run = self.run_mut(attempt)?;
        if !run.has_expired() {
            let message = format!("only an expired lease can be excused afterwards, and {id} is {}", run.state);
            return Err(Code::RunInvalidTransition.because(message));
        }
        if run.excuse.is_some() {
            return Ok(false);
        }
        run.excuse = Some(excuse);
        self.record(EventKind::TaskUpdated).during(attempt).reason = Some(format!("excused: {excuse}"));

        let task = &mut self.task;
        if attempt > task.counts_cleared_after {
            task.failures = task.failures.saturating_sub(1);
        }
        let has_room = task.failures < task.failure_limit();
        let is_lifted = task.hold.take_if(|hold| has_room && hold.reason == HoldReason::RetriesExhausted).is_some();
        self.announce_readiness();
        Ok(is_lifted)
    }
}
