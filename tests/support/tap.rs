//! A table that counts its calls, and can be made slow or cut off.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use chorus_shared::{
    domain::Time,
    store::{
        Commit, Count, FrozenTable, Index, IndexEntry, Key, Range, Row, ScanPage, Table, TableError, TableResult,
        Timing, Transaction, Write,
    },
};
use parking_lot::Mutex;

#[derive(Debug, Default)]
pub struct Calls {
    /// Calls that overlap count once.
    pub round_trips: usize,
    pub commits: usize,
    /// Rows and index entries returned.
    pub rows_read: usize,
    /// Keys asked for and ranges read.
    pub lookups: usize,
    pub writes: Vec<Write>,
}

#[derive(Default)]
struct State {
    calls: Calls,
    in_flight: usize,
    latency: Duration,
    commits_before_outage: Option<usize>,
}

pub struct Tap {
    table: Arc<dyn Table>,
    state: Mutex<State>,
}

impl Tap {
    pub fn on(table: Arc<dyn Table>) -> Self {
        Self { table, state: Mutex::default() }
    }

    /// The calls since this was last asked.
    pub fn take_calls(&self) -> Calls {
        std::mem::take(&mut self.state.lock().calls)
    }

    pub fn set_latency(&self, latency: Duration) {
        self.state.lock().latency = latency;
    }

    /// To the store, a process that dies after its nth commit is one whose later commits never arrive.
    pub fn allow_commits(&self, count: Option<usize>) {
        self.state.lock().commits_before_outage = count;
    }

    async fn tapped<T>(&self, call: impl Future<Output = TableResult<T>>, rows: fn(&T) -> usize) -> TableResult<T> {
        let latency = {
            let mut state = self.state.lock();
            state.calls.round_trips += usize::from(state.in_flight == 0);
            state.in_flight += 1;
            state.latency
        };
        if !latency.is_zero() {
            tokio::time::sleep(latency).await;
        }
        let result = call.await;
        let mut state = self.state.lock();
        state.in_flight -= 1;
        state.calls.rows_read += result.as_ref().map_or(0, rows);
        result
    }
}

#[async_trait]
impl Table for Tap {
    fn timing(&self) -> Timing {
        self.table.timing()
    }

    async fn get(&self, keys: &[Key]) -> TableResult<Vec<Row>> {
        self.state.lock().calls.lookups += keys.len();
        self.tapped(self.table.get(keys), Vec::len).await
    }

    async fn snapshot(&self, keys: &[Key]) -> TableResult<Option<Vec<Row>>> {
        self.tapped(self.table.snapshot(keys), |rows| rows.as_ref().map_or(0, Vec::len)).await
    }

    async fn query(&self, range: &Range) -> TableResult<Vec<Row>> {
        self.state.lock().calls.lookups += 1;
        self.tapped(self.table.query(range), Vec::len).await
    }

    async fn seek(&self, index: Index, range: &Range) -> TableResult<Vec<IndexEntry>> {
        self.state.lock().calls.lookups += 1;
        self.tapped(self.table.seek(index, range), Vec::len).await
    }

    async fn count(&self, index: Index, range: &Range) -> TableResult<Count> {
        self.state.lock().calls.lookups += 1;
        self.tapped(self.table.count(index, range), |_| 0).await
    }

    fn freeze(&self) -> TableResult<Option<Box<dyn FrozenTable>>> {
        self.table.freeze()
    }

    fn wipe_soon(&self) {
        self.table.wipe_soon();
    }

    async fn scan(&self, after: Option<&Key>) -> TableResult<ScanPage> {
        self.tapped(self.table.scan(after), |(rows, _)| rows.len()).await
    }

    async fn commit(&self, transaction: Transaction) -> TableResult<Commit> {
        {
            let mut state = self.state.lock();
            if let Some(left) = &mut state.commits_before_outage {
                *left = left.checked_sub(1).ok_or_else(|| TableError::Unavailable("cut off".into()))?;
            }
            state.calls.commits += 1;
            state.calls.writes.extend_from_slice(transaction.writes());
        }
        self.tapped(self.table.commit(transaction), |_| 0).await
    }

    async fn sweep(&self, now: Time) -> TableResult<()> {
        self.table.sweep(now).await
    }
}
