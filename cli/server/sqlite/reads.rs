//! The queries. Each is one walk of one index.

use chorus_shared::{
    domain::Time,
    store::{Index, IndexEntry, Key, Placement, Range, Row, ScanPage},
};
use rusqlite::{Connection, OptionalExtension, Result};

/// All at one instant.
pub fn get(connection: &Connection, keys: &[Key]) -> Result<Vec<Row>> {
    let run = |statement| if keys.len() > 1 { connection.prepare_cached(statement)?.execute([]) } else { Ok(0) };
    run("BEGIN")?;
    let mut select = connection.prepare_cached("SELECT version, data FROM items WHERE part = ? AND sort = ?")?;
    let mut rows = Vec::with_capacity(keys.len());
    for key in keys {
        let row = |found: &rusqlite::Row<'_>| Ok(Row { key: key.clone(), version: found.get(0)?, data: found.get(1)? });
        rows.extend(select.query_row((&key.partition, &key.sort), row).optional()?);
    }
    run("COMMIT")?;
    Ok(rows)
}

pub fn query(connection: &Connection, range: &Range) -> Result<Vec<Row>> {
    walk(connection, "", "version, data", range, |found| {
        Ok(Row {
            key: Key::new(&range.partition, found.get::<_, String>(0)?),
            version: found.get(1)?,
            data: found.get(2)?,
        })
    })
}

pub fn seek(connection: &Connection, index: Index, range: &Range) -> Result<Vec<IndexEntry>> {
    walk(connection, &format!("{}_", index.name()), "part, sort", range, |found| {
        Ok(IndexEntry { sort: found.get(0)?, key: Key { partition: found.get(1)?, sort: found.get(2)? } })
    })
}

pub fn count(connection: &Connection, index: Index, range: &Range) -> Result<usize> {
    let index = index.name();
    let select = format!("SELECT count(*) FROM items WHERE {index}_part = ? AND {index}_sort BETWEEN ? AND ?");
    connection.prepare_cached(&select)?.query_row((&range.partition, &range.from, &range.to), |found| found.get(0))
}

fn walk<T>(
    connection: &Connection,
    prefix: &str,
    columns: &str,
    range: &Range,
    item: impl Fn(&rusqlite::Row<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    let direction = if range.descending { "DESC" } else { "ASC" };
    let mut select = connection.prepare_cached(&format!(
        "SELECT {prefix}sort, {columns} FROM items WHERE {prefix}part = ? AND {prefix}sort BETWEEN ? AND ? ORDER BY \
            {prefix}sort {direction}"
    ))?;
    select.query_map((&range.partition, &range.from, &range.to), item)?.take(range.limit).collect()
}

pub fn scan(connection: &Connection, after: Option<&Key>) -> Result<ScanPage> {
    const PAGE_BYTES: usize = 1 << 20;
    let mut select = connection.prepare_cached(
        "SELECT part, sort, version, data, feed_part, feed_sort, status_part, status_sort, work_part, work_sort, \
            expires_at
         FROM items WHERE (part, sort) > (?, ?) ORDER BY part, sort",
    )?;
    let mut found = select.query(after.map_or(("", ""), |key| (&key.partition, &key.sort)))?;
    let (mut page, mut bytes) = (Vec::new(), 0);
    while let Some(found) = found.next()? {
        let place = |column| {
            Ok::<_, rusqlite::Error>(
                Option::zip(found.get(column)?, found.get(column + 1)?)
                    .map(|(partition, sort)| Key { partition, sort }),
            )
        };
        let row = Row {
            key: Key { partition: found.get(0)?, sort: found.get(1)? },
            version: found.get(2)?,
            data: found.get(3)?,
        };
        let expires_at = found.get::<_, Option<_>>(10)?.map(Time::from_millis);
        // Keys and index entries, roughly.
        bytes += row.data.len() + 256;
        let next = (bytes > PAGE_BYTES).then(|| row.key.clone());
        page.push((row, Placement { feed: place(4)?, status: place(6)?, work: place(8)?, expires_at }));
        if next.is_some() {
            return Ok((page, next));
        }
    }
    Ok((page, None))
}

pub fn has_expired_rows(connection: &Connection, now: Time) -> Result<bool> {
    connection.prepare_cached("SELECT 1 FROM items WHERE expires_at < ? LIMIT 1")?.exists([now.millis()])
}
