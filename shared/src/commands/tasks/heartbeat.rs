use crate::commands::prelude::*;
use crate::commands::runs::heartbeat::HeartbeatFields;

/// Renew the lease on a task that you hold.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct HeartbeatTask {
    task_id: TaskId,
    /// The lock that the claim returned.
    claim_lock: ClaimLock,
    #[serde(flatten)]
    heartbeat: HeartbeatFields,
}

impl Command for HeartbeatTask {
    const SPEC: Spec = Spec::new("tasks.heartbeat", Post, "/tasks/{task_id}/heartbeat", "$TASK --claim-lock $LOCK")
        .needs_transition_id();
    type Outcome = Renewed;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<Renewed> {
        let (change, attempt) = tx.open_locked(&self.task_id, &self.claim_lock).await?;
        Ok(self.heartbeat.renew(tx, change, attempt)?)
    }
}
