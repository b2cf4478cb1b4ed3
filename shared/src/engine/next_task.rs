//! Finding the task that `claim_next` should take, and waiting for one.
//!
//! The indexes only suggest; each suggestion is checked against its row. Callers in one process
//! avoid each other through reservations, and callers in different ones by spreading out after a lost race.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use futures_util::future::{try_join_all, try_join3};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{Engine, Halt, Step, Tx};
use crate::{
    domain::{
        Result, Ring, TaskId,
        rules::{Change, Offer},
    },
    store::{Hint, Index, Key, Range, Reach, keys, ranges},
};

/// Entries read from the head of a lane, and how many when other instances are racing for them.
const HEAD: usize = 4;
const CONTESTED_HEAD: usize = 256;
const CONTESTED_FOR: Duration = Duration::from_secs(2);
/// Entries read at once from a time-ordered range. The reaper keeps the due part of those short.
const DUE_PAGE: usize = 500;
const REMEMBERED_OFFERS: usize = 1024;
const REMEMBERED_LANES: usize = 32;
const FIRST_POLL: Duration = Duration::from_millis(100);
const LONGEST_POLL: Duration = Duration::from_millis(800);

#[derive(Default)]
pub(super) struct Claiming {
    /// Each with the receipt key of the request that is claiming it.
    reserved: Mutex<HashMap<TaskId, Option<Key>>>,
    last_lost_race: Mutex<Option<Instant>>,
    /// Where each offer's last walk had to look, so that the next can look everywhere at once.
    lanes: Mutex<HashMap<Offer, Vec<String>>>,
}

/// A task that one caller in this process is claiming.
pub(super) struct Reservation<'a>(&'a Claiming, TaskId);

impl Reservation<'_> {
    pub(super) fn lost(self) {
        *self.0.last_lost_race.lock() = Some(Instant::now());
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.0.reserved.lock().remove(&self.1);
    }
}

pub enum Found {
    Task(Box<Change>),
    /// The wait goes on: check the caller again, and look again.
    NothingYet,
    Nothing,
}

/// One look for work.
pub struct Search {
    offer: Offer,
    reach: Reach,
    /// Suggestions that their rows contradicted.
    stale: HashSet<Hint>,
}

struct Candidate {
    rank: String,
    hint: Hint,
}

impl Search {
    pub fn new(offer: Offer) -> Self {
        Self { reach: Reach::of(&offer), offer, stale: HashSet::new() }
    }

    /// Opens the best task that the offer may claim. Failing that, waits for one poll if `until` allows.
    pub async fn look(mut self, tx: &mut Tx<'_>, ring: &Ring, until: Instant) -> Step<Found> {
        let wakeups = &tx.engine.wakeups;
        let may_wait = Instant::now() < until && !wakeups.is_closing();
        let waiter = may_wait.then(|| wakeups.listen(ranges::claimable(&ring.name).partition, self.reach.clone()));
        if !ring.paused
            && let Some(change) = self.take(tx, ring).await?
        {
            return Ok(Found::Task(Box::new(change)));
        }
        tx.look_for_receipt(waiter.is_none()).await?;
        let Some(waiter) = waiter else { return Ok(Found::Nothing) };
        let pause = tx.started.elapsed().clamp(FIRST_POLL, LONGEST_POLL);
        let jittered = pause.mul_f64(1.0 - tx.engine.settings.entropy.fraction() / 4.0);
        waiter.wait(jittered.min(until - Instant::now())).await;
        Ok(Found::NothingYet)
    }

    async fn take<'a>(&mut self, tx: &mut Tx<'a>, ring: &Ring) -> Step<Option<Change>> {
        let mut stale_in_a_row = 0;
        let mut candidates = self.candidates(tx.engine).await?;
        while let Some(best) = candidates.first().map(|best| best.rank.clone()) {
            // Others in this process may be claiming all that there is, and may yet fail.
            let (reservation, hint) = tx.engine.reserve_one(&mut candidates, tx.receipt_key).ok_or(Halt::Raced)?;
            let change = tx.open_if_readable(&reservation.1).await?;
            let lapsed = tx.lapsed.pop();
            if let Some(change) = change.filter(|change| self.may_take(change, ring)) {
                tx.reservation = Some(reservation);
                return Ok(Some(change));
            }
            tx.forget(&hint.key);
            if let Some(task) = lapsed {
                tx.engine.tend(&task).await?;
            }
            self.stale.insert(hint);
            stale_in_a_row += 1;
            // What is left may no longer hold the head of the best lane.
            let same_priority = candidates.first().is_some_and(|next| Reach::have_same_priority(&next.rank, &best));
            if !same_priority || stale_in_a_row % HEAD == 0 {
                candidates = self.candidates(tx.engine).await?;
            }
        }
        Ok(None)
    }

    fn may_take(&self, Change { task, now, .. }: &Change, ring: &Ring) -> bool {
        self.offer.suits(task)
            && task.offered_from().is_none_or(|time| time <= *now)
            && task.obstacles(ring, &self.offer.claimant, *now).is_empty()
    }

    /// Best first.
    async fn candidates(&self, engine: &Engine) -> Result<Vec<Candidate>> {
        let (ring, now) = (&self.offer.ring, engine.now());
        let (expired, undelayed) = (ranges::leased(ring).due_by(now), ranges::delayed(ring).due_by(now));
        let (mut found, expired, undelayed) =
            try_join3(self.lane_heads(engine), self.due(engine, expired), self.due(engine, undelayed)).await?;
        found.extend(expired.into_iter().chain(undelayed));
        found.sort_unstable_by(|a, b| a.rank.cmp(&b.rank));
        Ok(found)
    }

    fn candidate(&self, hint: &Hint, position: &str) -> Option<Candidate> {
        let rank = self.reach.rank(position).filter(|_| !self.stale.contains(hint))?;
        Some(Candidate { rank: rank.to_owned(), hint: hint.clone() })
    }

    async fn due(&self, engine: &Engine, range: Range) -> Result<Vec<Candidate>> {
        let mut range = range.first(DUE_PAGE);
        loop {
            let page = engine.store.seek(Index::Work, &range).await?;
            let found: Vec<_> =
                page.iter().filter_map(|hint| self.candidate(hint, ranges::untimed(&hint.sort))).collect();
            match page.last() {
                Some(last) if found.is_empty() && page.len() == DUE_PAGE => range = range.after(&last.sort),
                _ => return Ok(found),
            }
        }
    }

    async fn lane_heads(&self, engine: &Engine) -> Result<Vec<Candidate>> {
        let claiming = &engine.claiming;
        let head = if claiming.is_contested() { CONTESTED_HEAD } else { HEAD };
        let limit = head + self.stale.len() + claiming.reserved.lock().len();
        let read = async |from: &String| {
            let range = Range { from: from.clone(), ..ranges::claimable(&self.offer.ring) };
            engine.store.seek(Index::Work, &range.first(limit)).await
        };

        let remembered = claiming.lanes.lock().get(&self.offer).cloned().unwrap_or_default();
        let mut pages: HashMap<_, _> =
            remembered.iter().zip(try_join_all(remembered.iter().map(&read)).await?).collect();
        let (mut found, mut looked_at) = (Vec::new(), Vec::new());
        let mut next = Some(Range::FIRST.to_owned());
        while let Some(from) = next {
            let page = match pages.remove(&from) {
                Some(page) => page,
                None => read(&from).await?,
            };
            found.extend(page.iter().filter_map(|hint| self.candidate(hint, &hint.sort)));
            next = page.last().filter(|_| page.len() == limit).and_then(|last| self.reach.next_lane(&last.sort));
            looked_at.push(from);
        }

        looked_at.truncate(REMEMBERED_LANES);
        if looked_at != remembered {
            let mut lanes = claiming.lanes.lock();
            if lanes.len() >= REMEMBERED_OFFERS {
                lanes.clear();
            }
            lanes.insert(self.offer.clone(), looked_at);
        }
        Ok(found)
    }
}

impl Claiming {
    fn is_contested(&self) -> bool {
        self.last_lost_race.lock().is_some_and(|lost| lost.elapsed() < CONTESTED_FOR)
    }
}

impl Engine {
    /// Reserves the best candidate that nobody here is claiming, or under contention any of its priority.
    fn reserve_one(&self, candidates: &mut Vec<Candidate>, request: Option<&Key>) -> Option<(Reservation<'_>, Hint)> {
        let spread = if self.claiming.is_contested() { self.settings.entropy.fraction() } else { 0.0 };
        let mut reserved = self.claiming.reserved.lock();
        // A copy of this request would otherwise pass over the best task, and might be the one to win.
        if request.is_some() && reserved.values().any(|other| other.as_ref() == request) {
            return None;
        }
        candidates.retain(|candidate| !reserved.contains_key(&keys::task_of(&candidate.hint.key)));
        let best = candidates.first()?;
        let equals = candidates.partition_point(|other| Reach::have_same_priority(&other.rank, &best.rank));
        let Candidate { hint, .. } = candidates.remove((equals as f64 * spread) as usize);
        let id = keys::task_of(&hint.key);
        reserved.insert(id.clone(), request.cloned());
        Some((Reservation(&self.claiming, id), hint))
    }
}
