use super::update::RingFields;
use crate::{access::identities, commands::prelude::*};

/// Create a ring: a work area with its own members and tasks.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CreateRing {
    /// What it is called.
    pub name: Name,
    #[serde(flatten)]
    pub fields: RingFields,
}

impl Command for CreateRing {
    const SPEC: Spec = Spec::new("rings.create", Post, "/rings", "--name payments --done-when approved").admin_only();
    type Outcome = Ring;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Ring> {
        identities::require_unused(tx, "a ring", &self.name, keys::ring(&self.name)).await?;
        Ok(self.fields.save(tx, Ring::new(self.name.clone(), tx.engine.now())))
    }
}
