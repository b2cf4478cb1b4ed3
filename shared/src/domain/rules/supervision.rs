//! Runs whose holder checks the work before it is handed in.
//!
//! The worker has only the run's key. With that key it can ask to hand in, but it can't complete the run, stop its
//! lease, vouch for its own work, or change anything once the holder has submitted it.

use super::{Change, DeliveryFields};
use crate::domain::{Code, EventKind, Prose, Result, Run, RunState};

/// The name under which a runner records the result of the repository's check.
pub const RUNNERS_CHECK: &str = "check";

impl DeliveryFields {
    /// Call it for a run's key.
    pub fn refuse_runners_check(&self) -> Result<()> {
        if self.checks.iter().flatten().all(|check| check.name.0 != RUNNERS_CHECK) {
            return Ok(());
        }
        Err(Code::Forbidden.because(format!(
            "the check named `{RUNNERS_CHECK}` is recorded by the runner, never by a run's key; use another name"
        )))
    }
}

impl Run {
    /// Call it for a run's key.
    pub fn require_open_to_worker(&self) -> Result<()> {
        if self.is_supervised && self.is_submitted() {
            return Err(Code::Forbidden.because("this run has been checked and submitted; stop working on it"));
        }
        Ok(())
    }
}

impl Change {
    pub fn supervise(&mut self) -> Result<()> {
        self.live_run()?.is_supervised = true;
        Ok(())
    }

    pub fn is_supervised(&self) -> bool {
        self.task.run.as_ref().is_some_and(|run| run.is_supervised)
    }

    /// Keeps the worker's summary for the holder. The lease goes on, so the run still expires if the holder dies.
    pub fn leave_hand_in_to_holder(&mut self, summary: Option<&Prose>) -> Result<()> {
        self.summarise(summary)?;
        let run = self.live_run()?;
        run.is_hand_in_waiting = true;
        let from = std::mem::replace(&mut run.state, RunState::AwaitingReport);
        self.record(EventKind::RunProgressed).moved(Some(from), RunState::AwaitingReport);
        Ok(())
    }
}
