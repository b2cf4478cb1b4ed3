use std::collections::BTreeSet;

use crate::{
    access::{directory, identities},
    commands::prelude::*,
};

/// Change an identity. Each list that you give replaces the old one.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct UpdateIdentity {
    pub name: Name,
    #[serde(flatten)]
    pub fields: IdentityFields,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct IdentityFields {
    /// A new identity is an `agent` unless it says otherwise.
    pub r#type: Option<IdentityType>,
    /// An admin may do anything in any ring, except approve its own work.
    pub is_admin: Option<bool>,
    /// The rings that it works in.
    #[schemars(length(max = limits::MEMBERSHIPS))]
    pub rings: Option<BTreeSet<Name>>,
    /// The roles that it fills.
    #[schemars(length(max = limits::MEMBERSHIPS))]
    pub roles: Option<BTreeSet<Name>>,
    /// What it offers to `claim_next` by default.
    #[schemars(length(max = limits::OFFERED_CAPABILITIES))]
    pub capabilities: Option<BTreeSet<Capability>>,
}

impl IdentityFields {
    /// Rings and roles are never deleted, so finding them once is enough.
    pub async fn apply(&self, tx: &Tx<'_>, identity: &mut Identity) -> Result<()> {
        for ring in self.rings.iter().flatten() {
            directory::ring(tx.engine, &tx.caller, ring).await?;
        }
        for role in self.roles.iter().flatten() {
            directory::role(tx.engine, role).await?;
        }
        identity.r#type = self.r#type.unwrap_or(identity.r#type);
        identity.is_admin = self.is_admin.unwrap_or(identity.is_admin);
        identity.rings = self.rings.as_ref().unwrap_or(&identity.rings).clone();
        identity.roles = self.roles.as_ref().unwrap_or(&identity.roles).clone();
        identity.capabilities = self.capabilities.as_ref().unwrap_or(&identity.capabilities).clone();
        Ok(())
    }
}

impl Command for UpdateIdentity {
    const SPEC: Spec =
        Spec::new("identities.update", Patch, "/identities/{name}", "builder-1 --rings dev").admin_only().destructive();
    type Outcome = Identity;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Identity> {
        let mut identity = identities::read(tx, &self.name).await?;
        self.fields.apply(tx, &mut identity).await?;
        identities::save(tx, &identity).await?;
        Ok(identity)
    }
}
