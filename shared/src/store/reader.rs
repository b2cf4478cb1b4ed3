//! Typed reads of a `Table`. Nothing read here is asserted by a later commit.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use futures_util::future::try_join_all;
use serde::de::DeserializeOwned;

use super::{Index, IndexEntry, Key, Range, Row, Table, TableError};
use crate::domain::{Code, Result, limits::ROWS_PER_SNAPSHOT};

const KEYS_PER_GET: usize = 100;
const GETS_IN_FLIGHT: usize = 8;
const SNAPSHOT_TRIES: u32 = 8;

#[derive(Clone)]
pub struct Store(Arc<dyn Table>);

impl Row {
    pub fn decode<R: DeserializeOwned>(&self) -> Result<R> {
        serde_json::from_str(&self.data).map_err(|error| {
            tracing::error!(key = ?self.key, %error, "unreadable row");
            Code::Internal.because("a stored row can't be read")
        })
    }

    /// For work on many rows, which one damaged row must not stop. The log names that row.
    pub fn decode_or_skip<R: DeserializeOwned>(&self) -> Option<R> {
        self.decode().ok()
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
        Ok(self.get_many(vec![key]).await?.pop())
    }

    /// The records that exist, in the order of their keys in `keys`.
    ///
    /// A read can show half of a commit, such as a task without its text. So one that is missing is looked for
    /// again in a snapshot, which waits that commit out.
    pub async fn get_many<R: DeserializeOwned>(&self, keys: Vec<Key>) -> Result<Vec<R>> {
        in_order(&keys, &self.vouched_rows(&keys).await?)
    }

    /// As `get_many`, leaving out any row that is damaged.
    pub async fn get_readable<R: DeserializeOwned>(&self, keys: Vec<Key>) -> Result<Vec<R>> {
        let rows = self.vouched_rows(&keys).await?;
        Ok(keys.iter().filter_map(|key| rows.get(key)?.decode_or_skip()).collect())
    }

    async fn vouched_rows(&self, keys: &[Key]) -> Result<HashMap<Key, Row>> {
        let mut rows = self.rows(keys.to_vec()).await?;
        let missing = Vec::from_iter(BTreeSet::from_iter(keys.iter().filter(|key| !rows.contains_key(key)).cloned()));
        for found in try_join_all(missing.chunks(ROWS_PER_SNAPSHOT).map(|keys| self.settled(keys))).await? {
            rows.extend(found.into_iter().map(|row| (row.key.clone(), row)));
        }
        Ok(rows)
    }

    /// As `get_many`, with no second look: for keys that a caller has chosen, and no row vouches for.
    pub async fn find_many<R: DeserializeOwned>(&self, keys: Vec<Key>) -> Result<Vec<R>> {
        in_order(&keys, &self.rows(keys.clone()).await?)
    }

    pub async fn find<R: DeserializeOwned>(&self, key: Key) -> Result<Option<R>> {
        Ok(self.find_many(vec![key]).await?.pop())
    }

    /// The rows once no commit to them is half shown.
    pub async fn settled(&self, keys: &[Key]) -> Result<Vec<Row>> {
        for doublings in 0..SNAPSHOT_TRIES {
            if let Some(rows) = self.0.snapshot(keys).await? {
                return Ok(rows);
            }
            tokio::time::sleep(Duration::from_millis(5 << doublings)).await;
        }
        Err(TableError::Unavailable("commits kept getting in the way of a snapshot".into()).into())
    }

    pub async fn query_rows(&self, range: &Range) -> Result<Vec<Row>> {
        Ok(if range.from > range.to { Vec::new() } else { self.0.query(range).await? })
    }

    pub async fn query<R: DeserializeOwned>(&self, range: &Range) -> Result<Vec<R>> {
        self.query_rows(range).await?.iter().map(Row::decode).collect()
    }

    pub async fn seek(&self, index: Index, range: &Range) -> Result<Vec<IndexEntry>> {
        Ok(if range.from > range.to { Vec::new() } else { self.0.seek(index, range).await? })
    }
}

fn in_order<R: DeserializeOwned>(keys: &[Key], rows: &HashMap<Key, Row>) -> Result<Vec<R>> {
    keys.iter().filter_map(|key| rows.get(key)).map(Row::decode).collect()
}
