//! Reading all of an identity's mailboxes as one list, best first.

use std::collections::{HashMap, VecDeque};

use futures_util::future::{try_join, try_join_all};

use crate::{
    domain::{Identity, InboxView, Result},
    store::{
        Range, Store, keys,
        mail::{InboxEntry, ResolvedSpans, Span},
        ranges,
    },
};

const PULSE_SENDERS: usize = 10_000;

struct InboxRange {
    /// What is still to be read. None once that is nothing.
    rest: Option<Range>,
    entries: VecDeque<InboxEntry>,
    resolved: Vec<Span>,
}

pub struct MergedInbox<'a> {
    store: &'a Store,
    ranges: Vec<InboxRange>,
}

impl<'a> MergedInbox<'a> {
    /// `window` bounds the ranks, and says how many to read from a range at once.
    pub async fn open(store: &'a Store, identity: &Identity, views: &[InboxView], window: &Range) -> Result<Self> {
        let mailboxes = identity.mailboxes();
        let mut wanted = Vec::new();
        for (mailbox, view) in mailboxes.iter().flat_map(|mailbox| views.iter().map(move |view| (mailbox, *view))) {
            let spans = |range: &Range| keys::resolved_spans(&identity.name, &range.partition);
            let mut add =
                |range: Range, spans| wanted.push((Range { partition: range.partition, ..window.clone() }, spans));
            match view {
                InboxView::Now | InboxView::Recent => {
                    add(ranges::inbox(mailbox, view), vec![spans(&ranges::inbox(mailbox, view))])
                }
                InboxView::History => add(ranges::inbox(mailbox, view), Vec::new()),
                InboxView::Stale => {
                    for fresh in [InboxView::Now, InboxView::Recent] {
                        // What was resolved while fresh still is.
                        let stale = ranges::stale_inbox(mailbox, fresh);
                        add(stale.clone(), vec![spans(&stale), spans(&ranges::inbox(mailbox, fresh))]);
                    }
                }
            }
        }
        let has_pulses = views.iter().any(|view| matches!(view, InboxView::Recent | InboxView::Stale));
        let spans = store.rows(wanted.iter().flat_map(|(_, spans)| spans.clone()).collect());
        let (spans, pulses) =
            try_join(spans, latest_pulses(store, if has_pulses { &mailboxes } else { &[] }, window)).await?;

        let mut ranges = vec![InboxRange { rest: None, entries: pulses.into(), resolved: Vec::new() }];
        for (range, keys) in wanted {
            let found: Vec<ResolvedSpans> =
                keys.iter().filter_map(|key| spans.get(key)).map(|row| row.decode()).collect::<Result<_>>()?;
            ranges.push(InboxRange {
                rest: Some(range),
                entries: VecDeque::new(),
                resolved: found.into_iter().flat_map(|found| found.spans).collect(),
            });
        }
        Ok(Self { store, ranges })
    }

    /// Up to `most` entries. None means that there are no more.
    pub async fn take(&mut self, most: usize) -> Result<Vec<InboxEntry>> {
        let mut taken: Vec<InboxEntry> = Vec::new();
        while taken.len() < most {
            if self.ranges.iter().any(InboxRange::needs_reading) {
                try_join_all(self.ranges.iter_mut().map(|range| range.fill(self.store))).await?;
            }
            let best = self
                .ranges
                .iter_mut()
                .filter(|range| !range.entries.is_empty())
                .max_by(|a, b| a.entries[0].rank.cmp(&b.entries[0].rank));
            let Some(rank) = best.map(|range| range.entries[0].rank.clone()) else { break };
            // One that was both resolved and acked is on two ranges of the history.
            let mut copies: Vec<_> = self
                .ranges
                .iter_mut()
                .filter_map(|range| range.entries.pop_front_if(|entry| entry.rank == rank))
                .collect();
            taken.extend(copies.pop());
        }
        Ok(taken)
    }
}

impl InboxRange {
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
