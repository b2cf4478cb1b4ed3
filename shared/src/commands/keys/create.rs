use crate::{
    access::{Secret, identities, identities::IssuedKey},
    commands::prelude::*,
};

/// Make another key for yourself or, as an admin, for anyone.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CreateKey {
    /// Whose key it is. Default: yours.
    pub identity: Option<Name>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "IssuedKey")]
pub struct IssuedKeyView {
    #[serde(flatten)]
    pub key: ApiKey,
    /// Shown this once. Null in a replay.
    pub api_key: Option<Secret>,
}

impl Outcome for IssuedKey {
    type View = IssuedKeyView;

    async fn show(self, _: &Reader<'_>) -> Result<IssuedKeyView> {
        Ok(IssuedKeyView { key: self.key, api_key: self.secret })
    }
}

impl Command for CreateKey {
    const SPEC: Spec = Spec::new("keys.create", Post, "/keys", "--identity builder-1");
    type Outcome = IssuedKey;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<IssuedKey> {
        let name = self.identity.as_ref().unwrap_or(&tx.caller.name).clone();
        if name != tx.caller.name {
            tx.caller.require_admin("make a key for someone else")?;
        }
        let mut identity = identities::read(tx, &name).await?;
        identities::issue_key(tx, &mut identity, Secret::generate()).await
    }
}
