use crate::commands::prelude::*;
use crate::engine::{IssuedKey, Secret};

/// Make another key for yourself or, as an admin, for anyone.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CreateKey {
    /// Whose key it is. Default: yours.
    identity: Option<Name>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "IssuedKey")]
pub struct IssuedKeyView {
    #[serde(flatten)]
    key: ApiKey,
    /// Shown this once. Null in a replay.
    api_key: Option<Secret>,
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

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<IssuedKey> {
        let name = self.identity.as_ref().unwrap_or(&tx.caller.name).clone();
        if name != tx.caller.name {
            tx.caller.require_admin("make a key for someone else")?;
        }
        let mut identity = tx.identity(&name).await?;
        tx.issue_key(&mut identity, Secret::generate()).await
    }
}
