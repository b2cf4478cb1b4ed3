use std::sync::Arc;

use crate::{access::directory, commands::prelude::*, features::tasks};

/// Claim one task, opening a run under a lease.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ClaimTask {
    pub task_id: TaskId,
    #[serde(flatten)]
    pub claim: ClaimFields,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ClaimFields {
    /// Who does the work. Default: you. Only an admin may name another.
    pub claimed_by: Option<Name>,
    /// What kind of worker this is, such as `claude-code`.
    pub executor_kind: Option<Label>,
    /// How long the claim lasts without a heartbeat. Default: the server's setting, usually 15 minutes.
    #[schemars(range(min = 1, max = limits::LEASE_SECONDS))]
    pub lease_seconds: Option<u32>,
    /// Open the run as `queued`, for a worker that has yet to start.
    pub queued: Option<bool>,
}

impl ClaimFields {
    pub async fn terms(&self, tx: &Tx<'_>, ring: &Name) -> Result<(ClaimTerms, Arc<Identity>)> {
        let name = self.claimed_by.as_ref().unwrap_or(&tx.caller.name);
        if *name != tx.caller.name {
            tx.caller.require_admin("claim for someone else")?;
        }
        let terms = ClaimTerms {
            claimant: name.clone(),
            executor_kind: self.executor_kind.clone(),
            lease_seconds: self.lease_seconds.unwrap_or(tx.engine.settings.default_lease_seconds),
            queued: self.queued == Some(true),
        };
        Ok((terms, directory::member(tx.engine, "claimed_by", name, ring).await?))
    }
}

impl Command for ClaimTask {
    const SPEC: Spec =
        Spec::new("tasks.claim", Post, "/tasks/{task_id}/claim", "$TASK --lease-seconds 15m").needs_transition_id();
    type Outcome = Claimed;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Claimed> {
        let mut change = tasks::open(tx, &self.task_id).await?;
        let ring = tasks::enter_ring(tx, &change.task.ring).await?;
        let (terms, _) = self.claim.terms(tx, &ring.name).await?;
        change.claim(&ring, &terms)?;
        Ok(Claimed::save(tx, change))
    }
}
