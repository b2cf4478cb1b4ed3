//! The writing thread. Commits that arrive during one fsync share the next.

use std::{
    io,
    sync::mpsc,
    thread::{self, JoinHandle},
};

use chorus_shared::{
    domain::Time,
    store::{Action, Commit, Expect, Index, TableError, TableResult, Transaction, Version, Write},
};
use rusqlite::{Connection, ErrorCode, OptionalExtension, Result, TransactionBehavior};
use tokio::sync::oneshot;

const COMMITS_PER_SYNC: usize = 256;
/// More than a second's commits can leave to expire, and few enough not to hold the others up for long.
const ROWS_PER_SWEEP: usize = 20_000;

pub enum Work {
    Commit(Transaction),
    Sweep(Time),
    /// Moves the write-ahead log into the database and truncates it. A reader that is in the way makes it a conflict.
    EmptyLog,
}

type Request = (Work, oneshot::Sender<TableResult<Commit>>);

pub struct Writer {
    requests: mpsc::Sender<Request>,
    thread: Option<JoinHandle<()>>,
}

impl Writer {
    pub fn start(mut connection: Connection) -> io::Result<Self> {
        let (requests, queue) = mpsc::channel::<Request>();
        let thread = thread::Builder::new().name("sqlite-writer".into()).spawn(move || {
            while let Ok(first) = queue.recv() {
                let (mut replies, mut log_replies) = (Vec::new(), Vec::new());
                let requests = [first].into_iter().chain(queue.try_iter()).take(COMMITS_PER_SYNC);
                let group = requests.filter_map(|(work, reply)| {
                    let is_in_group = !matches!(work, Work::EmptyLog);
                    if is_in_group { &mut replies } else { &mut log_replies }.push(reply);
                    is_in_group.then_some(work)
                });
                let outcomes = write_group(&mut connection, group).map_err(failure);
                for (position, reply) in replies.into_iter().enumerate() {
                    // A caller that has gone away needs no answer.
                    let _ = reply.send(outcomes.as_ref().map(|outcomes| outcomes[position]).map_err(Clone::clone));
                }
                for reply in log_replies {
                    let _ = reply.send(empty_log(&connection).map_err(failure));
                }
            }
        })?;
        Ok(Self { requests, thread: Some(thread) })
    }

    pub async fn submit(&self, work: Work) -> TableResult<Commit> {
        let (reply, outcome) = oneshot::channel();
        self.requests.send((work, reply)).map_err(unavailable)?;
        outcome.await.map_err(unavailable)?
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.requests = mpsc::channel().0;
        self.thread.take().map(JoinHandle::join);
    }
}

fn failure(error: rusqlite::Error) -> TableError {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => TableError::Disk(error.to_string()),
        _ => unavailable(error),
    }
}

fn write_group(connection: &mut Connection, group: impl Iterator<Item = Work>) -> Result<Vec<Commit>> {
    // Takes the first request in, so that a failure to begin has someone to be told.
    let mut group = group.peekable();
    group.peek();
    let sql = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let outcomes = group.map(|work| match work {
        Work::Commit(transaction) => commit(&sql, transaction.writes()),
        Work::Sweep(now) => {
            let delete = "DELETE FROM items WHERE id IN (SELECT id FROM items WHERE expires_at < ? LIMIT ?)";
            sql.execute(delete, (now.millis(), ROWS_PER_SWEEP)).map(|_| Commit::Committed)
        }
        // It can't be done inside a transaction.
        Work::EmptyLog => Ok(Commit::Conflict),
    });
    let outcomes = outcomes.collect::<Result<_>>()?;
    sql.commit()?;
    Ok(outcomes)
}

fn empty_log(connection: &Connection) -> Result<Commit> {
    let was_busy = connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |found| found.get(0))?;
    Ok(if was_busy { Commit::Conflict } else { Commit::Committed })
}

/// Checks every condition before it writes anything, so a conflict has nothing to undo.
fn commit(sql: &Connection, writes: &[Write]) -> Result<Commit> {
    let mut find = sql.prepare_cached("SELECT id, version FROM items WHERE part = ? AND sort = ?")?;
    let mut ids = Vec::with_capacity(writes.len());
    for Write { key, expect, .. } in writes {
        let found: Option<(i64, Version)> =
            find.query_row((&key.partition, &key.sort), |row| row.try_into()).optional()?;
        if *expect != Expect::Anything
            && *expect != found.map_or(Expect::Absent, |(_, version)| Expect::Version(version))
        {
            return Ok(Commit::Conflict);
        }
        ids.push(found.map(|(id, _)| id));
    }
    writes.iter().zip(ids).try_for_each(|(write, id)| apply(sql, write, id))?;
    Ok(Commit::Committed)
}

fn apply(sql: &Connection, write: &Write, id: Option<i64>) -> Result<()> {
    const INSERT: &str = "INSERT INTO items (version, data, expires_at, feed_part, feed_sort, status_part, status_sort,
        work_part, work_sort, part, sort) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    const UPDATE: &str = "UPDATE items SET version = ?, data = ?, expires_at = ?, feed_part = ?, feed_sort = ?,
        status_part = ?, status_sort = ?, work_part = ?, work_sort = ? WHERE id = ?";
    let (version, data, placement) = match &write.action {
        Action::Put { version, data, placement } => (version, data, placement),
        Action::Delete => return sql.prepare_cached("DELETE FROM items WHERE id = ?")?.execute([id]).map(drop),
        Action::Check => return Ok(()),
    };
    let mut statement = sql.prepare_cached(if id.is_some() { UPDATE } else { INSERT })?;
    statement.raw_bind_parameter(1, version)?;
    statement.raw_bind_parameter(2, data)?;
    statement.raw_bind_parameter(3, placement.expires_at.map(Time::millis))?;
    for (index, parameter) in Index::ALL.into_iter().zip([4, 6, 8]) {
        let place = placement.within(index);
        statement.raw_bind_parameter(parameter, place.map(|place| &place.partition))?;
        statement.raw_bind_parameter(parameter + 1, place.map(|place| &place.sort))?;
    }
    if id.is_some() {
        statement.raw_bind_parameter(10, id)?;
    } else {
        statement.raw_bind_parameter(10, &write.key.partition)?;
        statement.raw_bind_parameter(11, &write.key.sort)?;
    }
    statement.raw_execute().map(drop)
}

pub fn unavailable(error: impl ToString) -> TableError {
    TableError::Unavailable(error.to_string())
}
