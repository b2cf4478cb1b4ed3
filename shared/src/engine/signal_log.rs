//! Numbering new signals as part of a commit, so that each log has no gaps.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::try_join_all;
use tokio::sync::{Mutex, MutexGuard};

use super::{Engine, Tx};
use crate::{
    domain::{Result, Signal},
    store::{
        Record,
        mail::{InboxEntry, LOGS, LogEntry, log_of},
        ranges,
    },
};

/// Writers in one process take turns at a log, since all but one of them would lose the race for its next number.
pub(super) type LogTurns = [Mutex<()>; LOGS];

impl Engine {
    pub async fn last_log_entry(&self, log: usize) -> Result<Option<LogEntry>> {
        Ok(self.store.query(&ranges::log(log).reversed_if(true).first(1)).await?.pop())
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
            *number += 1;
            *position = self.engine.settings.entropy.ulid_after(position, self.engine.now());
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
            if let Some(entry) = &InboxEntry::of(&signal) {
                self.put_unchecked(entry);
            }
            for task in signal.owning_tasks() {
                owned.entry(task).or_default().push(signal.key());
            }
            self.put(&signal);
        }
        for (task, signals) in &owned {
            self.trace_all(task, signals);
        }
        Ok(turns)
    }
}
