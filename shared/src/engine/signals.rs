//! Committing signals, and changing them afterwards.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use futures_util::future::try_join_all;
use tokio::sync::{Mutex, MutexGuard};

use super::{Attempt, Engine, Step, Tx};
use crate::{
    domain::{Result, Signal, SignalId},
    store::{
        Record, keys,
        mail::{InboxEntry, LOGS, LogEntry, log_of},
        ranges,
    },
};

/// Writers in one process take turns at a log, since all but one of them would lose the race for its next number.
pub(super) type LogTurns = [Mutex<()>; LOGS];

/// A signal as time has left it, and the row that lists it in an inbox.
pub struct OpenSignal {
    pub signal: Signal,
    entry: Option<InboxEntry>,
    has_aged: bool,
}

impl Engine {
    pub async fn last_log_entry(&self, log: usize) -> Result<Option<LogEntry>> {
        Ok(self.store.query(&ranges::log(log).reversed_if(true).first(1)).await?.pop())
    }

    /// Stores what time alone has done to a signal: an expired claim, or a week unresolved.
    pub async fn tend_signal(&self, id: &SignalId) -> Result<()> {
        self.transact(&TendSignal(id)).await
    }
}

impl<'a> Tx<'a> {
    pub fn emit(&mut self, signal: Signal) {
        self.emitted.push(signal);
    }

    /// Stages the emitted signals under their logs' next numbers. Hold the turns until the commit has ended.
    pub(super) async fn number_signals(&mut self) -> Result<Vec<MutexGuard<'a, ()>>> {
        let logs: BTreeSet<_> = self.emitted.iter().map(|signal| log_of(&signal.to.mailbox())).collect();
        let mut turns = Vec::new();
        for log in &logs {
            turns.push(self.engine.log_turns[*log].lock().await);
        }
        let tails = try_join_all(logs.iter().map(|log| self.engine.last_log_entry(*log))).await?;
        let mut tails: BTreeMap<_, _> =
            tails.into_iter().flatten().map(|entry| (entry.log, (entry.number, entry.position))).collect();

        let mut owned = BTreeMap::<_, Vec<_>>::new();
        for mut signal in std::mem::take(&mut self.emitted) {
            let mailbox = signal.to.mailbox();
            let log = log_of(&mailbox);
            let (number, position) = tails.entry(log).or_default();
            (*number, *position) = (*number + 1, self.engine.settings.entropy.ulid_after(position, self.engine.now()));
            signal.position.clone_from(position);
            self.put(&LogEntry {
                log,
                number: *number,
                signal: signal.id.clone(),
                position: position.clone(),
                mailbox,
                sender: signal.from_identity.clone(),
                thread: signal.thread().clone(),
            });
            InboxEntry::of(&signal).iter().for_each(|entry| self.overwrite(entry));
            for task in signal.owning_tasks() {
                owned.entry(task).or_default().push(signal.key());
            }
            self.put(&signal);
        }
        owned.iter().for_each(|(task, signals)| self.trace_all(task, signals));
        Ok(turns)
    }

    /// Opens a signal whether or not the caller may see it.
    pub(super) async fn open_any_signal(&mut self, id: &SignalId) -> Step<Option<OpenSignal>> {
        let Some(mut signal) = self.get::<Signal>(keys::signal(id)).await? else { return Ok(None) };
        let entry = InboxEntry::of(&signal);
        let has_aged = signal.age(self.engine.now());
        Ok(Some(OpenSignal { signal, entry, has_aged }))
    }

    pub async fn open_signal(&mut self, id: &SignalId) -> Step<OpenSignal> {
        let open = self.open_any_signal(id).await?.filter(|open| open.signal.is_visible_to(&self.caller));
        Ok(open.ok_or_else(|| id.not_found())?)
    }

    pub fn save_signal(&mut self, OpenSignal { signal, entry: before, .. }: OpenSignal) -> Signal {
        let after = InboxEntry::of(&signal);
        if after != before {
            // The row of a pulse may belong to a later one by now.
            before.iter().filter(|entry| entry.pulse_of.is_none()).for_each(|entry| self.erase(entry.key()));
            after.iter().for_each(|entry| self.overwrite(entry));
        }
        self.put(&signal);
        signal
    }
}

struct TendSignal<'a>(&'a SignalId);

#[async_trait]
impl Attempt for TendSignal<'_> {
    type Done = ();

    async fn attempt(&self, tx: &mut Tx<'_>) -> Step<()> {
        if let Some(open) = tx.open_any_signal(self.0).await?.filter(|open| open.has_aged) {
            tx.save_signal(open);
        }
        tx.commit().await
    }
}
