//! Following the signal logs. A cursor holds a number in each, so a reader that resumes from one misses nothing.

use std::{collections::VecDeque, fmt, str::FromStr, time::Duration};

use futures_util::future::try_join_all;
use tokio::{sync::watch, time::Instant};

use crate::{
    domain::{Result, Signal},
    engine::{Caller, Engine},
    store::{
        keys,
        mail::{LOGS, LogEntry},
        ranges,
    },
};

const ENTRIES_PER_READ: usize = 100;
/// Whole signals read at once. Each can be a few hundred kilobytes.
const SIGNALS_PER_READ: usize = 50;
const POLL: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LogCursor([u64; LOGS]);

impl fmt::Display for LogCursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.map(|number| number.to_string()).join("."))
    }
}

impl FromStr for LogCursor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers: Option<Vec<u64>> = text.split('.').map(|number| number.parse().ok()).collect();
        numbers.and_then(|numbers| numbers.try_into().ok()).map(Self).ok_or("is not a cursor of the signal stream")
    }
}

impl LogCursor {
    pub fn is_within(&self, end: &LogCursor) -> bool {
        self.0.iter().zip(end.0).all(|(number, last)| *number <= last)
    }
}

/// Hears of signals that this instance commits from now on. Those of others take polling.
pub struct SignalWatch(watch::Receiver<()>);

impl SignalWatch {
    /// Returns false, at once, if it is past `until` or the server is stopping. Otherwise it is time to look again.
    pub async fn pause(&mut self, engine: &Engine, until: Instant) -> bool {
        let left = until.saturating_duration_since(Instant::now());
        let goes_on = !left.is_zero() && !engine.wakeups.is_closing();
        if goes_on {
            let _ = tokio::time::timeout(left.min(POLL), self.0.changed()).await;
        }
        goes_on
    }
}

pub fn watch_signals(engine: &Engine) -> SignalWatch {
    SignalWatch(engine.wakeups.signals.subscribe())
}

pub async fn end_of_logs(engine: &Engine) -> Result<LogCursor> {
    let mut end = LogCursor::default();
    for entry in try_join_all((0..LOGS).map(|log| engine.last_log_entry(log))).await?.into_iter().flatten() {
        end.0[entry.log] = entry.number;
    }
    Ok(end)
}

/// The next signals that the caller may see, each with the cursor just after it, and the cursor after
/// all that was looked at. That is `cursor` itself only at the end of the logs.
pub async fn read_logs(
    engine: &Engine,
    caller: &Caller,
    mut cursor: LogCursor,
) -> Result<(Vec<(LogCursor, Signal)>, LogCursor)> {
    let ranges: Vec<_> = (0..LOGS)
        .map(|log| ranges::log(log).after(&keys::log_entry(log, cursor.0[log]).sort).first(ENTRIES_PER_READ))
        .collect();
    let logs = try_join_all(ranges.iter().map(|range| engine.store.query::<LogEntry>(range))).await?;
    let mut logs: Vec<VecDeque<_>> = logs.into_iter().map(VecDeque::from).collect();

    let (mailboxes, mut wanted) = (caller.mailboxes(), Vec::new());
    // Stopping at one log's worth keeps the order across logs, since none can have run out unseen.
    for _ in 0..ENTRIES_PER_READ {
        let oldest = logs.iter_mut().filter(|log| !log.is_empty()).min_by(|a, b| a[0].position.cmp(&b[0].position));
        let Some(entry) = oldest.and_then(VecDeque::pop_front).filter(|_| wanted.len() < SIGNALS_PER_READ) else {
            break;
        };
        // A read can show half of a commit. What follows a gap waits for the next.
        if entry.number != cursor.0[entry.log] + 1 {
            break;
        }
        let before = cursor;
        cursor.0[entry.log] = entry.number;
        if caller.is_admin || entry.sender == caller.name || mailboxes.contains(&entry.mailbox) {
            wanted.push((before, cursor, keys::signal(&entry.signal)));
        }
    }

    let rows = engine.store.rows(wanted.iter().map(|(.., key)| key.clone()).collect()).await?;
    let mut signals = Vec::new();
    for (before, after, key) in wanted {
        let Some(row) = rows.get(&key) else { return Ok((signals, before)) };
        let signal: Signal = row.decode()?;
        signals.extend((signal.is_visible_to(caller) && !signal.is_imported).then_some((after, signal)));
    }
    Ok((signals, cursor))
}
