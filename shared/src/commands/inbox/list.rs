use std::time::Duration;

use tokio::time::Instant;

use super::InboxItem;
use crate::{
    access::callers,
    commands::prelude::*,
    engine::Engine,
    features::{mailboxes::MergedInbox, signal_stream},
    paging::has_looked_enough,
    store::{Range, Row, mail::rank},
};

/// List the signals that reach you and that you haven't resolved or snoozed: the most urgent first, then the newest.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListInbox {
    /// `now` is what asks for action, `recent` the rest, `stale` what is over a week old, and `history` what is
    /// resolved or acked. Default: `now` and `recent`.
    pub view: Option<InboxView>,
    /// Only those at least this urgent.
    pub min_urgency: Option<Urgency>,
    /// Also those that you have snoozed.
    pub include_snoozed: Option<bool>,
    /// If there are none, how long to wait for one. Default 0.
    #[schemars(range(max = limits::WAIT_SECONDS))]
    pub wait_seconds: Option<u32>,
    #[serde(flatten)]
    pub start: PageStart,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct InboxPage {
    pub signals: Vec<InboxItem>,
    #[serde(flatten)]
    pub end: PageEnd,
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
        let (mut watch, until) =
            (signal_stream::watch_signals(engine), Instant::now() + engine.allowed_wait(Some(seconds)));
        let mut last_look = None;
        loop {
            let logs = signal_stream::end_of_logs(engine).await?;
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
            caller = callers::reauthenticate(engine, &caller).await?;
        }
    }
}

impl ListInbox {
    fn views(&self) -> &[InboxView] {
        self.view.as_ref().map_or(&[InboxView::Now, InboxView::Recent], std::slice::from_ref)
    }

    fn admits(&self, signal: &Signal, mark: &InboxMark) -> bool {
        let view = if mark.state == MarkState::Resolved { Some(InboxView::History) } else { signal.view() };
        let is_put_off =
            mark.state == MarkState::Snoozed && self.include_snoozed != Some(true) && view != Some(InboxView::History);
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
        let mut inbox = MergedInbox::open(&engine.store, caller, self.views(), &window).await?;

        let (mut signals, mut bytes, mut scanned, mut last_seen) = (Vec::new(), 0, 0, String::new());
        loop {
            let entries = inbox.take(limit + 1).await?;
            if entries.is_empty() {
                return Ok(InboxPage { signals, end: PageEnd::default() });
            }
            let keys_of = |id: &SignalId| [keys::signal(id), keys::inbox_mark(&caller.name, id)];
            let rows = engine.store.rows(entries.iter().flat_map(|entry| keys_of(&entry.signal)).collect()).await?;
            for entry in entries {
                let [signal, mark] = keys_of(&entry.signal).map(|key| rows.get(&key));
                let Some((row, mut signal)) = signal.and_then(|row| Some((row, row.decode_or_skip::<Signal>()?)))
                else {
                    continue;
                };
                signal.age(now);
                let mark = mark
                    .map(Row::decode)
                    .transpose()?
                    .unwrap_or_else(|| InboxMark::unread(&caller.name, &signal.id))
                    .at(now);
                let is_listed = signal.reaches(caller) && self.admits(&signal, &mark);
                if has_looked_enough(scanned, signals.len(), started)
                    || (is_listed && (signals.len() == limit || bytes > limits::PAGE_BYTES))
                {
                    return Ok(InboxPage { signals, end: PageEnd::resuming_at(LIST, (last_seen, 0)) });
                }
                if is_listed {
                    bytes += row.data.len();
                    signals.push(InboxItem::new(signal.into(), &mark));
                }
                scanned += 1;
                last_seen = entry.rank;
            }
        }
    }
}
