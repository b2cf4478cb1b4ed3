use crate::commands::prelude::*;
use crate::store::Row;

/// List identities by name. Of their rings, you see those that you are in.
#[derive(Deserialize, JsonSchema)]
pub struct ListIdentities {
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub struct IdentityPage {
    identities: Vec<Identity>,
    #[serde(flatten)]
    end: PageEnd,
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
