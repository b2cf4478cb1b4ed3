//! Recording where a commit copies a task's text to, so that deleting the task can find each copy.

use super::Tx;
use crate::{
    domain::TaskId,
    store::{Key, Trace},
};

/// Enough that a batch of signals fits one commit with its traces, and few enough that a deletion can clear a few
/// traces in one.
const COPIES_PER_TRACE: usize = 5;

impl Tx<'_> {
    pub fn trace(&mut self, task: &TaskId, copy: Key) {
        self.trace_all(task, &[copy]);
    }

    pub(crate) fn trace_all(&mut self, task: &TaskId, copies: &[Key]) {
        for copies in copies.chunks(COPIES_PER_TRACE) {
            self.put_unchecked(&Trace { task: task.clone(), copies: copies.to_vec() });
        }
    }

    /// For a command whose receipt holds the task, and that records no event to name that receipt.
    pub fn trace_receipt(&mut self, task: &TaskId) {
        if let Some(key) = self.receipt_key {
            self.trace(task, key.clone());
        }
    }
}
