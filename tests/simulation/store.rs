//! A store that takes every liberty that DynamoDB does.
//!
//! A transaction is decided at one instant, but its rows show one by one, and until a row has shown it turns away
//! any other that touches it. Reads take their rows at different moments. Indexes follow late.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use chorus_shared::{
    domain::Time,
    store::{
        Action, Commit, Expect, Index, IndexEntry, Key, Placement, Range, Row, ScanPage, Table, TableError,
        TableResult, Timing, Transaction, Write,
    },
};
use tokio::{
    sync::oneshot,
    time::{Instant, sleep},
};

use crate::{
    cluster::{Cluster, REQUEST},
    dice::Fault,
};

const CALL_MILLIS: u64 = 12;
const SLOW_CALL_MILLIS: u64 = 3000;
const INDEX_LAG_MILLIS: u64 = 8000;

#[derive(Default)]
struct Item {
    row: Option<Row>,
    placement: Placement,
    /// What readers still see, and until when.
    earlier: Option<(Option<Row>, Instant)>,
    /// When the indexes will have caught up with it.
    indexed_at: Option<Instant>,
}

/// An index, a place in it, and the row that is listed there.
type Entry = (usize, Key, Key);

#[derive(Default)]
pub struct Rows {
    items: BTreeMap<Key, Item>,
    entries: BTreeSet<Entry>,
    /// Entries to add or remove, by when, and then in order of their making.
    lagging: BTreeMap<(Instant, u64), (Entry, bool)>,
    changes: u64,
}

impl Item {
    fn is_torn(&self) -> bool {
        self.earlier.as_ref().is_some_and(|(_, until)| Instant::now() < *until)
    }

    fn visible(&self) -> Option<Row> {
        self.earlier.as_ref().filter(|_| self.is_torn()).map_or(&self.row, |(row, _)| row).clone()
    }
}

impl Rows {
    pub fn all(&self) -> impl Iterator<Item = &Row> {
        self.items.values().filter_map(|item| item.row.as_ref())
    }

    fn is_locked(&self, key: &Key) -> bool {
        self.items.get(key).is_some_and(Item::is_torn)
    }

    fn admits(&self, Write { key, expect, .. }: &Write) -> bool {
        let found = self.items.get(key).and_then(|item| item.row.as_ref());
        !self.is_locked(key)
            && [Expect::Anything, found.map_or(Expect::Absent, |row| Expect::Version(row.version))].contains(expect)
    }

    fn apply(&mut self, write: &Write, shown_at: Instant, lag: Duration) {
        let key = &write.key;
        let item = self.items.entry(key.clone()).or_default();
        item.earlier = Some((item.row.clone(), shown_at));
        let (row, placement) = match write.action.clone() {
            Action::Put { version, data, placement } => (Some(Row { key: key.clone(), version, data }), placement),
            Action::Delete => (None, Placement::default()),
            Action::Check => return,
        };
        item.row = row;
        let indexed_at = item.indexed_at.unwrap_or(shown_at).max(shown_at + lag);
        item.indexed_at = Some(indexed_at);
        for index in Index::ALL {
            for (place, is_added) in [(item.placement.within(index), false), (placement.within(index), true)] {
                self.changes += 1;
                let change = place.map(|place| ((index as usize, place.clone(), key.clone()), is_added));
                self.lagging.extend(change.map(|change| ((indexed_at, self.changes), change)));
            }
        }
        item.placement = placement;
    }

    fn in_table(&self, range: &Range) -> Vec<Row> {
        let [from, to] = [&range.from, &range.to].map(|sort| Key::new(&range.partition, sort));
        first_of(range, self.items.range(from..=to).filter_map(|(_, item)| item.visible()))
    }

    fn in_index(&mut self, index: Index, range: &Range) -> Vec<IndexEntry> {
        while let Some(due) = self.lagging.first_entry().filter(|change| change.key().0 <= Instant::now()) {
            match due.remove() {
                (entry, true) => self.entries.insert(entry),
                (entry, false) => self.entries.remove(&entry),
            };
        }
        let bound = |sort: &str, row: &str| (index as usize, Key::new(&range.partition, sort), Key::new(row, row));
        let entries = self.entries.range(bound(&range.from, "")..=bound(&range.to, Range::LAST));
        first_of(range, entries.map(|(_, place, key)| IndexEntry { sort: place.sort.clone(), key: key.clone() }))
    }
}

fn first_of<T>(range: &Range, found: impl DoubleEndedIterator<Item = T>) -> Vec<T> {
    if range.descending { found.rev().take(range.limit).collect() } else { found.take(range.limit).collect() }
}

/// One server's way to the store.
pub struct Link {
    pub cluster: Arc<Cluster>,
    pub server: usize,
}

impl Link {
    async fn travel(&self) -> TableResult<()> {
        let dice = &self.cluster.dice;
        if dice.strikes(Fault::Crash) {
            self.cluster.crash(self.server);
            std::future::pending::<()>().await;
        }
        dice.pause(if dice.strikes(Fault::SlowCall) { SLOW_CALL_MILLIS } else { CALL_MILLIS }).await;
        if dice.strikes(Fault::Throttle) { Err(TableError::Unavailable("throttled".into())) } else { Ok(()) }
    }

    /// Reads a range as the adapter does: on from each short page, while the store moves.
    async fn paged<T>(
        &self,
        range: &Range,
        read: impl Fn(&mut Rows, &Range) -> Vec<T>,
        sort: impl Fn(&T) -> &str,
    ) -> TableResult<Vec<T>> {
        let (mut found, mut rest) = (Vec::new(), range.clone());
        while found.len() < range.limit && rest.from <= rest.to {
            self.travel().await?;
            let mut page = read(&mut self.cluster.rows.lock(), &rest.clone().first(range.limit - found.len()));
            let is_short = page.len() > 1 && self.cluster.dice.strikes(Fault::ShortPage);
            if is_short {
                page.truncate(page.len() / 2);
                rest = rest.after(sort(&page[page.len() - 1]));
            }
            found.extend(page);
            if !is_short {
                break;
            }
        }
        Ok(found)
    }
}

#[async_trait]
impl Table for Link {
    fn timing(&self) -> Timing {
        Timing { index_lag: Duration::from_secs(40), pause_delay: Duration::ZERO }
    }

    async fn get(&self, keys: &[Key]) -> TableResult<Vec<Row>> {
        let (dice, mut found) = (&self.cluster.dice, Vec::new());
        for part in keys.chunks(1 + dice.below(2 * keys.len() as u64) as usize) {
            self.travel().await?;
            let rows = self.cluster.rows.lock();
            for item in part.iter().filter_map(|key| rows.items.get(key)) {
                if item.is_torn() {
                    dice.meet("torn read");
                }
                found.extend(item.visible());
            }
        }
        Ok(found)
    }

    async fn snapshot(&self, keys: &[Key]) -> TableResult<Option<Vec<Row>>> {
        self.travel().await?;
        let rows = self.cluster.rows.lock();
        let is_clear = !keys.iter().any(|key| rows.is_locked(key));
        Ok(is_clear.then(|| keys.iter().filter_map(|key| rows.items.get(key)?.visible()).collect()))
    }

    async fn query(&self, range: &Range) -> TableResult<Vec<Row>> {
        self.paged(range, |rows, range| rows.in_table(range), |row| &row.key.sort).await
    }

    async fn seek(&self, index: Index, range: &Range) -> TableResult<Vec<IndexEntry>> {
        self.paged(range, |rows, range| rows.in_index(index, range), |hint| &hint.sort).await
    }

    async fn scan(&self, _: Option<&Key>) -> TableResult<ScanPage> {
        Err(TableError::Unusable("nothing is exported in the simulation".into()))
    }

    async fn commit(&self, transaction: Transaction) -> TableResult<Commit> {
        self.travel().await?;
        let (cluster, (reply, outcome)) = (self.cluster.clone(), oneshot::channel());
        let (request, is_late) = (REQUEST.try_get().ok(), cluster.dice.strikes(Fault::ErrorThenCommit));
        // Once sent, it goes on whatever becomes of the sender.
        self.cluster.spawn(async move {
            let (dice, writes) = (&cluster.dice, transaction.writes());
            if is_late {
                dice.pause(SLOW_CALL_MILLIS).await;
            }
            if dice.strikes(Fault::Conflict) || !writes.iter().all(|write| cluster.rows.lock().admits(write)) {
                _ = reply.send(Commit::Conflict);
                return;
            }
            let showing = dice.below(if dice.strikes(Fault::SlowToShow) { 20 * CALL_MILLIS } else { CALL_MILLIS });
            for write in writes {
                let lag = dice.millis(if dice.strikes(Fault::IndexLag) { INDEX_LAG_MILLIS } else { CALL_MILLIS });
                cluster.rows.lock().apply(write, Instant::now() + dice.millis(showing), lag);
            }
            cluster.model.lock().observe(dice, request.as_deref(), writes);
            sleep(Duration::from_millis(showing)).await;
            crate::background::stream(&cluster, writes);
            _ = reply.send(Commit::Committed);
        });
        let timeout = || Err(TableError::Unavailable("timed out".into()));
        if is_late {
            return timeout();
        }
        let outcome = outcome.await;
        if self.cluster.dice.strikes(Fault::CommitThenError) { timeout() } else { outcome.or_else(|_| timeout()) }
    }

    async fn sweep(&self, _: Time) -> TableResult<()> {
        Ok(())
    }
}
