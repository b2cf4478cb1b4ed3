//! The first entries of an index range, and its size.

use crate::{
    commands::prelude::*,
    store::{IndexEntry, Range, Store},
};

/// The start of a range, and its size.
#[derive(Default)]
pub struct Slice {
    pub first: Vec<IndexEntry>,
    pub size: Count,
}

impl Slice {
    pub async fn read(store: &Store, index: Index, range: Range, most: usize) -> Result<Self> {
        let first = store.seek(index, &range.clone().first(most + 1)).await?;
        let size =
            if first.len() > most { store.table().count(index, &range).await? } else { Count::exactly(first.len()) };
        Ok(Self { first, size })
    }

    pub fn tasks(&self) -> impl Iterator<Item = TaskId> {
        self.first.iter().map(|index_entry| keys::task_of(&index_entry.key))
    }

    pub fn is_whole(&self) -> bool {
        self.size == Count::exactly(self.first.len())
    }
}
