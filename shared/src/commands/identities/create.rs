use super::update::IdentityFields;
use crate::{
    access::{Secret, identities, identities::IssuedKey},
    commands::prelude::*,
};

/// Create a person or an agent, with its first key.
///
/// `roles` defaults to `agent`, and `rings` to the only ring if there is just one.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CreateIdentity {
    /// What it is called.
    pub name: Name,
    #[serde(flatten)]
    pub fields: IdentityFields,
}

#[derive(Serialize, Deserialize)]
pub struct CreatedIdentity {
    identity: Identity,
    issued: IssuedKey,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "CreatedIdentity")]
pub struct CreatedIdentityView {
    pub identity: Identity,
    pub key_id: KeyId,
    /// Shown this once. Null in a replay.
    pub api_key: Option<Secret>,
}

impl Outcome for CreatedIdentity {
    type View = CreatedIdentityView;

    async fn show(self, _: &Reader<'_>) -> Result<CreatedIdentityView> {
        Ok(CreatedIdentityView { identity: self.identity, key_id: self.issued.key.id, api_key: self.issued.secret })
    }
}

impl Command for CreateIdentity {
    const SPEC: Spec =
        Spec::new("identities.create", Post, "/identities", "--name builder-1 --capabilities rust,sql").admin_only();
    type Outcome = CreatedIdentity;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<CreatedIdentity> {
        self.name.require_free_for_identity()?;
        identities::require_unused(tx, "an identity", &self.name, keys::identity(&self.name)).await?;
        let mut identity = Identity::new(self.name.clone(), IdentityType::default(), false, tx.engine.now());
        identity.roles = [Name::default_role()].into();
        if let [only] = &tx.engine.store.query::<Ring>(&ranges::rings().first(2)).await?[..] {
            identity.rings = [only.name.clone()].into();
        }
        self.fields.apply(tx, &mut identity).await?;
        let issued = identities::issue_key(tx, &mut identity, Secret::generate()).await?;
        Ok(CreatedIdentity { identity, issued })
    }
}
