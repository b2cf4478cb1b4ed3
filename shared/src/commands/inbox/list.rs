use std::time::Duration;

use tokio::time::Instant;

use super::{InboxItem, shelves::Shelves};
use crate::{
    commands::{paging::has_looked_enough, prelude::*},
    engine::Engine,
    store::{Range, Row, mail::rank},
};

/// List the signals that reach you and that you haven't resolved or snoozed: the most urgent first, then the newest.
#[derive(Deserialize, JsonSchema)]
pub struct ListInbox {
    /// `now` is what asks for action, `recent` the rest, `stale` what is over a week old, and `history` what is
    /// resolved or acked. Default: `now` and `recent`.
    view: Option<InboxView>,
    /// Only those at least this urgent.
    min_urgency: Option<Urgency>,
    /// Also those that you have snoozed.
    include_snoozed: Option<bool>,
    /// If there are none, how long to wait for one. Default 0.
    #[schemars(range(max = limits::WAIT_SECONDS))]
    wait_seconds: Option<u32>,
    #[serde(flatten)]
    start: PageStart,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct InboxPage {
    signals: Vec<InboxItem>,
    #[serde(flatten)]
    end: PageEnd,
}

const LIST: &str = "the inbox";
/// A waiting call reads the inbox again when the logs move, and otherwise this often, for a snooze that has ended.
const REREAD_EVERY: Duration = Duration::from_secs(4);

impl Query for ListInbox {
    const SPEC: Spec = Spec::new("inbox.list", Get, "/inbox", "--view now --wait-seconds 20s");
    type View = InboxPage;

    async fn read(self, reader: &Reader<'_>) -> Result<InboxPage> {
        let (engine, mut caller) = (reader.engine, reader.caller.clone());
        let Some(seconds) = self.wait_seconds.filter(|seconds| *seconds > 0) else {
            return self.page(engine, &caller).await;
        };
        let (mut watch, until) = (engine.watch_signals(), Instant::now() + engine.allowed_wait(Some(seconds)));
        let mut last_look = None;
        loop {
            let logs = engine.end_of_logs().await?;
            if last_look.is_none_or(|(seen, at): (_, Instant)| seen != logs || at.elapsed() > REREAD_EVERY) {
                last_look = Some((logs, Instant::now()));
                let page = self.page(engine, &caller).await?;
                if !page.signals.is_empty() || page.end.has_more {
                    return Ok(page);
                }
            }
            if !watch.pause(engine, until).await {
                return Ok(InboxPage::default());
            }
            caller = engine.reauthenticate(&caller).await?;
        }
    }
}

impl ListInbox {
    fn views(&self) -> &[InboxView] {
        self.view.as_ref().map_or(&[InboxView::Now, InboxView::Recent], std::slice::from_ref)
    }

    fn admits(&self, signal: &Signal, receipt: &InboxReceipt) -> bool {
        let view = if receipt.state == ReceiptState::Resolved { Some(InboxView::History) } else { signal.view() };
        let is_put_off = receipt.state == ReceiptState::Snoozed
            && self.include_snoozed != Some(true)
            && view != Some(InboxView::History);
        view.is_some_and(|view| self.views().contains(&view)) && !is_put_off
    }

    async fn page(&self, engine: &Engine, caller: &Identity) -> Result<InboxPage> {
        let (limit, now, started) = (self.start.limit(), engine.now(), Instant::now());
        let mut window = Range { from: rank(self.min_urgency.unwrap_or(Urgency(0.0)), ""), ..Range::all("") }
            .reversed_if(true)
            .first(limit + 1);
        if let Some((after, _)) = self.start.place(LIST)? {
            window = window.after(&after);
        }
        let mut shelves = Shelves::open(&engine.store, caller, self.views(), &window).await?;

        let (mut signals, mut bytes, mut scanned, mut last_seen) = (Vec::new(), 0, 0, String::new());
        loop {
            let entries = shelves.take(limit + 1).await?;
            if entries.is_empty() {
                return Ok(InboxPage { signals, end: PageEnd::default() });
            }
            let keys_of = |id: &SignalId| [keys::signal(id), keys::inbox_receipt(&caller.name, id)];
            let rows = engine.store.rows(entries.iter().flat_map(|entry| keys_of(&entry.signal)).collect()).await?;
            for entry in entries {
                let [signal, receipt] = keys_of(&entry.signal).map(|key| rows.get(&key));
                let Some((row, mut signal)) = signal.and_then(|row| Some((row, row.decode_or_skip::<Signal>()?)))
                else {
                    continue;
                };
                signal.age(now);
                let receipt = receipt
                    .map(Row::decode)
                    .transpose()?
                    .unwrap_or_else(|| InboxReceipt::unread(&caller.name, &signal.id))
                    .at(now);
                let is_listed = signal.reaches(caller) && self.admits(&signal, &receipt);
                if has_looked_enough(scanned, signals.len(), started)
                    || (is_listed && (signals.len() == limit || bytes > limits::PAGE_BYTES))
                {
                    return Ok(InboxPage { signals, end: PageEnd::resuming_at(LIST, (last_seen, 0)) });
                }
                if is_listed {
                    bytes += row.data.len();
                    signals.push(InboxItem::new(signal.into(), &receipt));
                }
                (scanned, last_seen) = (scanned + 1, entry.rank);
            }
        }
    }
}
