use crate::commands::prelude::*;

/// List roles by name.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListRoles {
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RolePage {
    pub roles: Vec<Role>,
    #[serde(flatten)]
    pub end: PageEnd,
}

impl Query for ListRoles {
    const SPEC: Spec = Spec::new("roles.list", Get, "/roles", "");
    type View = RolePage;

    async fn read(self, reader: &Reader<'_>) -> Result<RolePage> {
        let (roles, end) = self.paging.records(&reader.engine.store, "roles", Source::Table(ranges::roles())).await?;
        Ok(RolePage { roles, end })
    }
}
