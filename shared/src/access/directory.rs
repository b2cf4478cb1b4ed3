//! Looking up identities, rings and roles by name, with near misses in the error.

use std::sync::Arc;

use crate::{
    domain::{Code, Error, Identity, Name, Result, Ring, Role, near_matches, suggestion},
    engine::Engine,
    store::{Range, keys, ranges},
};

const NAMES_SEARCHED: usize = 1000;

pub async fn identity(engine: &Engine, name: &Name) -> Result<Arc<Identity>> {
    match engine.cached(keys::identity(name)).await? {
        Some(identity) => Ok(identity),
        None => Err(no_such_identity(engine, name).await?),
    }
}

/// An identity that the input's `field` names, which has to be able to work in `ring`.
pub async fn member(engine: &Engine, field: &str, name: &Name, ring: &Name) -> Result<Arc<Identity>> {
    let identity = identity(engine, name).await.map_err(|error| error.within(format_args!("`{field}`")))?;
    if identity.can_enter(ring) {
        return Ok(identity);
    }
    // It may have joined a moment ago, on another instance.
    let current = engine.store.get::<Identity>(keys::identity(name)).await?.filter(|current| current.can_enter(ring));
    current.map(Arc::new).ok_or_else(|| Error::invalid(field, format!("is `{name}`, who is not in ring `{ring}`")))
}

/// A ring that the caller may enter. Any other is as good as missing.
pub async fn ring(engine: &Engine, caller: &Identity, name: &Name) -> Result<Arc<Ring>> {
    if caller.can_enter(name)
        && let Some(ring) = engine.cached(keys::ring(name)).await?
    {
        return Ok(ring);
    }
    Err(no_such(engine, Code::RingNotFound, "ring of yours", name, ranges::rings(), |ring| caller.can_enter(ring))
        .await?)
}

pub(crate) async fn no_such_identity(engine: &Engine, name: &Name) -> Result<Error> {
    no_such(engine, Code::IdentityNotFound, "identity", name, ranges::identities(), |_| true).await
}

pub async fn role(engine: &Engine, name: &Name) -> Result<Arc<Role>> {
    match engine.cached(keys::role(name)).await? {
        Some(role) => Ok(role),
        None => Err(no_such(engine, Code::RoleNotFound, "role", name, ranges::roles(), |_| true).await?),
    }
}

async fn no_such(
    engine: &Engine,
    code: Code,
    what: &str,
    name: &Name,
    among: Range,
    may_offer: impl Fn(&Name) -> bool,
) -> Result<Error> {
    let rows = engine.store.query_rows(&among.first(NAMES_SEARCHED)).await?;
    let known: Vec<Name> = rows.iter().filter_map(|row| row.key.sort.parse().ok()).filter(may_offer).collect();
    let near = near_matches(name.as_str(), known.iter().map(Name::as_str));
    let hint = suggestion(&near);
    Ok(code.because(format!("no {what} is named `{name}`{hint}")).with("near", near))
}
