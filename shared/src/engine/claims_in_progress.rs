//! What the `claim_next` calls of one process tell each other, so that they don't race for the same task.
//!
//! None of it is needed for safety: the commit decides who gets a task.

use std::{collections::HashMap, time::Duration};

use parking_lot::{Mutex, MutexGuard};
use tokio::time::Instant;

use crate::{
    domain::{TaskId, rules::Offer},
    store::Key,
};

/// How long after a lost race the callers here assume that other processes want the same tasks.
const CONTESTED_FOR: Duration = Duration::from_secs(2);
const REMEMBERED_OFFERS: usize = 1024;

/// The tasks that are being claimed, each with the receipt key of the request that is claiming it.
type Reserved = HashMap<TaskId, Option<Key>>;

#[derive(Default)]
pub(crate) struct ClaimsInProgress {
    reserved: Mutex<Reserved>,
    last_lost_race: Mutex<Option<Instant>>,
    /// Where each offer's last search had to look, so that the next can look everywhere at once.
    lanes: Mutex<HashMap<Offer, Vec<String>>>,
}

/// A task that one caller in this process is claiming. Dropping it lets the others try that task.
pub(crate) struct Reservation<'a> {
    claims: &'a ClaimsInProgress,
    pub task: TaskId,
}

impl ClaimsInProgress {
    pub fn is_contested(&self) -> bool {
        self.last_lost_race.lock().is_some_and(|lost| lost.elapsed() < CONTESTED_FOR)
    }

    pub fn reserved(&self) -> MutexGuard<'_, Reserved> {
        self.reserved.lock()
    }

    /// It takes the guard that the task was chosen under, so that no one else can choose it in between.
    pub fn reserve(
        &self,
        mut reserved: MutexGuard<'_, Reserved>,
        task: TaskId,
        request: Option<Key>,
    ) -> Reservation<'_> {
        reserved.insert(task.clone(), request);
        Reservation { claims: self, task }
    }

    pub fn remembered_lanes(&self, offer: &Offer) -> Vec<String> {
        self.lanes.lock().get(offer).cloned().unwrap_or_default()
    }

    pub fn remember_lanes(&self, offer: &Offer, starts: Vec<String>) {
        let mut lanes = self.lanes.lock();
        if lanes.len() >= REMEMBERED_OFFERS {
            lanes.clear();
        }
        lanes.insert(offer.clone(), starts);
    }
}

impl Reservation<'_> {
    pub(super) fn note_lost_race(self) {
        *self.claims.last_lost_race.lock() = Some(Instant::now());
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.claims.reserved.lock().remove(&self.task);
    }
}
