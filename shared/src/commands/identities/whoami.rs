use crate::commands::prelude::*;

/// Show the identity that your key belongs to.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct WhoAmI {}

impl Query for WhoAmI {
    const SPEC: Spec = Spec::new("identity.whoami", Get, "/whoami", "").open_to_run_keys();
    type View = Identity;

    async fn read(self, reader: &Reader<'_>) -> Result<Identity> {
        let caller = reader.caller;
        // Past the cache, so that a change made a moment ago shows. A run's key has less than its identity has.
        let stored =
            if caller.run.is_none() { reader.engine.store.get(keys::identity(&caller.name)).await? } else { None };
        Ok(stored.unwrap_or_else(|| Identity::clone(caller)))
    }
}
