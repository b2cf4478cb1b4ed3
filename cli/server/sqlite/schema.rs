//! The table, its indexes, and how connections are set up.

use std::path::Path;

use rusqlite::{Connection, OpenFlags, Result};

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS items (
        id INTEGER PRIMARY KEY,
        part TEXT NOT NULL, sort TEXT NOT NULL, version INTEGER NOT NULL,
        feed_part TEXT, feed_sort TEXT, status_part TEXT, status_sort TEXT, work_part TEXT, work_sort TEXT,
        expires_at INTEGER, data TEXT NOT NULL
    ) STRICT;
    CREATE UNIQUE INDEX IF NOT EXISTS by_key ON items (part, sort);
    CREATE INDEX IF NOT EXISTS by_feed ON items (feed_part, feed_sort) WHERE feed_part IS NOT NULL;
    CREATE INDEX IF NOT EXISTS by_status ON items (status_part, status_sort) WHERE status_part IS NOT NULL;
    CREATE INDEX IF NOT EXISTS by_work ON items (work_part, work_sort) WHERE work_part IS NOT NULL;
    CREATE INDEX IF NOT EXISTS by_expiry ON items (expires_at) WHERE expires_at IS NOT NULL;
";

/// `fullfsync` matters on macOS, where a plain fsync stops at the drive's cache. `secure_delete` zeroes what is
/// deleted or replaced, which would otherwise stay readable in the file.
const WRITING: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA secure_delete = ON;
    PRAGMA busy_timeout = 50;
    PRAGMA cache_size = -8192;
    PRAGMA temp_store = MEMORY;
    PRAGMA wal_autocheckpoint = 4000;
    PRAGMA journal_size_limit = 67108864;
";

/// This process has the file to itself, so its connections can share locks in memory, with no system calls.
fn open(path: &Path) -> Result<Connection> {
    Connection::open_with_flags_and_vfs(
        path,
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        "unix-excl",
    )
}

pub fn open_writer(path: &Path) -> Result<Connection> {
    let connection = open(path)?;
    // Format 1 didn't zero anything, so its file is rewritten once. That comes first, while its copy can go to disk.
    if connection.pragma_query_value(None, "user_version", |found| found.get::<_, u32>(0))? == 0 {
        connection.execute_batch("VACUUM; PRAGMA user_version = 1;")?;
    }
    connection.execute_batch(WRITING)?;
    connection.execute_batch(SCHEMA)?;
    Ok(connection)
}

pub fn open_reader(path: &Path) -> Result<Connection> {
    let connection = open(path)?;
    connection.set_prepared_statement_cache_capacity(32);
    // Or SQLite would plan a range read again for each new value of its bounds and limit.
    connection.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.pragma_update(None, "query_only", true)?;
    Ok(connection)
}
