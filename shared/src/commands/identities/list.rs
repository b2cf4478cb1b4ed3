use crate::{commands::prelude::*, store::Row};

/// List identities by name. Of their rings, you see those that you are in.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListIdentities {
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct IdentityPage {
    pub identities: Vec<Identity>,
    #[serde(flatten)]
    pub end: PageEnd,
}

impl Query for ListIdentities {
    const SPEC: Spec = Spec::new("identities.list", Get, "/identities", "");
    type View = IdentityPage;

    async fn read(self, reader: &Reader<'_>) -> Result<IdentityPage> {
        let view = |row: &Row| {
            let mut identity: Identity = row.decode()?;
            identity.rings.retain(|ring| reader.caller.can_enter(ring));
            Ok([identity])
        };
        let (identities, end) =
            self.paging.scan(&reader.engine.store, "identities", Source::Table(ranges::identities()), view).await?;
        Ok(IdentityPage { identities, end })
    }
}
