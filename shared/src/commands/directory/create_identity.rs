use super::update_identity::IdentityFields;
use crate::commands::prelude::*;
use crate::engine::{IssuedKey, Secret};

/// Create a person or an agent, with its first key.
///
/// `roles` defaults to `agent`, and `rings` to the only ring if there is just one.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CreateIdentity {
    /// What it is called.
    name: Name,
    #[serde(flatten)]
    fields: IdentityFields,
}

#[derive(Serialize, Deserialize)]
pub struct CreatedIdentity {
    identity: Identity,
    issued: IssuedKey,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "CreatedIdentity")]
pub struct CreatedIdentityView {
    identity: Identity,
    key_id: KeyId,
    /// Shown this once. Null in a replay.
    api_key: Option<Secret>,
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

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<CreatedIdentity> {
        if self.name.as_str().starts_with(Name::GITHUB_PREFIX) {
            return Err(Code::NameTaken
                .because("names that start with `github@` stand for people on GitHub; choose another")
                .into());
        }
        if self.name == Name::system() {
            return Err(Code::NameTaken.because("`system` is the server's own name; choose another").into());
        }
        tx.require_unused("an identity", &self.name, keys::identity(&self.name)).await?;
        let mut identity = Identity::new(self.name.clone(), IdentityType::default(), false, tx.engine.now());
        identity.roles = [Name::default_role()].into();
        if let [only] = &tx.engine.store.query::<Ring>(&ranges::rings().first(2)).await?[..] {
            identity.rings = [only.name.clone()].into();
        }
        self.fields.apply(tx, &mut identity).await?;
        let issued = tx.issue_key(&mut identity, Secret::generate()).await?;
        Ok(CreatedIdentity { identity, issued })
    }
}
