//! Every way that a run ends, and what each does to its task.
//!
//! All of them pass through `end_run`, which is the only place that clears the lock.

use super::Change;
use crate::domain::{
    Code, Event, EventKind, HoldReason, Identity, Prose, Result, Run, RunState, Text, Time,
    limits::{DELAYED_RELEASES, FIRST_BACKOFF_SECONDS, LONG_DELAY_SECONDS, LONGEST_BACKOFF_SECONDS, QUICK_RELEASES},
};

const RELEASED: &str = "released";
/// The `termination_reason` of a run whose lease ran out.
pub const LEASE_EXPIRED: &str = "lease_expired";
/// The `termination_reason` of a run that reached its task's time limit.
pub const MAX_RUNTIME_EXCEEDED: &str = "max_runtime_exceeded";

pub(super) enum Ending {
    Done,
    Cancelled,
    Archived,
}

impl Event {
    /// How the run ended, if that is what this event says.
    pub fn run_ending(&self) -> Option<RunState> {
        let state = self.to.as_deref().filter(|_| self.kind == EventKind::RunTerminated)?;
        serde_json::from_value(state.into()).ok()
    }

    pub fn is_failure(&self) -> bool {
        use RunState::*;
        self.run_ending().is_some_and(|state| match state {
            TimedOut | Crashed | SpawnFailed | Reclaimed | GaveUp | ProtocolViolation => true,
            Interrupted => self.reason.as_deref() != Some(RELEASED),
            Completed | Cancelled | Superseded => false,
            Queued | Claimed | Running | AwaitingReport | HeartbeatStale | Stalled => false,
        })
    }
}

impl Run {
    /// Whether it was time that ended the run, and not a caller.
    pub(super) fn has_expired(&self) -> bool {
        self.ended_at.is_some() && self.ended_at == self.expires_at
    }
}

pub(super) enum Aftermath {
    Finish(Ending),
    Fail {
        retry_at: Option<Time>,
    },
    Requeue {
        delay_seconds: u32,
    },
    /// For an ending that can't be a loop of the task's making: a question, or one that is excused. A send-back
    /// has a count of its own.
    RequeueUncounted {
        delay_seconds: u32,
    },
    Hold(HoldReason),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Release<'a> {
    pub reason: Option<&'a Prose>,
    pub summary: Option<&'a Prose>,
    pub retry_after_seconds: u32,
}

pub(super) fn fixed_reason(reason: &str) -> Option<Text> {
    Some(Text::Inline(reason.to_owned()))
}

/// `jitter` in 0..1 lengthens the wait by up to a quarter, so that tasks that failed together don't return together.
fn backoff_millis(earlier_failures: u32, jitter: f64) -> i64 {
    let longest = f64::from(LONGEST_BACKOFF_SECONDS);
    let doubled = f64::from(FIRST_BACKOFF_SECONDS) * 2f64.powi(earlier_failures.min(16).cast_signed());
    (doubled.min(longest / 1.25) * (1.0 + jitter / 4.0) * 1000.0) as i64
}

impl Change {
    pub(super) fn end_expired_run(&mut self) -> bool {
        let Some(run) = &self.task.run else { return false };
        let Some(expiry) = run.expires_at.filter(|expiry| *expiry <= self.now) else { return false };
        let (state, reason) = if run.deadline == Some(expiry) {
            (RunState::TimedOut, MAX_RUNTIME_EXCEEDED)
        } else {
            (RunState::Reclaimed, LEASE_EXPIRED)
        };
        // Dated at the expiry, so that a read shows exactly what a later write stores.
        let now = std::mem::replace(&mut self.now, expiry);
        self.end_run(state, fixed_reason(reason), Aftermath::Fail { retry_at: None });
        self.now = now;
        true
    }

    pub fn terminate(
        &mut self,
        caller: &Identity,
        state: RunState,
        reason: Option<&Prose>,
        summary: Option<&Prose>,
        jitter: f64,
    ) -> Result<()> {
        use RunState::*;
        let aftermath = match state {
            Completed => Aftermath::Finish(Ending::Done),
            // A cancelled task frees its dependents, which would take them past its review.
            Cancelled if self.task.guards_dependents() && self.live_run()?.was_held_by(&caller.name) => {
                Aftermath::Hold(HoldReason::GaveUp)
            }
            Cancelled => Aftermath::Finish(Ending::Cancelled),
            TimedOut | Crashed | Interrupted | SpawnFailed => {
                Aftermath::Fail { retry_at: Some(self.now.plus_millis(backoff_millis(self.task.failures, jitter))) }
            }
            Reclaimed => {
                caller.require_admin("take a run back")?;
                Aftermath::Fail { retry_at: None }
            }
            Superseded => {
                caller.require_admin("supersede a run")?;
                Aftermath::Requeue { delay_seconds: 0 }
            }
            GaveUp => Aftermath::Hold(HoldReason::GaveUp),
            ProtocolViolation => Aftermath::Hold(HoldReason::ProtocolViolation),
            Queued | Claimed | Running | AwaitingReport | HeartbeatStale | Stalled => {
                return Err(
                    Code::RunInvalidTransition.because(format!("{state} is not an ending; use `runs.progress`"))
                );
            }
        };
        if state == Completed {
            self.hand_in(summary)?;
            self.refuse_gaps("complete", |_| true)?;
        } else {
            self.summarise(summary)?;
        }
        let reason = self.texts.keep_prose(reason);
        self.end_run(state, reason, aftermath);
        Ok(())
    }

    pub fn release(&mut self, release: Release<'_>) -> Result<()> {
        self.end_released(release, Aftermath::Requeue { delay_seconds: release.retry_after_seconds })
    }

    pub(super) fn end_released(&mut self, release: Release<'_>, aftermath: Aftermath) -> Result<()> {
        self.summarise(release.summary)?;
        // `termination_reason` is always `released`, so the worker's own words become its last note.
        self.add_note(release.reason)?;
        self.end_run(RunState::Interrupted, fixed_reason(RELEASED), aftermath);
        Ok(())
    }

    pub fn release_to_ask(&mut self, question: &Prose) -> Result<()> {
        let release = Release { reason: Some(question), ..Release::default() };
        self.end_released(release, Aftermath::RequeueUncounted { delay_seconds: 0 })
    }

    pub(super) fn summarise(&mut self, summary: Option<&Prose>) -> Result<()> {
        let summary = self.texts.keep_prose(summary);
        let run = self.live_run()?;
        run.summary = summary.or(run.summary.take());
        Ok(())
    }

    pub(super) fn end_run(&mut self, state: RunState, reason: Option<Text>, aftermath: Aftermath) {
        let Some(mut run) = self.task.run.take() else { return };
        let attempt = run.attempt;
        let event = self.record(EventKind::RunTerminated).during(attempt).moved(Some(run.state), state);
        if let Some(Text::Inline(reason)) = &reason {
            event.reason = Some(reason.clone());
        }
        run.state = state;
        run.ended_at = Some(self.now);
        run.ended_by = (self.actor != run.claimant).then(|| self.actor.clone());
        run.termination_reason = reason;
        self.task.last_worker = Some(run.claimant.clone());
        self.ended_runs.push(run);
        self.leave_checkouts();

        let task = &mut self.task;
        match aftermath {
            Aftermath::Finish(ending) => self.finish(ending).attempt = Some(attempt),
            Aftermath::Hold(reason) => self.hold(reason),
            Aftermath::RequeueUncounted { delay_seconds } => {
                task.retry_at = (delay_seconds > 0).then(|| self.now.plus_seconds(delay_seconds));
            }
            Aftermath::Fail { retry_at } => {
                task.failures += 1;
                task.retry_at = retry_at;
                if task.failures >= task.failure_limit() {
                    self.hold(HoldReason::RetriesExhausted);
                }
            }
            Aftermath::Requeue { delay_seconds } => {
                task.retry_at = (delay_seconds > 0).then(|| self.now.plus_seconds(delay_seconds));
                if delay_seconds >= LONG_DELAY_SECONDS {
                    task.delayed_releases += 1;
                } else {
                    task.quick_releases += 1;
                }
                if task.quick_releases >= QUICK_RELEASES || task.delayed_releases >= DELAYED_RELEASES {
                    self.hold(HoldReason::ReleaseLoop);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::backoff_millis;

    #[test]
    fn backoff_doubles_from_ten_seconds_and_never_passes_five_minutes() {
        let shortest: Vec<_> = (0..7).map(|failures| backoff_millis(failures, 0.0) / 1000).collect();
        assert_eq!(shortest, [10, 20, 40, 80, 160, 240, 240]);
        assert_eq!(backoff_millis(0, 1.0), 12_500);
        assert_eq!(backoff_millis(u32::MAX, 1.0), 300_000);
    }
}
