//! What a commit did, logged once it has happened. The stack's metrics are filters on these lines.

use crate::domain::{Event, EventKind, RunState};

#[derive(Default, PartialEq)]
pub(super) struct Tally {
    claims: u32,
    endings: u32,
    reclaims: u32,
}

impl Tally {
    pub(super) fn count(&mut self, events: &[Event]) {
        for event in events {
            self.claims += u32::from(event.kind == EventKind::TaskClaimed);
            self.endings += u32::from(event.kind == EventKind::RunTerminated);
            self.reclaims += u32::from(event.run_ending() == Some(RunState::Reclaimed));
        }
    }

    pub(super) fn log(&self) {
        if *self != Self::default() {
            tracing::info!(claims = self.claims, endings = self.endings, reclaims = self.reclaims, "committed");
        }
    }
}
