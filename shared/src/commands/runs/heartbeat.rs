use crate::{commands::prelude::*, features::runs};

/// Renew a run's lease.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct HeartbeatRun {
    pub run_id: RunId,
    #[serde(flatten)]
    pub heartbeat: HeartbeatFields,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct HeartbeatFields {
    /// A new length for the lease, from now on.
    #[schemars(range(min = 1, max = limits::LEASE_SECONDS))]
    pub lease_seconds: Option<u32>,
    /// What is going on. The next attempt sees the last ten notes.
    pub note: Option<Prose>,
    /// What the run has spent so far, in total.
    pub usage: Option<Usage>,
}

impl HeartbeatFields {
    pub fn renew(&self, tx: &mut Tx<'_>, mut change: Change, attempt: u32) -> Result<Renewed> {
        change.record_usage(attempt, self.usage.as_ref())?;
        // A supervised run's lease is its holder's to keep, and a worker that shortened it could make it expire.
        let lease_seconds = self.lease_seconds.filter(|_| tx.caller.run.is_none() || !change.is_supervised());
        let new_comments = change.heartbeat(lease_seconds, self.note.as_ref())?;
        Ok(Renewed::save(tx, change, new_comments))
    }
}

impl Command for HeartbeatRun {
    const SPEC: Spec =
        Spec::new("runs.heartbeat", Post, "/runs/{run_id}/heartbeat", r#"$RUN --note "tests are green""#)
            .needs_transition_id()
            .open_to_its_own_run_key();
    type Outcome = Renewed;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Renewed> {
        let (change, attempt) = runs::open(tx, &self.run_id).await?;
        Ok(self.heartbeat.renew(tx, change, attempt)?)
    }
}
