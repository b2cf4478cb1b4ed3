//! A short cache for keys, identities, rings and the instance's row, so that no busy transaction has to read them.

use std::{any::Any, collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tokio::time::Instant;

use super::Engine;
use crate::{domain::Result, store::Key};

/// With a waiting call's longest pause, this keeps a revocation inside the 5 s that is promised.
const FRESH_FOR: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(crate) struct Cache(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    /// Raised by each local change, so that a read begun before it is not kept.
    generation: u64,
    records: HashMap<Key, (Instant, Arc<dyn Any + Send + Sync>)>,
}

impl Cache {
    pub(crate) fn clear(&self) {
        let mut entries = self.0.lock();
        entries.generation += 1;
        entries.records.clear();
    }
}

impl Engine {
    /// Absence is not cached: what has just been made on another instance is found at once.
    pub(crate) async fn cached<R: DeserializeOwned + Send + Sync + 'static>(&self, key: Key) -> Result<Option<Arc<R>>> {
        let asked = Instant::now();
        let generation = {
            let entries = self.cache.0.lock();
            if let Some((_, record)) = entries.records.get(&key).filter(|(read, _)| asked - *read < FRESH_FOR) {
                return Ok(record.clone().downcast().ok());
            }
            entries.generation
        };
        let record = self.store.find::<R>(key.clone()).await?.map(Arc::new);
        let mut entries = self.cache.0.lock();
        if let Some(record) = record.clone().filter(|_| entries.generation == generation) {
            entries.records.insert(key, (asked, record));
        }
        Ok(record)
    }
}
