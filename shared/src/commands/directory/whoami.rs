use crate::commands::prelude::*;

/// Show the identity that your key belongs to.
#[derive(Deserialize, JsonSchema)]
pub struct WhoAmI {}

impl Query for WhoAmI {
    const SPEC: Spec = Spec::new("identity.whoami", Get, "/whoami", "");
    type View = Identity;

    async fn read(self, reader: &Reader<'_>) -> Result<Identity> {
        Ok(Identity::clone(reader.caller))
    }
}
