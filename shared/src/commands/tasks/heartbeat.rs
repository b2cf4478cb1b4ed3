use crate::{
    commands::{prelude::*, runs::heartbeat::HeartbeatFields},
    features::runs,
};

/// Renew the lease on a task that you hold.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct HeartbeatTask {
    pub task_id: TaskId,
    /// The lock that the claim returned.
    pub claim_lock: ClaimLock,
    #[serde(flatten)]
    pub heartbeat: HeartbeatFields,
}

impl Command for HeartbeatTask {
    const SPEC: Spec = Spec::new("tasks.heartbeat", Post, "/tasks/{task_id}/heartbeat", "$TASK --claim-lock $LOCK")
        .needs_transition_id()
        .open_to_its_own_run_key();
    type Outcome = Renewed;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Renewed> {
        let (change, attempt) = runs::open_locked(tx, &self.task_id, &self.claim_lock).await?;
        Ok(self.heartbeat.renew(tx, change, attempt)?)
    }
}
