use crate::{commands::prelude::*, features::tasks};

/// Pause or resume a ring, or change the gate for its new tasks.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct UpdateRing {
    pub name: Name,
    #[serde(flatten)]
    pub fields: RingFields,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RingFields {
    /// Stop giving out claims. Live runs go on.
    pub paused: Option<bool>,
    /// The gate that new tasks get unless they name one.
    pub done_when: Option<DoneWhen>,
}

impl RingFields {
    pub fn save(&self, tx: &mut Tx<'_>, mut ring: Ring) -> Ring {
        ring.paused = self.paused.unwrap_or(ring.paused);
        ring.done_when = self.done_when.unwrap_or(ring.done_when);
        tx.put(&ring);
        ring
    }
}

impl Command for UpdateRing {
    const SPEC: Spec = Spec::new("rings.update", Patch, "/rings/{name}", "dev --paused").admin_only().destructive();
    type Outcome = Ring;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Ring> {
        let cached = tasks::enter_ring(tx, &self.name).await?;
        let ring = tx.get(keys::ring(&self.name)).await?.unwrap_or_else(|| Ring::clone(&cached));
        Ok(self.fields.save(tx, ring))
    }
}
