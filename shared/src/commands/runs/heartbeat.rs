use crate::commands::prelude::*;

/// Renew a run's lease.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct HeartbeatRun {
    run_id: RunId,
    #[serde(flatten)]
    heartbeat: HeartbeatFields,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct HeartbeatFields {
    /// A new length for the lease, from now on.
    #[schemars(range(min = 1, max = limits::LEASE_SECONDS))]
    lease_seconds: Option<u32>,
    /// What is going on. The next attempt sees the last ten notes.
    note: Option<Prose>,
}

impl HeartbeatFields {
    pub fn renew(&self, tx: &mut Tx<'_>, mut change: Change) -> Result<Renewed> {
        let new_comments = change.heartbeat(self.lease_seconds, self.note.as_ref())?;
        Ok(Renewed::save(tx, change, new_comments))
    }
}

impl Command for HeartbeatRun {
    const SPEC: Spec =
        Spec::new("runs.heartbeat", Post, "/runs/{run_id}/heartbeat", r#"$RUN --note "tests are green""#)
            .needs_transition_id();
    type Outcome = Renewed;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<Renewed> {
        let (change, _) = tx.open_run(&self.run_id).await?;
        Ok(self.heartbeat.renew(tx, change)?)
    }
}
