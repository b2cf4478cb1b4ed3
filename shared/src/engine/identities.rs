//! Writing identities and their keys, and the first set-up. Some admin always has a working key.

use std::fmt;

use async_trait::async_trait;
use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Attempt, Engine, Step, Tx};
use crate::{
    domain::{ApiKey, Code, Identity, IdentityType, KeyId, Name, Result, Ring, Role, ensure_at_most, limits},
    store::{Instance, Key, Upgrade, keys},
};

/// An API key in the clear. It has no `Display`, so it can't slip into a log line.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Secret(String);

impl Secret {
    /// No other key has a full stop in it.
    const FOR_RUN: &str = "cho_run.";

    pub fn generate() -> Self {
        Self(format!("{}{}", crate::domain::KEY_PREFIX, URL_SAFE_NO_PAD.encode(crate::random_bytes::<32>())))
    }

    pub fn for_run() -> Self {
        Self(Self::generate().0.replacen("cho_", Self::FOR_RUN, 1))
    }

    pub(super) fn is_for_run(secret: &str) -> bool {
        secret.starts_with(Self::FOR_RUN)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(…)")
    }
}

/// A key that has just been made. The secret stays out of the receipt.
#[derive(Debug, Serialize, Deserialize)]
pub struct IssuedKey {
    pub key: ApiKey,
    #[serde(skip)]
    pub secret: Option<Secret>,
}

impl Tx<'_> {
    pub async fn require_unused(&mut self, what: &str, name: &Name, key: Key) -> Step<()> {
        match self.get::<serde::de::IgnoredAny>(key).await? {
            Some(_) => Err(Code::NameTaken.because(format!("{what} named `{name}` already exists")).into()),
            None => Ok(()),
        }
    }

    pub async fn identity(&mut self, name: &Name) -> Step<Identity> {
        match self.get(keys::identity(name)).await? {
            Some(identity) => Ok(identity),
            None => Err(self.engine.no_such_identity(name).await?.into()),
        }
    }

    pub async fn save_identity(&mut self, identity: &Identity) -> Step<()> {
        let before = self.get::<Identity>(keys::identity(&identity.name)).await?;
        if before.is_some_and(|before| before.is_working_admin()) != identity.is_working_admin() {
            let mut instance = self.get::<Instance>(keys::instance()).await?.unwrap_or_default();
            instance.working_admins =
                instance.working_admins.saturating_add_signed(if identity.is_working_admin() { 1 } else { -1 });
            if instance.working_admins == 0 {
                return Err(Code::LastAdminKey
                    .because("no admin would have a working key; make another one first")
                    .into());
            }
            self.put(&instance);
        }
        self.put(identity);
        Ok(())
    }

    /// Also saves the identity.
    pub async fn issue_key(&mut self, identity: &mut Identity, secret: Secret) -> Step<IssuedKey> {
        identity.live_keys += 1;
        ensure_at_most(identity.live_keys, limits::KEYS_PER_IDENTITY, "live keys an identity")?;
        self.save_identity(identity).await?;
        let id = KeyId::of_secret(secret.expose());
        let key = ApiKey { id, identity: identity.name.clone(), created_at: self.engine.now(), revoked_at: None };
        self.put(&key);
        Ok(IssuedKey { key, secret: Some(secret) })
    }
}

struct Bootstrap<'a> {
    secret: &'a Secret,
    or_add_key: bool,
}

#[async_trait]
impl Attempt for Bootstrap<'_> {
    type Done = Identity;

    async fn attempt(&self, tx: &mut Tx<'_>) -> Step<Identity> {
        let (name, created_at) = (Name::first_admin(), tx.engine.now());
        let mut admin = if tx.get::<Instance>(keys::instance()).await?.is_none() {
            let (dev, operator) = (Name::first_ring(), Name::first_role());
            tx.put(&Upgrade::FINISHED);
            tx.put(&Ring::new(dev.clone(), created_at));
            tx.put(&Role { name: operator.clone(), created_at });
            tx.put(&Role { name: Name::default_role(), created_at });
            let admin = Identity::new(name, IdentityType::Human, true, created_at);
            Identity { rings: [dev].into(), roles: [operator].into(), ..admin }
        } else if self.or_add_key {
            Identity { is_admin: true, ..tx.identity(&name).await? }
        } else {
            let message = "this store is already set up; `--new-key` makes another key for `admin`";
            return Err(Code::AlreadyBootstrapped.because(message).into());
        };
        tx.issue_key(&mut admin, self.secret.clone()).await?;
        tx.commit().await?;
        Ok(admin)
    }
}

impl Engine {
    /// Sets up an empty store, with `secret` as the first admin's key. With `or_add_key`, a store that
    /// is already set up gains that key: the way back in for an operator who has lost theirs.
    pub async fn bootstrap(&self, secret: &Secret, or_add_key: bool) -> Result<Identity> {
        self.is_set_up().await?;
        self.transact(&Bootstrap { secret, or_add_key }).await
    }
}
