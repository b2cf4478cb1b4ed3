use crate::{access::identities, commands::prelude::*};

/// Revoke a key of yours or, as an admin, anyone's. It stops working within five seconds.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RevokeKey {
    pub key_id: KeyId,
}

impl Command for RevokeKey {
    const SPEC: Spec = Spec::new("keys.revoke", Post, "/keys/{key_id}/revoke", "$KEY").destructive();
    type Outcome = ApiKey;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<ApiKey> {
        // The id isn't repeated: someone may have pasted the secret in its place.
        let missing =
            || Code::KeyNotFound.because("no key has that id; `keys.list` shows the ids, which start with `key:`");
        let mut key = tx.get::<ApiKey>(keys::api_key(&self.key_id)).await?.ok_or_else(missing)?;
        if key.identity != tx.caller.name {
            tx.caller.require_admin("revoke someone else's key")?;
        }
        if key.revoked_at.is_none() {
            let mut identity = identities::read(tx, &key.identity).await?;
            identity.live_keys -= 1;
            identities::save(tx, &identity).await?;
            key.revoked_at = Some(tx.engine.now());
            tx.put(&key);
        }
        Ok(key)
    }
}
