use crate::{access::directory, commands::prelude::*};

/// List your keys or, as an admin, everyone's. Secrets are never listed.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListKeys {
    /// Only this identity's keys.
    pub identity: Option<Name>,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct KeyPage {
    pub keys: Vec<ApiKey>,
    #[serde(flatten)]
    pub end: PageEnd,
}

impl Query for ListKeys {
    const SPEC: Spec = Spec::new("keys.list", Get, "/keys", "");
    type View = KeyPage;

    async fn read(self, reader: &Reader<'_>) -> Result<KeyPage> {
        let caller = reader.caller;
        let source = match self.identity.as_ref().or((!caller.is_admin).then_some(&caller.name)) {
            None => Source::Table(ranges::api_keys()),
            Some(name) => {
                if *name != caller.name {
                    caller.require_admin("list someone else's keys")?;
                }
                Source::Index(Index::Feed, ranges::keys_of(&directory::identity(reader.engine, name).await?.name))
            }
        };
        let (keys, end) = self.paging.records(&reader.engine.store, "keys", source).await?;
        Ok(KeyPage { keys, end })
    }
}
