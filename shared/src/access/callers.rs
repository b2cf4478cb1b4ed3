//! From a key to who is calling.

use std::sync::Arc;

use futures_util::future::try_join;

use crate::{
    access::{Secret, directory},
    domain::{ApiKey, Code, Error, Identity, IdentityType, KeyId, Name, Result, Task, rules::ProposalSource},
    engine::{Caller, Engine},
    store::{RunKey, keys},
};

fn refusal(why: &str) -> Error {
    Code::AuthInvalidKey.because(format!("the key {why}; an admin can make one with `keys.create`"))
}

pub async fn authenticate(engine: &Engine, secret: &str) -> Result<Caller> {
    let id = KeyId::of_secret(secret);
    if Secret::is_for_run(secret) { holder_of_run_key(engine, id).await } else { holder_of(engine, id).await }
}

/// The caller as it is now, for a call that has been waiting.
pub async fn reauthenticate(engine: &Engine, caller: &Caller) -> Result<Caller> {
    match (caller.key_id().cloned(), &caller.run) {
        (Some(key), Some(_)) => holder_of_run_key(engine, key).await,
        (Some(key), None) => holder_of(engine, key).await,
        (None, _) => Ok(caller.clone()),
    }
}

pub(crate) async fn holder_of(engine: &Engine, id: KeyId) -> Result<Caller> {
    let (key, _) = try_join(engine.cached::<ApiKey>(keys::api_key(&id)), engine.usable_instance()).await?;
    let key = key.ok_or_else(|| refusal("is not known here"))?;
    if key.revoked_at.is_some() {
        return Err(refusal("has been revoked"));
    }
    Ok(Caller::with_key(directory::identity(engine, &key.identity).await?, id, None))
}

/// The run's claimant, less its admin rights and its other rings. The run is read afresh, so the key dies with it.
async fn holder_of_run_key(engine: &Engine, id: KeyId) -> Result<Caller> {
    let key = engine.store.find::<RunKey>(keys::run_key(&id)).await?.ok_or_else(|| refusal("is not known here"))?;
    let ended =
        || Code::AuthInvalidKey.because(format!("this key was for {}, which has ended; stop working on it", key.run));
    let (task, attempt) = key.run.parts().ok_or_else(ended)?;
    // Revoking the key that made it revokes it too.
    let maker = holder_of(engine, key.made_with.clone().ok_or_else(ended)?);
    let (task, _) = try_join(engine.store.get::<Task>(keys::task(&task)), maker).await?;
    let task = engine.open_task(task.ok_or_else(ended)?, Name::system()).task;
    let proposes_from = key.only_proposes.then(|| Arc::new(ProposalSource::of(&task)));
    let claimant =
        directory::identity(engine, &task.run.filter(|run| run.attempt == attempt).ok_or_else(ended)?.claimant).await?;
    let rings = [task.ring].into_iter().filter(|ring| claimant.can_enter(ring)).collect();
    let worker = Identity { is_admin: false, r#type: IdentityType::Agent, rings, ..Identity::clone(&claimant) };
    let mut caller = Caller::with_key(Arc::new(worker), id, Some(key.run));
    caller.proposes_from = proposes_from;
    Ok(caller)
}
