//! Keeping the run's lease.

use std::time::Duration;

use chorus_shared::commands::runs::heartbeat::{HeartbeatFields, HeartbeatRun};
use tokio::time::{Instant, sleep, timeout_at};

use super::Attempt;
use crate::{client, runner::fault::Setback};

/// Also how soon a cancel or a comment is noticed.
const LONGEST_GAP: Duration = Duration::from_secs(10);

impl Attempt<'_> {
    /// Heartbeats until the lease is lost, and returns how.
    pub(super) async fn keep_lease(&self) -> Setback {
        let length = Duration::from_secs(self.claim.run.lease_seconds.into());
        // By this machine's clock. After it, another runner may have the task.
        let mut expires_at = self.claimed_at + length;
        loop {
            sleep((length / 4).min(LONGEST_GAP)).await;
            let sent_at = Instant::now();
            let heartbeat = HeartbeatFields { lease_seconds: None, note: None, usage: self.usage() };
            let renewal = self.runner.client.call(HeartbeatRun { run_id: self.claim.run.id.clone(), heartbeat });
            match timeout_at(expires_at, renewal).await {
                Err(_) => return Setback::CutOff,
                Ok(Err(error)) if client::may_pass(&error) => {}
                Ok(Err(error)) => return error.into(),
                Ok(Ok(renewed)) => {
                    expires_at = sent_at + length;
                    self.is_hand_in_waiting.set(renewed.saved.run.is_some_and(|run| run.hand_in_waiting));
                    self.renewed_task.replace(Some(renewed.saved.task));
                }
            }
        }
    }
}
