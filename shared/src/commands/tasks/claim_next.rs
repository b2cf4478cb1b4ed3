use std::collections::BTreeSet;

use super::claim::ClaimFields;
use crate::{
    access::callers,
    commands::prelude::*,
    features::{
        next_task::{Found, Search},
        tasks,
    },
};

/// Claim the best task that you can take: highest priority, then oldest.
///
/// With nothing to take, `task` and `run` are null.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ClaimNext {
    /// The ring to take work from.
    pub ring: Name,
    #[serde(flatten)]
    pub claim: ClaimFields,
    /// What you offer. Default: the claimant's capabilities.
    #[schemars(length(max = limits::OFFERED_CAPABILITIES))]
    pub capabilities: Option<BTreeSet<Capability>>,
    /// Take only tasks whose `base_repo` is one of these, or unset.
    #[schemars(length(max = limits::OFFERED_REPOS))]
    pub repos: Option<BTreeSet<Location>>,
    /// Pass over the tasks that have no `base_repo`.
    pub needs_repo: Option<bool>,
    /// How long to wait for a task to turn up. Default 0.
    #[schemars(range(max = limits::WAIT_SECONDS))]
    pub wait_seconds: Option<u32>,
}

impl Command for ClaimNext {
    const SPEC: Spec =
        Spec::new("tasks.claim_next", Post, "/tasks/claim-next", "--ring dev --wait-seconds 20s").needs_transition_id();
    type Outcome = Claimed;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Claimed> {
        let until = tx.started + tx.engine.allowed_wait(self.wait_seconds);
        loop {
            let ring = tasks::enter_ring(tx, &self.ring).await?;
            let (terms, claimant) = self.claim.terms(tx, &ring.name).await?;
            let offer = Offer {
                ring: ring.name.clone(),
                claimant: terms.claimant.clone(),
                capabilities: self.capabilities.as_ref().unwrap_or(&claimant.capabilities).clone(),
                repos: self.repos.as_ref().map(|repos| repos.iter().map(|repo| repo.0.clone()).collect()),
                needs_repo: self.needs_repo == Some(true),
            };
            match Search::new(offer).look(tx, &ring, until).await? {
                Found::Task(mut change) => {
                    change.claim(&ring, &terms)?;
                    return Ok(Claimed::save(tx, *change));
                }
                Found::NothingYet => tx.caller = callers::reauthenticate(tx.engine, &tx.caller).await?,
                Found::Nothing => return Ok(Claimed::default()),
            }
        }
    }
}
