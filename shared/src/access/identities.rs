//! Writing identities and their keys. Some admin always has a working key.

use serde::{Deserialize, Serialize};

use crate::{
    access::{Secret, directory},
    domain::{ApiKey, Code, Identity, KeyId, Name, ensure_at_most, limits, rules::working_admins_after},
    engine::{Tx, TxResult},
    store::{Instance, Key, keys},
};

/// A key that has just been made. The secret stays out of the receipt.
#[derive(Debug, Serialize, Deserialize)]
pub struct IssuedKey {
    pub key: ApiKey,
    #[serde(skip)]
    pub secret: Option<Secret>,
}

pub async fn require_unused(tx: &mut Tx<'_>, what: &str, name: &Name, key: Key) -> TxResult<()> {
    match tx.get::<serde::de::IgnoredAny>(key).await? {
        Some(_) => Err(Code::NameTaken.because(format!("{what} named `{name}` already exists")).into()),
        None => Ok(()),
    }
}

pub async fn read(tx: &mut Tx<'_>, name: &Name) -> TxResult<Identity> {
    match tx.get(keys::identity(name)).await? {
        Some(identity) => Ok(identity),
        None => Err(directory::no_such_identity(tx.engine, name).await?.into()),
    }
}

pub async fn save(tx: &mut Tx<'_>, identity: &Identity) -> TxResult<()> {
    let before = tx.get::<Identity>(keys::identity(&identity.name)).await?;
    if before.is_some_and(|before| before.is_working_admin()) != identity.is_working_admin() {
        let mut instance = tx.get::<Instance>(keys::instance()).await?.unwrap_or_default();
        instance.working_admins = working_admins_after(instance.working_admins, identity)?;
        tx.put(&instance);
    }
    tx.put(identity);
    Ok(())
}

/// Also saves the identity.
pub async fn issue_key(tx: &mut Tx<'_>, identity: &mut Identity, secret: Secret) -> TxResult<IssuedKey> {
    identity.live_keys += 1;
    ensure_at_most(identity.live_keys, limits::KEYS_PER_IDENTITY, "live keys an identity")?;
    save(tx, identity).await?;
    let id = KeyId::of_secret(secret.expose());
    let key = ApiKey { id, identity: identity.name.clone(), created_at: tx.engine.now(), revoked_at: None };
    tx.put(&key);
    Ok(IssuedKey { key, secret: Some(secret) })
}
