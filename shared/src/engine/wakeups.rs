//! Waking a waiting worker when this instance makes a task claimable.
//!
//! A task wakes one worker that can take it, not all of them. Wake-ups are only a shortcut:
//! waiters also poll, which is how they hear of what other instances commit.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicBool, AtomicU64, Ordering},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot, watch};

use super::Engine;
use crate::store::{Key, WorkerLanes, keys};

/// The partition of the work index, the lanes within it, and where to send word.
type Listening = (String, WorkerLanes, oneshot::Sender<Key>);

#[derive(Default)]
pub(crate) struct Wakeups {
    /// Longest waiting first.
    waiting: Mutex<BTreeMap<u64, Listening>>,
    tickets: AtomicU64,
    closing: AtomicBool,
    crowded: AtomicBool,
    pub(crate) signals: watch::Sender<()>,
    outbox: Mutex<Option<mpsc::Sender<Key>>>,
}

impl Wakeups {
    /// `places` are entries that have just been committed to the work index.
    pub(crate) fn announce(&self, places: Vec<Key>) {
        let mut waiting = self.waiting.lock();
        for place in places {
            let mut suited = waiting
                .extract_if(.., |_, (range, lanes, _)| *range == place.partition && lanes.rank(&place.sort).is_some());
            if let Some((_, (_, _, wake))) = suited.next() {
                // A waiter leaves the list before it drops its end, so this arrives.
                let _ = wake.send(place.clone());
            }
        }
    }

    pub(crate) fn announce_outbox(&self, rows: Vec<Key>) {
        if rows.iter().any(keys::is_in_signal_log) {
            self.signals.send_replace(());
        }
        if let Some(relay) = &*self.outbox.lock() {
            // What doesn't fit is left to the sweep.
            for row in rows {
                let _ = relay.try_send(row);
            }
        }
    }

    /// Call this before looking for work, so that nothing committed during the look is missed.
    pub(crate) fn listen(&self, partition: String, lanes: WorkerLanes) -> Waiter<'_> {
        let (wake, woken) = oneshot::channel();
        let ticket = self.tickets.fetch_add(1, Ordering::Relaxed);
        self.waiting.lock().insert(ticket, (partition, lanes, wake));
        Waiter { wakeups: self, ticket, woken }
    }

    pub(crate) fn is_closing(&self) -> bool {
        self.closing.load(Ordering::Relaxed)
    }
}

pub(crate) struct Waiter<'a> {
    wakeups: &'a Wakeups,
    ticket: u64,
    woken: oneshot::Receiver<Key>,
}

impl Waiter<'_> {
    pub(crate) async fn wait(mut self, at_most: Duration) {
        let _ = tokio::time::timeout(at_most, &mut self.woken).await;
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        self.wakeups.waiting.lock().remove(&self.ticket);
        // It found other work, or its caller went away, so the wake-up goes to the next in line.
        if let Ok(place) = self.woken.try_recv() {
            self.wakeups.announce(vec![place]);
        }
    }
}

impl Engine {
    /// The outbox rows that this instance commits from now on: a single process's stand-in for the table's stream.
    pub fn watch_outbox(&self) -> mpsc::Receiver<Key> {
        let (sender, receiver) = mpsc::channel(1 << 16);
        *self.wakeups.outbox.lock() = Some(sender);
        receiver
    }

    /// Makes every waiting call return empty-handed, now and from now on.
    pub fn stop_waiting(&self) {
        self.wakeups.closing.store(true, Ordering::Relaxed);
        self.wakeups.waiting.lock().clear();
        self.wakeups.signals.send_replace(());
    }

    /// While the server is short of connections, waiting calls take turns with them.
    pub fn set_crowded(&self, is_crowded: bool) {
        self.wakeups.crowded.store(is_crowded, Ordering::Relaxed);
    }

    /// How long a call that asks to wait for `seconds` may.
    pub fn allowed_wait(&self, seconds: Option<u32>) -> Duration {
        let most = if self.wakeups.crowded.load(Ordering::Relaxed) { 1 } else { u32::MAX };
        Duration::from_secs(seconds.unwrap_or(0).min(most).into())
    }

    pub fn is_closing(&self) -> bool {
        self.wakeups.is_closing()
    }
}
