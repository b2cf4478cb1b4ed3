//! Keys, identities and rings, read through a short cache so that no hot transaction touches them.

use std::{any::Any, collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tokio::time::Instant;

use super::Engine;
use crate::{
    domain::{Code, Error, Identity, Name, Result, Ring, Role, near_matches, suggestion},
    store::{Key, Range, keys, ranges},
};

/// With a waiting call's longest pause, this keeps a revocation inside the 5 s that is promised.
const FRESH_FOR: Duration = Duration::from_secs(3);
const NAMES_SEARCHED: usize = 1000;

#[derive(Default)]
pub(super) struct Cache(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    /// Raised by each local change, so that a read begun before it is not kept.
    generation: u64,
    records: HashMap<Key, (Instant, Arc<dyn Any + Send + Sync>)>,
}

impl Cache {
    pub(super) fn clear(&self) {
        let mut entries = self.0.lock();
        entries.generation += 1;
        entries.records.clear();
    }
}

impl Engine {
    /// Absence is not cached: what has just been made on another instance is found at once.
    pub(super) async fn cached<R: DeserializeOwned + Send + Sync + 'static>(&self, key: Key) -> Result<Option<Arc<R>>> {
        let asked = Instant::now();
        let generation = {
            let entries = self.directory.0.lock();
            if let Some((_, record)) = entries.records.get(&key).filter(|(read, _)| asked - *read < FRESH_FOR) {
                return Ok(record.clone().downcast().ok());
            }
            entries.generation
        };
        let record = self.store.find::<R>(key.clone()).await?.map(Arc::new);
        let mut entries = self.directory.0.lock();
        if let Some(record) = record.clone().filter(|_| entries.generation == generation) {
            entries.records.insert(key, (asked, record));
        }
        Ok(record)
    }

    pub async fn identity(&self, name: &Name) -> Result<Arc<Identity>> {
        match self.cached(keys::identity(name)).await? {
            Some(identity) => Ok(identity),
            None => Err(self.no_such_identity(name).await?),
        }
    }

    /// An identity that the input's `field` names, which has to be able to work in `ring`.
    pub async fn member(&self, field: &str, name: &Name, ring: &Name) -> Result<Arc<Identity>> {
        let identity = self.identity(name).await.map_err(|error| error.within(format_args!("`{field}`")))?;
        if identity.can_enter(ring) {
            return Ok(identity);
        }
        // It may have joined a moment ago, on another instance.
        let current = self.store.get::<Identity>(keys::identity(name)).await?.filter(|current| current.can_enter(ring));
        current.map(Arc::new).ok_or_else(|| Error::invalid(field, format!("is `{name}`, who is not in ring `{ring}`")))
    }

    /// A ring that the caller may enter. Any other is as good as missing.
    pub async fn ring(&self, caller: &Identity, name: &Name) -> Result<Arc<Ring>> {
        if caller.can_enter(name)
            && let Some(ring) = self.cached(keys::ring(name)).await?
        {
            return Ok(ring);
        }
        Err(self
            .no_such(Code::RingNotFound, "ring of yours", name, ranges::rings(), |ring| caller.can_enter(ring))
            .await?)
    }

    pub(super) async fn no_such_identity(&self, name: &Name) -> Result<Error> {
        self.no_such(Code::IdentityNotFound, "identity", name, ranges::identities(), |_| true).await
    }

    pub async fn role(&self, name: &Name) -> Result<Arc<Role>> {
        match self.cached(keys::role(name)).await? {
            Some(role) => Ok(role),
            None => Err(self.no_such(Code::RoleNotFound, "role", name, ranges::roles(), |_| true).await?),
        }
    }

    async fn no_such(
        &self,
        code: Code,
        what: &str,
        name: &Name,
        among: Range,
        may_offer: impl Fn(&Name) -> bool,
    ) -> Result<Error> {
        let rows = self.store.query_rows(&among.first(NAMES_SEARCHED)).await?;
        let known: Vec<Name> = rows.iter().filter_map(|row| row.key.sort.parse().ok()).filter(may_offer).collect();
        let near = near_matches(name.as_str(), known.iter().map(Name::as_str));
        let hint = suggestion(&near);
        Ok(code.because(format!("no {what} is named `{name}`{hint}")).with("near", near))
    }
}
