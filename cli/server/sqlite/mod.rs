//! The embedded store: one SQLite table behind `Table`.
//!
//! One thread does all the writing, and answers a commit only after its fsync. Readers see a commit only
//! after that too. Reads run on the caller's thread: they take microseconds, less than a hand-over would.

mod reads;
mod schema;
mod writer;

use std::{
    fs::{File, TryLockError},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use chorus_shared::{
    domain::Time,
    store::{
        Commit, Count, FrozenTable, Index, IndexEntry, Key, Range, Row, ScanPage, Table, TableResult, Timing,
        Transaction,
    },
};
use parking_lot::Mutex;
use rusqlite::Connection;

use self::writer::{Work, Writer, unavailable};
use crate::files;

pub struct SqliteTable {
    path: PathBuf,
    // In the order of closing: the writer, as the last connection, folds the log into the database.
    readers: Mutex<Vec<Connection>>,
    writer: Writer,
    /// It starts out true, in case the last process died before it could wipe.
    needs_wiping: AtomicBool,
    _lock: File,
}

/// A connection whose read transaction stays open.
struct Frozen(Connection);

impl FrozenTable for Frozen {
    fn scan(&self, after: Option<&Key>) -> TableResult<ScanPage> {
        reads::scan(&self.0, after).map_err(unavailable)
    }
}

impl SqliteTable {
    pub fn open(folder: &Path) -> Result<Self> {
        files::create_private_folder(folder)?;
        let path = folder.join("chorus.db");
        let lock = create_private(&folder.join("lock"))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!(
                "another `chorus serve` is using {}; stop it with `chorus serve --stop`, or pick another folder with --data",
                folder.display()
            ),
            locked => locked.with_context(|| format!("can't lock {}", folder.display()))?,
        }
        // SQLite gives its other files the mode of this one.
        create_private(&path)?;
        let connection = schema::open_writer(&path).with_context(|| format!("can't open {}", path.display()))?;
        Ok(Self {
            path,
            readers: Mutex::default(),
            writer: Writer::start(connection)?,
            needs_wiping: true.into(),
            _lock: lock,
        })
    }

    fn read<T>(&self, read: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> TableResult<T> {
        let idle = self.readers.lock().pop();
        let connection = idle.map_or_else(|| schema::open_reader(&self.path), Ok).map_err(unavailable)?;
        let found = read(&connection).map_err(unavailable)?;
        self.readers.lock().push(connection);
        Ok(found)
    }
}

fn create_private(path: &Path) -> Result<File> {
    File::options()
        .mode(0o600)
        .create(true)
        .append(true)
        .open(path)
        .with_context(|| format!("can't open {}", path.display()))
}

#[async_trait]
impl Table for SqliteTable {
    fn timing(&self) -> Timing {
        Timing { index_lag: Duration::from_secs(30), pause_delay: Duration::ZERO }
    }

    async fn get(&self, keys: &[Key]) -> TableResult<Vec<Row>> {
        self.read(|connection| reads::get(connection, keys))
    }

    async fn snapshot(&self, keys: &[Key]) -> TableResult<Option<Vec<Row>>> {
        self.get(keys).await.map(Some)
    }

    async fn query(&self, range: &Range) -> TableResult<Vec<Row>> {
        self.read(|connection| reads::query(connection, range))
    }

    async fn seek(&self, index: Index, range: &Range) -> TableResult<Vec<IndexEntry>> {
        self.read(|connection| reads::seek(connection, index, range))
    }

    async fn count(&self, index: Index, range: &Range) -> TableResult<Count> {
        self.read(|connection| reads::count(connection, index, range)).map(Count::exactly)
    }

    fn freeze(&self) -> TableResult<Option<Box<dyn FrozenTable>>> {
        let connection = schema::open_reader(&self.path).map_err(unavailable)?;
        // A transaction takes its snapshot at its first read.
        connection.execute_batch("BEGIN").map_err(unavailable)?;
        reads::has_expired_rows(&connection, Time::default()).map_err(unavailable)?;
        Ok(Some(Box::new(Frozen(connection))))
    }

    async fn scan(&self, after: Option<&Key>) -> TableResult<ScanPage> {
        self.read(|connection| reads::scan(connection, after))
    }

    async fn commit(&self, transaction: Transaction) -> TableResult<Commit> {
        self.writer.submit(Work::Commit(transaction)).await
    }

    async fn sweep(&self, now: Time) -> TableResult<()> {
        if self.read(|connection| reads::has_expired_rows(connection, now))? {
            self.writer.submit(Work::Sweep(now)).await?;
        }
        if self.needs_wiping.swap(false, Ordering::Relaxed)
            && !matches!(self.writer.submit(Work::EmptyLog).await, Ok(Commit::Committed))
        {
            self.wipe_soon();
        }
        Ok(())
    }

    fn wipe_soon(&self) {
        self.needs_wiping.store(true, Ordering::Relaxed);
    }
}
