//! Typed reads of a `Table`. Nothing read here is asserted by a later commit.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use futures_util::future::try_join_all;
use serde::de::DeserializeOwned;

use super::{Hint, Index, Key, Range, Row, Table};
use crate::domain::{Code, Result};

const KEYS_PER_GET: usize = 100;
const GETS_IN_FLIGHT: usize = 8;

#[derive(Clone)]
pub struct Store(Arc<dyn Table>);

impl Row {
    pub fn decode<R: DeserializeOwned>(&self) -> Result<R> {
        serde_json::from_str(&self.data).map_err(|error| {
            tracing::error!(key = ?self.key, %error, "unreadable row");
            Code::Internal.because("a stored row can't be read")
        })
    }
}

impl Store {
    pub fn new(table: Arc<dyn Table>) -> Self {
        Self(table)
    }

    pub fn table(&self) -> &dyn Table {
        &*self.0
    }

    /// Takes any number of keys, repeats included.
    pub async fn rows(&self, keys: Vec<Key>) -> Result<HashMap<Key, Row>> {
        let keys = Vec::from_iter(BTreeSet::from_iter(keys));
        let mut found = HashMap::with_capacity(keys.len());
        for wave in keys.chunks(KEYS_PER_GET * GETS_IN_FLIGHT) {
            let rows = try_join_all(wave.chunks(KEYS_PER_GET).map(|keys| self.0.get(keys))).await?;
            found.extend(rows.into_iter().flatten().map(|row| (row.key.clone(), row)));
        }
        Ok(found)
    }

    pub async fn get<R: DeserializeOwned>(&self, key: Key) -> Result<Option<R>> {
        self.0.get(&[key]).await?.first().map(Row::decode).transpose()
    }

    /// The records that exist, in the order of their keys in `keys`.
    pub async fn get_many<R: DeserializeOwned>(&self, keys: Vec<Key>) -> Result<Vec<R>> {
        let rows = self.rows(keys.clone()).await?;
        keys.iter().filter_map(|key| rows.get(key)).map(Row::decode).collect()
    }

    pub async fn query_rows(&self, range: &Range) -> Result<Vec<Row>> {
        Ok(if range.from > range.to { Vec::new() } else { self.0.query(range).await? })
    }

    pub async fn query<R: DeserializeOwned>(&self, range: &Range) -> Result<Vec<R>> {
        self.query_rows(range).await?.iter().map(Row::decode).collect()
    }

    pub async fn seek(&self, index: Index, range: &Range) -> Result<Vec<Hint>> {
        Ok(if range.from > range.to { Vec::new() } else { self.0.seek(index, range).await? })
    }
}
