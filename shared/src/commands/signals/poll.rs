use std::{collections::BTreeSet, time::Duration};

use tokio::time::Instant;

use crate::{
    access::callers,
    commands::prelude::*,
    features::{signal_stream, signal_stream::LogCursor},
};

/// Read the signals that have come since a cursor, missing none. `/signals/stream` is this as server-sent events.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PollSignals {
    /// The `cursor` of the last call, or an event's id. Default: now.
    pub after: Option<Label>,
    #[serde(flatten)]
    pub filter: SignalFilter,
    /// Only those of these types.
    pub r#type: Option<BTreeSet<SignalType>>,
    /// Only those addressed to this role.
    pub role: Option<Name>,
    /// How long to wait for one. Default 0.
    #[schemars(range(max = limits::WAIT_SECONDS))]
    pub wait_seconds: Option<u32>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Polled {
    pub signals: Vec<PolledSignal>,
    /// Pass it as `after` next time.
    pub cursor: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PolledSignal {
    #[serde(flatten)]
    pub signal: SignalView,
    /// The cursor just after this signal.
    pub cursor: String,
}

/// A reader far behind gets a cursor, and maybe no signals, after this long.
const CATCH_UP_TIME: Duration = Duration::from_secs(3);

impl Query for PollSignals {
    const SPEC: Spec = Spec::new("signals.poll", Get, "/signals/poll", "--type alert,query --wait-seconds 20s");
    type View = Polled;

    async fn read(self, reader: &Reader<'_>) -> Result<Polled> {
        self.filter.check(reader).await?;
        let (engine, started) = (reader.engine, Instant::now());
        let (mut watch, until) =
            (signal_stream::watch_signals(engine), started + engine.allowed_wait(self.wait_seconds));
        let (mut cursor, mut caller) = (self.start(reader).await?, reader.caller.clone());
        loop {
            let (found, next) = signal_stream::read_logs(engine, &caller, cursor).await?;
            let (mut signals, mut bytes) = (Vec::new(), 0);
            for (after, mut signal) in found.into_iter().filter(|(_, signal)| self.admits(signal)) {
                bytes += json_bytes(&signal);
                signal.age(engine.now());
                signals.push(PolledSignal { signal: signal.into(), cursor: after.to_string() });
                if bytes > limits::PAGE_BYTES {
                    return Ok(Polled { signals, cursor: after.to_string() });
                }
            }
            let is_behind = cursor != next;
            cursor = next;
            let looks_again = signals.is_empty()
                && if is_behind {
                    Instant::now() < until.max(started + CATCH_UP_TIME)
                } else {
                    watch.pause(engine, until).await
                };
            if !looks_again {
                return Ok(Polled { signals, cursor: cursor.to_string() });
            }
            caller = callers::reauthenticate(engine, &caller).await?;
        }
    }
}

impl PollSignals {
    async fn start(&self, reader: &Reader<'_>) -> Result<LogCursor> {
        let end = signal_stream::end_of_logs(reader.engine).await?;
        let Some(Label(given)) = &self.after else { return Ok(end) };
        let cursor: LogCursor = given.parse().map_err(|problem| Error::invalid("after", problem))?;
        // It would otherwise skip signals until the logs had caught up with it.
        let refusal = || {
            Error::invalid(
                "after",
                "is ahead of this instance's signals, so it comes from another or from before a restore",
            )
        };
        cursor.is_within(&end).then_some(cursor).ok_or_else(refusal)
    }

    fn admits(&self, signal: &Signal) -> bool {
        self.filter.admits(signal)
            && self.r#type.as_ref().is_none_or(|types| types.contains(&signal.signal_type))
            && (self.role.is_none() || self.role == signal.to.to_role)
    }
}
