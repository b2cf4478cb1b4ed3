//! Reading all of an identity's mailboxes as one list, best first.

use std::collections::{HashMap, VecDeque};

use futures_util::future::{try_join, try_join_all};

use crate::{
    commands::prelude::*,
    store::{
        Range, Store,
        mail::{InboxEntry, ResolvedSpans, Span},
    },
};

const PULSE_SENDERS: usize = 10_000;

struct Shelf {
    /// What is still to be read. None once that is nothing.
    rest: Option<Range>,
    entries: VecDeque<InboxEntry>,
    resolved: Vec<Span>,
}

pub(super) struct Shelves<'a> {
    store: &'a Store,
    shelves: Vec<Shelf>,
}

impl<'a> Shelves<'a> {
    /// `window` bounds the ranks, and says how many to read from a shelf at once.
    pub async fn open(store: &'a Store, identity: &Identity, views: &[InboxView], window: &Range) -> Result<Self> {
        let mailboxes = identity.mailboxes();
        let mut wanted = Vec::new();
        for (mailbox, view) in mailboxes.iter().flat_map(|mailbox| views.iter().map(move |view| (mailbox, *view))) {
            let spans = |shelf: &Range| keys::resolved_spans(&identity.name, &shelf.partition);
            let mut add =
                |shelf: Range, spans| wanted.push((Range { partition: shelf.partition, ..window.clone() }, spans));
            match view {
                InboxView::Now | InboxView::Recent => {
                    add(ranges::shelf(mailbox, view), vec![spans(&ranges::shelf(mailbox, view))])
                }
                InboxView::History => add(ranges::shelf(mailbox, view), Vec::new()),
                InboxView::Stale => {
                    for fresh in [InboxView::Now, InboxView::Recent] {
                        // What was resolved while fresh still is.
                        let stale = ranges::stale_shelf(mailbox, fresh);
                        add(stale.clone(), vec![spans(&stale), spans(&ranges::shelf(mailbox, fresh))]);
                    }
                }
            }
        }
        let has_pulses = views.iter().any(|view| matches!(view, InboxView::Recent | InboxView::Stale));
        let spans = store.rows(wanted.iter().flat_map(|(_, spans)| spans.clone()).collect());
        let (spans, pulses) =
            try_join(spans, latest_pulses(store, if has_pulses { &mailboxes } else { &[] }, window)).await?;

        let mut shelves = vec![Shelf { rest: None, entries: pulses.into(), resolved: Vec::new() }];
        for (range, keys) in wanted {
            let found: Vec<ResolvedSpans> =
                keys.iter().filter_map(|key| spans.get(key)).map(|row| row.decode()).collect::<Result<_>>()?;
            shelves.push(Shelf {
                rest: Some(range),
                entries: VecDeque::new(),
                resolved: found.into_iter().flat_map(|found| found.spans).collect(),
            });
        }
        Ok(Self { store, shelves })
    }

    /// Up to `most` entries. None means that there are no more.
    pub async fn take(&mut self, most: usize) -> Result<Vec<InboxEntry>> {
        let mut taken: Vec<InboxEntry> = Vec::new();
        while taken.len() < most {
            if self.shelves.iter().any(Shelf::needs_reading) {
                try_join_all(self.shelves.iter_mut().map(|shelf| shelf.fill(self.store))).await?;
            }
            let best = self
                .shelves
                .iter_mut()
                .filter(|shelf| !shelf.entries.is_empty())
                .max_by(|a, b| a.entries[0].rank.cmp(&b.entries[0].rank));
            let Some(rank) = best.map(|shelf| shelf.entries[0].rank.clone()) else { break };
            // One that was both resolved and acked is on two shelves of the history.
            let mut copies: Vec<_> = self
                .shelves
                .iter_mut()
                .filter_map(|shelf| shelf.entries.pop_front_if(|entry| entry.rank == rank))
                .collect();
            taken.extend(copies.pop());
        }
        Ok(taken)
    }
}

impl Shelf {
    fn needs_reading(&self) -> bool {
        self.entries.is_empty() && self.rest.is_some()
    }

    async fn fill(&mut self, store: &Store) -> Result<()> {
        while let Some(range) = self.rest.take_if(|_| self.entries.is_empty()) {
            let page: Vec<InboxEntry> = store.query(&range).await?;
            let span_of = |entry: &InboxEntry| self.resolved.iter().find(|span| span.holds(&entry.rank));
            let last = page.last().filter(|_| page.len() == range.limit);
            self.rest = last.map(|last| range.after(span_of(last).map_or(&last.rank, |span| &span.first)));
            self.entries = page.into_iter().filter(|entry| span_of(entry).is_none()).collect();
        }
        Ok(())
    }
}

/// Each sender's latest, whichever mailbox it went to.
async fn latest_pulses(store: &Store, mailboxes: &[String], window: &Range) -> Result<Vec<InboxEntry>> {
    let ranges: Vec<_> = mailboxes.iter().map(|mailbox| ranges::pulses(mailbox).first(PULSE_SENDERS)).collect();
    let mut all = try_join_all(ranges.iter().map(|range| store.query::<InboxEntry>(range))).await?.concat();
    all.sort_by(|a, b| a.position().cmp(b.position()));
    let latest: HashMap<_, _> = all.into_iter().map(|entry| (entry.pulse_of.clone(), entry)).collect();
    let mut inside: Vec<_> =
        latest.into_values().filter(|entry| (&window.from..=&window.to).contains(&&entry.rank)).collect();
    inside.sort_by(|a, b| b.rank.cmp(&a.rank));
    Ok(inside)
}
