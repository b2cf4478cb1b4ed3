//! Pages and cursors. A cursor is a place in an order that no change disturbs, so paging sees each row once.

mod source;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use source::Source;
use tokio::time::Instant;

use crate::{
    domain::{Error, Label, Result, limits},
    store::{Range, Row, Store},
};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PageStart {
    /// How many to return. Default 20.
    #[schemars(range(min = 1, max = limits::PAGE_ROWS))]
    pub limit: Option<usize>,
    /// The `cursor` of the page before.
    pub after: Option<Label>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Paging {
    #[serde(flatten)]
    pub start: PageStart,
    /// List from the end: newest first, or names from z to a.
    pub reverse: Option<bool>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct PageEnd {
    /// Pass it as `after` for the next page. Null at the end.
    pub cursor: Option<String>,
    /// Whether to ask again. Even an empty page can have more, if the search ran out of time.
    pub has_more: bool,
}

/// An empty page reads as "there are none", so one that has found nothing goes on for much longer.
pub fn has_looked_enough(scanned: usize, found: usize, started: Instant) -> bool {
    let is_out_of_time = started.elapsed().as_secs() >= limits::PAGE_SEARCH_SECONDS;
    scanned >= limits::PAGE_SCANNED_ROWS && (found > 0 || is_out_of_time)
}

/// A row's sort key, and how many of its items have been given out.
type Place = (String, usize);

impl PageStart {
    pub fn limit(&self) -> usize {
        self.limit.unwrap_or(limits::DEFAULT_PAGE_ROWS)
    }

    pub fn place(&self, list: &str) -> Result<Option<Place>> {
        let decode = |Label(cursor): &Label| {
            let (of, sort, given): (String, String, usize) =
                serde_json::from_slice(&URL_SAFE_NO_PAD.decode(cursor).ok()?).ok()?;
            (of == list && !sort.is_empty() && sort.bytes().all(|byte| byte.is_ascii_graphic()))
                .then_some((sort, given))
        };
        let refusal = || Error::invalid("after", format!("is not a cursor from a list of {list}"));
        self.after.as_ref().map(|cursor| decode(cursor).ok_or_else(refusal)).transpose()
    }
}

impl PageEnd {
    pub fn resuming_at(list: &str, (sort, given): Place) -> Self {
        PageEnd { cursor: Some(URL_SAFE_NO_PAD.encode(crate::domain::to_json(&(list, sort, given)))), has_more: true }
    }
}

impl Paging {
    pub fn first(limit: usize) -> Self {
        Self { start: PageStart { limit: Some(limit), after: None }, reverse: None }
    }

    pub fn last(limit: usize) -> Self {
        Self { reverse: Some(true), ..Self::first(limit) }
    }

    /// For a client: the page that comes after this one, which ended as `end` says.
    pub fn following(mut self, end: PageEnd) -> Option<Self> {
        self.start.after = end.cursor.map(Label);
        end.has_more.then_some(self)
    }

    fn is_reversed(&self) -> bool {
        self.reverse == Some(true)
    }

    /// A page of the numbers `1..=count`, of at most `most`.
    pub fn numbers(&self, list: &str, count: u32, most: usize) -> Result<(Vec<u32>, PageEnd)> {
        let last = self.start.place(list)?.map(|(_, number)| u32::try_from(number).unwrap_or(u32::MAX));
        let size = self.start.limit().min(most);
        let mut numbers: Vec<_> = if self.is_reversed() {
            (1..=last.map_or(count, |last| last.saturating_sub(1).min(count))).rev().take(size + 1).collect()
        } else {
            (last.unwrap_or(0).saturating_add(1)..=count).take(size + 1).collect()
        };
        if numbers.len() <= size {
            return Ok((numbers, PageEnd::default()));
        }
        numbers.pop();
        let end = PageEnd::resuming_at(list, ("#".into(), numbers[size - 1] as usize));
        Ok((numbers, end))
    }

    /// A page of whatever `items` makes of each row: nothing, for one that a filter drops.
    pub async fn scan<Item, Items: IntoIterator<Item = Item>>(
        &self,
        store: &Store,
        list: &str,
        source: Source,
        items: impl Fn(&Row) -> Result<Items> + Sync,
    ) -> Result<(Vec<Item>, PageEnd)> {
        let (start, started) = (self.start.place(list)?, Instant::now());
        let mut window = Range::all("").reversed_if(self.is_reversed()).first(self.start.limit() + 2);
        if let Some((sort, _)) = &start {
            *(if window.descending { &mut window.to } else { &mut window.from }) = sort.clone();
        }

        let (mut page, mut last_given, mut scanned, mut bytes) = (Vec::new(), None, 0, 0);
        loop {
            let rows = source.read(store, &window).await?;
            for (sort, row) in &rows {
                let mut found: Vec<_> = row.as_ref().map(&items).transpose()?.into_iter().flatten().collect();
                if window.descending {
                    found.reverse();
                }
                let given = start.as_ref().filter(|(start, _)| start == sort).map_or(0, |(_, given)| *given);
                for (position, item) in found.into_iter().enumerate().skip(given) {
                    if let Some(last) =
                        last_given.take_if(|_| page.len() == self.start.limit() || bytes > limits::PAGE_BYTES)
                    {
                        return Ok((page, PageEnd::resuming_at(list, last)));
                    }
                    bytes += row.as_ref().filter(|_| position == 0).map_or(0, |row| row.data.len());
                    page.push(item);
                    last_given = Some((sort.clone(), position + 1));
                }
            }
            scanned += rows.len();
            let Some((last, _)) = rows.last().filter(|_| rows.len() == window.limit) else {
                return Ok((page, PageEnd::default()));
            };
            if has_looked_enough(scanned, page.len(), started) {
                return Ok((page, PageEnd::resuming_at(list, (last.clone(), u16::MAX.into()))));
            }
            window = window.after(last).first(scanned.clamp(2 * limits::PAGE_ROWS, limits::PAGE_SCANNED_ROWS / 2));
            // The embedded store's reads never wait, so a long search would keep this thread from other requests.
            tokio::task::yield_now().await;
        }
    }

    /// A page of records that need no filter.
    pub async fn records<R: serde::de::DeserializeOwned>(
        &self,
        store: &Store,
        list: &str,
        source: Source,
    ) -> Result<(Vec<R>, PageEnd)> {
        self.scan(store, list, source, |row| row.decode().map(Some)).await
    }
}
