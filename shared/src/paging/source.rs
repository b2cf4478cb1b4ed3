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
        let hints = match self {
            Source::Table(range) => {
                return Ok(store
                    .query_rows(&narrowed(range))
                    .await?
                    .into_iter()
                    .map(|row| (row.key.sort.clone(), Some(row)))
                    .collect());
            }
            Source::Index(index, range) => store.seek(*index, &narrowed(range)).await?,
            Source::Known(hints) => first_inside(window, hints.clone()),
            Source::Merged(sources) | Source::Signals(sources) => {
                let sources: Vec<_> = sources.iter().map(|(index, range)| (*index, narrowed(range))).collect();
                let mut hints =
                    try_join_all(sources.iter().map(|(index, range)| store.seek(*index, range))).await?.concat();
                if matches!(self, Source::Signals(_)) {
                    hints.iter_mut().for_each(|hint| hint.key = listed_signal(&hint.sort));
                }
                first_inside(window, hints)
            }
        };
        let mut rows = store.rows(hints.iter().map(|hint| hint.key.clone()).collect()).await?;
        Ok(hints.into_iter().map(|hint| (hint.sort, rows.remove(&hint.key))).collect())
    }
}

fn first_inside(window: &Range, mut hints: Vec<IndexEntry>) -> Vec<IndexEntry> {
    hints.retain(|hint| (&window.from..=&window.to).contains(&&hint.sort));
    hints.sort_by(|a, b| if window.descending { b.sort.cmp(&a.sort) } else { a.sort.cmp(&b.sort) });
    hints.dedup();
    hints.truncate(window.limit);
    hints
}
