//! What Chorus asks of a store: get rows, read a key range, commit conditional writes.
//!
//! An adapter knows nothing of tasks. DynamoDB is the reference, so nothing here promises more than it does.

use std::{collections::HashSet, time::Duration};

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::{self, Code, Time, ensure_at_most, limits};

/// A place in the table, or in an index.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key {
    pub partition: String,
    pub sort: String,
}

impl Key {
    pub fn new(partition: impl Into<String>, sort: impl Into<String>) -> Self {
        Self { partition: partition.into(), sort: sort.into() }
    }

    fn bytes(&self) -> usize {
        self.partition.len() + self.sort.len()
    }
}

/// The indexes are sparse, hold only keys, and may lag without bound. The row decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Index {
    /// Where a row stands in order of creation. It never moves.
    Feed,
    /// Rows by state.
    Status,
    /// What is waiting to be claimed, reaped or looked at.
    Work,
}

impl Index {
    pub const ALL: [Index; 3] = [Index::Feed, Index::Status, Index::Work];

    pub fn name(self) -> &'static str {
        match self {
            Index::Feed => "feed",
            Index::Status => "status",
            Index::Work => "work",
        }
    }
}

/// Changes at every write. It is random, so a row that is deleted and made again can't pass for the old one.
pub type Version = i64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub key: Key,
    pub version: Version,
    pub data: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    pub feed: Option<Key>,
    pub status: Option<Key>,
    pub work: Option<Key>,
    /// The store may drop the row at any time after this, or not for days.
    pub expires_at: Option<Time>,
}

impl Placement {
    pub fn within(&self, index: Index) -> Option<&Key> {
        match index {
            Index::Feed => self.feed.as_ref(),
            Index::Status => self.status.as_ref(),
            Index::Work => self.work.as_ref(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expect {
    Absent,
    Version(Version),
    Anything,
}

#[derive(Clone, Debug)]
pub enum Action {
    Put { version: Version, data: String, placement: Placement },
    Delete,
    Check,
}

#[derive(Clone, Debug)]
pub struct Write {
    pub key: Key,
    pub expect: Expect,
    pub action: Action,
}

impl Write {
    /// Attribute names, the version and the expiry, rounded up.
    const OVERHEAD_BYTES: usize = 64;

    pub fn bytes(&self) -> usize {
        let data = match &self.action {
            Action::Put { data, .. } => data.len(),
            Action::Delete | Action::Check => 0,
        };
        Self::OVERHEAD_BYTES + data + self.places().map(Key::bytes).sum::<usize>()
    }

    pub fn placement(&self) -> Option<&Placement> {
        match &self.action {
            Action::Put { placement, .. } => Some(placement),
            Action::Delete | Action::Check => None,
        }
    }

    fn places(&self) -> impl Iterator<Item = &Key> {
        Index::ALL.into_iter().filter_map(|index| self.placement()?.within(index)).chain([&self.key])
    }
}

/// Writes that DynamoDB would take as one transaction. Adapters commit nothing else, so nothing
/// works locally and fails deployed.
#[derive(Clone, Debug)]
pub struct Transaction(Vec<Write>);

impl Transaction {
    pub fn new(writes: Vec<Write>) -> domain::Result<Self> {
        ensure_at_most(writes.len(), limits::COMMIT_ACTIONS, "rows a change")?;
        ensure_at_most(writes.iter().map(Write::bytes).sum(), limits::COMMIT_BYTES, "bytes a change")?;
        let mut seen = HashSet::with_capacity(writes.len());
        for write in &writes {
            ensure_at_most(write.bytes(), limits::ROW_BYTES, "bytes a row")?;
            let fits = |key: &Key| {
                (1..=limits::PARTITION_KEY_BYTES).contains(&key.partition.len())
                    && (1..=limits::SORT_KEY_BYTES).contains(&key.sort.len())
            };
            if !seen.insert(&write.key) || !write.places().all(fits) {
                return Err(Code::Internal.because(format!("a key of {:?} is repeated, empty or too long", write.key)));
            }
        }
        Ok(Self(writes))
    }

    pub fn writes(&self) -> &[Write] {
        &self.0
    }
}

/// The sort keys `from..=to` of one partition.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub partition: String,
    pub from: String,
    pub to: String,
    pub descending: bool,
    pub limit: usize,
}

impl Range {
    /// Sort keys are printable ASCII without spaces or `~`, so these two bound them all.
    pub const FIRST: &str = " ";
    pub const LAST: &str = "~";

    pub fn all(partition: impl Into<String>) -> Self {
        Self::prefixed(partition, "")
    }

    pub fn prefixed(partition: impl Into<String>, prefix: &str) -> Self {
        let (from, to) = ([prefix, Self::FIRST].concat(), [prefix, Self::LAST].concat());
        Self { partition: partition.into(), from, to, descending: false, limit: usize::MAX }
    }

    pub fn first(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    pub fn reversed_if(self, descending: bool) -> Self {
        Self { descending, ..self }
    }

    /// What is left of the range after `sort`, in its direction.
    pub fn after(mut self, sort: &str) -> Self {
        if !self.descending {
            self.from = self.from.max([sort, Self::FIRST].concat());
        } else if let Some((stem, last)) = sort.as_bytes().split_last().map(|(last, stem)| (stem, *last)) {
            let just_before = [stem, &[last.saturating_sub(1)], Self::LAST.as_bytes()].concat();
            self.to = self.to.min(String::from_utf8_lossy(&just_before).into_owned());
        }
        self
    }
}

/// An index entry: a row may be found at `key`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IndexEntry {
    pub sort: String,
    pub key: Key,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Count {
    pub value: usize,
    /// The counting stopped there, so there may be more.
    pub at_least: bool,
}

impl Count {
    pub fn exactly(value: usize) -> Self {
        Self { value, at_least: false }
    }
}

impl std::ops::Add for Count {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { value: self.value + other.value, at_least: self.at_least || other.at_least }
    }
}

impl std::fmt::Display for Count {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}{}", if self.at_least { "at least " } else { "" }, self.value)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Commit {
    Committed,
    /// Nothing was written: a condition failed, or the store turned the transaction away.
    Conflict,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum TableError {
    /// Trying again may work. A commit that ends this way may have happened.
    #[error("the store is unavailable: {0}")]
    Unavailable(String),
    #[error("the disk can't be written: {0}")]
    Disk(String),
    #[error("the store can't be used: {0}")]
    Unusable(String),
}

impl From<TableError> for domain::Error {
    fn from(error: TableError) -> Self {
        tracing::error!(%error, "store failure");
        match error {
            TableError::Unavailable(_) => {
                Code::StoreBusy.because("the store didn't answer; retry under the same `transition_id`")
            }
            TableError::Disk(_) => Code::StoreBusy.because(
                "the server's disk is full or failing; once it has room, retry under the same `transition_id`",
            ),
            TableError::Unusable(_) => {
                Code::StoreUnusable.because("the store can't be used; the server's log says why")
            }
        }
    }
}

/// How long a store can take over things.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// From a commit's start to when the indexes are relied on to list its rows.
    pub index_lag: Duration,
    /// From a pause's commit to when no other process can still be writing. Zero if there are none.
    pub pause_delay: Duration,
}

pub type ScanPage = (Vec<(Row, Placement)>, Option<Key>);

pub type TableResult<T> = Result<T, TableError>;

/// A whole table as it was at one instant.
pub trait FrozenTable: Send {
    /// As [`Table::scan`].
    fn scan(&self, after: Option<&Key>) -> TableResult<ScanPage>;
}

#[async_trait]
pub trait Table: Send + Sync {
    fn timing(&self) -> Timing;

    /// The rows that exist, in any order. Each is current, but together they may show half a commit.
    /// Takes 1 to 100 distinct keys.
    async fn get(&self, keys: &[Key]) -> TableResult<Vec<Row>>;

    /// As `get`, but all at one instant; None if a commit was in the way.
    async fn snapshot(&self, keys: &[Key]) -> TableResult<Option<Vec<Row>>>;

    /// Current rows in key order. Fewer than the limit means that the range has no more.
    async fn query(&self, range: &Range) -> TableResult<Vec<Row>>;

    /// As `query`, on an index.
    async fn seek(&self, index: Index, range: &Range) -> TableResult<Vec<IndexEntry>>;

    /// How many entries a range of an index has.
    async fn count(&self, index: Index, range: &Range) -> TableResult<Count> {
        let value = self.seek(index, &range.clone().first(limits::COUNTED_ROWS + 1)).await?.len();
        Ok(Count { value: value.min(limits::COUNTED_ROWS), at_least: value > limits::COUNTED_ROWS })
    }

    /// About a megabyte of the whole table, in an order of the store's own, and where to go on from.
    async fn scan(&self, after: Option<&Key>) -> TableResult<ScanPage>;

    /// None if the store can't hold the whole table still while writes go on.
    fn freeze(&self) -> TableResult<Option<Box<dyn FrozenTable>>> {
        Ok(None)
    }

    /// All of the writes, durably, or none.
    async fn commit(&self, transaction: Transaction) -> TableResult<Commit>;

    /// Drops some rows that expired before `now`, if the store doesn't do that by itself.
    async fn sweep(&self, now: Time) -> TableResult<()>;

    /// Asks the next sweep to wipe any copies that the store's own files hold of what has been deleted.
    fn wipe_soon(&self) {}
}
