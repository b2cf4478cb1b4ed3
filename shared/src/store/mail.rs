//! How signals are filed.
//!
//! Ids and clocks don't order writes across functions, and an index can lag for any time. So each signal is
//! numbered, without gaps, in one of a few logs in the table itself, and stands in its mailbox on a row of its own.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Key, Placement, Range, Record, keys, ranges};
use crate::domain::{InboxMark, InboxView, Name, Signal, SignalId, SignalType, Time, Urgency, limits};

pub const LOGS: usize = 4;
const SPANS_KEPT: usize = 24;
/// The characters of a rank that hold the urgency.
const URGENCY_CHARS: usize = 16;

/// All of a mailbox's signals go through one log, which is what orders them.
pub fn log_of(mailbox: &str) -> usize {
    usize::from(Sha256::digest(mailbox)[0]) % LOGS
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LogEntry {
    pub log: usize,
    pub number: u64,
    pub signal: SignalId,
    pub position: String,
    pub mailbox: String,
    pub sender: Name,
    pub thread: SignalId,
}

/// The sort key of each index entry for a signal, so that any of them leads straight to it.
pub fn listing(position: &str, id: &SignalId) -> String {
    format!("{position}.{}", id.suffix())
}

pub fn listed_signal(sort: &str) -> Key {
    keys::signal(&SignalId::new(ranges::untimed(sort)))
}

impl Record for LogEntry {
    fn key(&self) -> Key {
        keys::log_entry(self.log, self.number)
    }

    fn placement(&self, _now: Time) -> Placement {
        let at = |range: Range| Some(Key::new(range.partition, listing(&self.position, &self.signal)));
        Placement {
            feed: at(ranges::signal_feed(self.log)),
            status: at(ranges::thread(&self.thread)),
            ..Placement::default()
        }
    }
}

impl Record for Signal {
    fn key(&self) -> Key {
        keys::signal(&self.id)
    }

    fn placement(&self, _now: Time) -> Placement {
        let (mailbox, order) = (self.to.mailbox(), listing(&self.position, &self.id));
        // A pulse has no row to move when it goes stale.
        let stale_at =
            self.goes_stale_at().filter(|_| self.signal_type != SignalType::Pulse).map(|time| time.plus_millis(1));
        let due = self.lease_expires_at.into_iter().chain(stale_at).min();
        Placement {
            feed: Some(Key::new(ranges::signals_to(&mailbox).partition, &order)),
            status: Some(Key::new(ranges::signals_from(&self.from_identity).partition, &order)),
            work: due.map(|due| Key::new(ranges::due_signals(log_of(&mailbox)).partition, keys::timed(due, &order))),
            expires_at: None,
        }
    }
}

/// Sorts by urgency, then by age: an inbox is read from the end.
pub fn rank(urgency: Urgency, position: &str) -> String {
    format!("{:0URGENCY_CHARS$x}{position}", urgency.0.abs().to_bits())
}

/// A signal's place in a mailbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InboxEntry {
    #[serde(rename = "shelf")]
    pub partition: String,
    pub rank: String,
    pub signal: SignalId,
    /// For a live pulse, which takes the place of its sender's last one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pulse_of: Option<Name>,
}

impl InboxEntry {
    pub fn on(range: Range, signal: &Signal) -> Self {
        Self {
            partition: range.partition,
            rank: rank(signal.urgency, &signal.position),
            signal: signal.id.clone(),
            pulse_of: None,
        }
    }

    pub fn of(signal: &Signal) -> Option<Self> {
        let (mailbox, view) = (signal.to.mailbox(), signal.view()?);
        match (view, signal.signal_type) {
            (InboxView::History, _) => Some(Self::on(ranges::inbox(&mailbox, view), signal)),
            (_, SignalType::Pulse) => Some(Self {
                pulse_of: Some(signal.from_identity.clone()),
                ..Self::on(ranges::pulses(&mailbox), signal)
            }),
            _ if signal.is_cleared => None,
            (InboxView::Stale, _) => Some(Self::on(ranges::stale_inbox(&mailbox, signal.fresh_view()), signal)),
            (InboxView::Now | InboxView::Recent, _) => Some(Self::on(ranges::inbox(&mailbox, view), signal)),
        }
    }

    pub fn position(&self) -> &str {
        &self.rank[URGENCY_CHARS..]
    }

    /// The entries of its partition that have the same urgency.
    pub fn level(&self) -> Range {
        Range::prefixed(&self.partition, &self.rank[..URGENCY_CHARS])
    }
}

impl Record for InboxEntry {
    fn key(&self) -> Key {
        Key::new(&self.partition, self.pulse_of.as_ref().map_or(&*self.rank, Name::as_str))
    }

    fn placement(&self, now: Time) -> Placement {
        let expires_at = self.pulse_of.as_ref().map(|_| now.plus_seconds(limits::PULSE_SECONDS));
        Placement { expires_at, ..Placement::default() }
    }
}

impl Record for InboxMark {
    fn key(&self) -> Key {
        keys::inbox_mark(&self.identity, &self.signal)
    }
}

/// Stretches of a shared mailbox that one identity has resolved from end to end, for its inbox to jump over.
///
/// A span lies within one urgency, where new signals only ever come after the newest. So it stays true.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResolvedSpans {
    pub identity: Name,
    #[serde(rename = "shelf")]
    pub partition: String,
    pub spans: Vec<Span>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Span {
    pub first: String,
    pub last: String,
    signals: u64,
}

impl Span {
    pub fn holds(&self, rank: &str) -> bool {
        (&*self.first..=&*self.last).contains(&rank)
    }
}

impl ResolvedSpans {
    /// `neighbours` are the entries on either side of `rank`, within its urgency.
    pub fn add(&mut self, rank: &str, neighbours: &[String]) {
        let mut joined = Span { first: rank.into(), last: rank.into(), signals: 1 };
        for span in self.spans.extract_if(.., |span| neighbours.iter().any(|neighbour| span.holds(neighbour))) {
            joined = Span {
                first: joined.first.min(span.first),
                last: joined.last.max(span.last),
                signals: joined.signals + span.signals,
            };
        }
        // Forgetting a span only costs a longer read, so the shortest go.
        self.spans.sort_by_key(|span| std::cmp::Reverse(span.signals));
        self.spans.truncate(SPANS_KEPT - 1);
        self.spans.insert(0, joined);
    }
}

impl Record for ResolvedSpans {
    fn key(&self) -> Key {
        keys::resolved_spans(&self.identity, &self.partition)
    }
}
