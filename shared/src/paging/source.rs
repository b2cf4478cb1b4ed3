//! Where the rows of a list come from.

use futures_util::future::try_join_all;

use crate::{
    domain::Result,
    store::{Index, IndexEntry, Range, Row, Store, mail::listed_signal},
};

pub enum Source {
    Table(Range),
    Index(Index, Range),
    /// Entries in any order, for a set that is small enough to know whole.
    Known(Vec<IndexEntry>),
    /// Ranges of indexes, as one.
    Merged(Vec<(Index, Range)>),
    /// The same, for those that list signals.
    Signals(Vec<(Index, Range)>),
}

impl Source {
    /// Each entry inside `window`, with its row if that still exists.
    pub(super) async fn read(&self, store: &Store, window: &Range) -> Result<Vec<(String, Option<Row>)>> {
        let narrowed = |range: &Range| Range {
            partition: range.partition.clone(),
            from: range.from.clone().max(window.from.clone()),
            to: range.to.clone().min(window.to.clone()),
            ..*window
        };
        let index_entries = match self {
            Source::Table(range) => {
                return Ok(store
                    .query_rows(&narrowed(range))
                    .await?
                    .into_iter()
                    .map(|row| (row.key.sort.clone(), Some(row)))
                    .collect());
            }
            Source::Index(index, range) => store.seek(*index, &narrowed(range)).await?,
            Source::Known(index_entries) => first_inside(window, index_entries.clone()),
            Source::Merged(sources) | Source::Signals(sources) => {
                let sources: Vec<_> = sources.iter().map(|(index, range)| (*index, narrowed(range))).collect();
                let mut index_entries =
                    try_join_all(sources.iter().map(|(index, range)| store.seek(*index, range))).await?.concat();
                if matches!(self, Source::Signals(_)) {
                    index_entries.iter_mut().for_each(|index_entry| index_entry.key = listed_signal(&index_entry.sort));
                }
                first_inside(window, index_entries)
            }
        };
        let mut rows = store.rows(index_entries.iter().map(|index_entry| index_entry.key.clone()).collect()).await?;
        Ok(index_entries.into_iter().map(|index_entry| (index_entry.sort, rows.remove(&index_entry.key))).collect())
    }
}

fn first_inside(window: &Range, mut index_entries: Vec<IndexEntry>) -> Vec<IndexEntry> {
    index_entries.retain(|index_entry| (&window.from..=&window.to).contains(&&index_entry.sort));
    index_entries.sort_by(|a, b| if window.descending { b.sort.cmp(&a.sort) } else { a.sort.cmp(&b.sort) });
    index_entries.dedup();
    index_entries.truncate(window.limit);
    index_entries
}
