use crate::{commands::prelude::*, store::Row};

/// List the rings that you can enter.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListRings {
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RingPage {
    pub rings: Vec<Ring>,
    #[serde(flatten)]
    pub end: PageEnd,
}

impl Query for ListRings {
    const SPEC: Spec = Spec::new("rings.list", Get, "/rings", "");
    type View = RingPage;

    async fn read(self, reader: &Reader<'_>) -> Result<RingPage> {
        let view = |row: &Row| Ok(Some(row.decode::<Ring>()?).filter(|ring| reader.caller.can_enter(&ring.name)));
        let (rings, end) =
            self.paging.scan(&reader.engine.store, "rings", Source::Table(ranges::rings()), view).await?;
        Ok(RingPage { rings, end })
    }
}
