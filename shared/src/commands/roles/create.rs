use crate::{access::identities, commands::prelude::*};

/// Create a role for identities to fill.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CreateRole {
    /// What it is called.
    pub name: Name,
}

impl Command for CreateRole {
    const SPEC: Spec = Spec::new("roles.create", Post, "/roles", "--name reviewer").admin_only();
    type Outcome = Role;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Role> {
        identities::require_unused(tx, "a role", &self.name, keys::role(&self.name)).await?;
        let role = Role { name: self.name.clone(), created_at: tx.engine.now() };
        tx.put(&role);
        Ok(role)
    }
}
