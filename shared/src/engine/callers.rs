//! From a key to who is calling.

use std::{
    ops::Deref,
    sync::{Arc, LazyLock},
};

use futures_util::future::try_join;

use super::{Engine, Secret};
use crate::{
    domain::{ApiKey, Code, Error, Identity, IdentityType, KeyId, Name, Result, RunId, Task, Time},
    store::{RunKey, keys},
};

/// An identity whose key has been checked.
#[derive(Clone, Debug)]
pub struct Caller {
    identity: Arc<Identity>,
    key: Option<KeyId>,
    /// The one run that the key is for, if it is that kind of key.
    pub run: Option<RunId>,
}

impl Caller {
    pub fn system() -> Self {
        static SYSTEM: LazyLock<Arc<Identity>> =
            LazyLock::new(|| Arc::new(Identity::new(Name::system(), IdentityType::Agent, true, Time::default())));
        Self { identity: SYSTEM.clone(), key: None, run: None }
    }

    /// The ring of the run that the key is for, if it is that kind of key and its holder is still a member.
    pub fn ring_of_run(&self) -> Option<&Name> {
        self.run.as_ref().and(self.rings.first())
    }

    pub fn key_id(&self) -> Option<&KeyId> {
        self.key.as_ref()
    }
}

impl Deref for Caller {
    type Target = Identity;

    fn deref(&self) -> &Identity {
        &self.identity
    }
}

fn refusal(why: &str) -> Error {
    Code::AuthInvalidKey.because(format!("the key {why}; an admin can make one with `keys.create`"))
}

impl Engine {
    pub async fn authenticate(&self, secret: &str) -> Result<Caller> {
        let id = KeyId::of_secret(secret);
        if Secret::is_for_run(secret) { self.worker_with(id).await } else { self.holder_of(id).await }
    }

    /// The caller as it is now, for a call that has been waiting.
    pub async fn reauthenticate(&self, caller: &Caller) -> Result<Caller> {
        match (caller.key.clone(), &caller.run) {
            (Some(key), Some(_)) => self.worker_with(key).await,
            (Some(key), None) => self.holder_of(key).await,
            (None, _) => Ok(caller.clone()),
        }
    }

    pub(super) async fn holder_of(&self, id: KeyId) -> Result<Caller> {
        let (key, _) = try_join(self.cached::<ApiKey>(keys::api_key(&id)), self.usable_instance()).await?;
        let key = key.ok_or_else(|| refusal("is not known here"))?;
        if key.revoked_at.is_some() {
            return Err(refusal("has been revoked"));
        }
        Ok(Caller { identity: self.identity(&key.identity).await?, key: Some(id), run: None })
    }

    /// The run's claimant, less its admin rights and its other rings. The run is read afresh, so the key dies with it.
    async fn worker_with(&self, id: KeyId) -> Result<Caller> {
        let key = self.store.find::<RunKey>(keys::run_key(&id)).await?.ok_or_else(|| refusal("is not known here"))?;
        let ended = || {
            Code::AuthInvalidKey.because(format!("this key was for {}, which has ended; stop working on it", key.run))
        };
        let (task, attempt) = key.run.parts().ok_or_else(ended)?;
        // Revoking the key that made it revokes it too.
        let maker = self.holder_of(key.made_with.clone().ok_or_else(ended)?);
        let (task, _) = try_join(self.store.get::<Task>(keys::task(&task)), maker).await?;
        let task = self.open_task(task.ok_or_else(ended)?, Name::system()).task;
        let claimant =
            self.identity(&task.run.filter(|run| run.attempt == attempt).ok_or_else(ended)?.claimant).await?;
        let rings = [task.ring].into_iter().filter(|ring| claimant.can_enter(ring)).collect();
        let worker = Identity { is_admin: false, r#type: IdentityType::Agent, rings, ..Identity::clone(&claimant) };
        Ok(Caller { identity: Arc::new(worker), key: Some(id), run: Some(key.run) })
    }
}
