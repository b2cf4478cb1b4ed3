//! Keeping a task inside its row. `limits` adds up the parts, and asserts that they fit.
//!
//! Format 1 had no limit on these parts, so a task from then can be larger. It may shrink, but not grow.

use super::Change;
use crate::domain::{
    Checkout, CheckoutState, Result, Task, ensure_at_most, json_bytes,
    limits::{CHECKOUT_BYTES_PER_TASK, EXTERNAL_BYTES_PER_TASK, ROW_BYTES, ROW_KEY_BYTES, RUN_FIELD_BYTES},
};

/// Past this, a task has no room left for a run.
const FULL_BYTES: usize = ROW_BYTES - ROW_KEY_BYTES - RUN_FIELD_BYTES;

impl Task {
    pub(super) fn external_bytes(&self) -> usize {
        self.dependencies.iter().filter_map(|edge| edge.on.external()).map(json_bytes).sum()
    }

    pub(super) fn checkout_bytes(&self) -> usize {
        self.checkouts.iter().map(json_bytes).sum()
    }

    pub(super) fn require_room_for_externals(&self, bytes_before: usize) -> Result<()> {
        ensure_within(self.external_bytes(), bytes_before, EXTERNAL_BYTES_PER_TASK, "bytes of external edges a task")
    }

    pub(super) fn require_room_for_checkouts(&self, bytes_before: usize) -> Result<()> {
        ensure_within(self.checkout_bytes(), bytes_before, CHECKOUT_BYTES_PER_TASK, "bytes of live checkouts a task")
    }

    pub fn is_too_large_to_run(&self) -> bool {
        self.external_bytes() > EXTERNAL_BYTES_PER_TASK && json_bytes(self) - self.checkout_bytes() > FULL_BYTES
    }
}

fn ensure_within(bytes: usize, bytes_before: usize, limit: usize, what: &str) -> Result<()> {
    if bytes <= bytes_before { Ok(()) } else { ensure_at_most(bytes, limit, what) }
}

impl Change {
    /// Orphans the checkouts of a task that is too full to go on. Each has a row of its own too, so nothing is lost.
    pub fn make_room(&mut self) {
        let task = &self.task;
        let is_past_a_limit = !task.checkouts.is_empty()
            && (task.checkout_bytes() > CHECKOUT_BYTES_PER_TASK || task.external_bytes() > EXTERNAL_BYTES_PER_TASK);
        if is_past_a_limit && json_bytes(task) > FULL_BYTES {
            self.move_checkouts(|_: &Checkout| CheckoutState::Orphaned);
        }
    }
}
