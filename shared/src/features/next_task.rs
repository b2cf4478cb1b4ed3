//! Finding the task that `claim_next` should take, and waiting for one.
//!
//! The indexes only suggest; each suggestion is checked against its row. Callers in one process
//! avoid each other through reservations, and callers in different ones by spreading out after a lost race.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use futures_util::future::{try_join_all, try_join3};
use tokio::time::Instant;

use crate::{
    domain::{
        Result, Ring,
        rules::{Change, ClaimKind, Offer},
    },
    engine::{Engine, Reservation, Tx, TxError, TxResult},
    features::tasks,
    store::{Index, IndexEntry, Key, Range, WorkerLanes, keys, ranges},
};

/// Entries read from the head of a lane, and how many when other instances are racing for them.
const HEAD: usize = 4;
const CONTESTED_HEAD: usize = 256;
/// Entries read at once from a time-ordered range. The reaper keeps the due part of those short.
const DUE_PAGE: usize = 500;
const REMEMBERED_LANES: usize = 32;
const FIRST_POLL: Duration = Duration::from_millis(100);
const LONGEST_POLL: Duration = Duration::from_millis(800);

pub enum Found {
    Task(Box<Change>),
    /// The wait goes on: check the caller again, and look again.
    NothingYet,
    Nothing,
}

/// One look for work.
pub struct Search {
    offer: Offer,
    lanes: WorkerLanes,
    /// Suggestions that their rows contradicted.
    stale: HashSet<IndexEntry>,
}

struct Candidate {
    rank: String,
    index_entry: IndexEntry,
}

impl Search {
    pub fn new(offer: Offer) -> Self {
        Self { lanes: WorkerLanes::of(&offer), offer, stale: HashSet::new() }
    }

    /// Opens the best task that the offer may claim. Failing that, waits for one poll if `until` allows.
    pub async fn look(mut self, tx: &mut Tx<'_>, ring: &Ring, until: Instant) -> TxResult<Found> {
        let wakeups = &tx.engine.wakeups;
        let may_wait = Instant::now() < until && !wakeups.is_closing();
        let waiter = may_wait.then(|| wakeups.listen(ranges::claimable(&ring.name).partition, self.lanes.clone()));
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

    async fn take<'a>(&mut self, tx: &mut Tx<'a>, ring: &Ring) -> TxResult<Option<Change>> {
        let mut stale_in_a_row = 0;
        let mut candidates = self.candidates(tx.engine).await?;
        while let Some(best) = candidates.first().map(|best| best.rank.clone()) {
            // Others in this process may be claiming all that there is, and may yet fail.
            let (reservation, index_entry) =
                reserve_one(tx.engine, &mut candidates, tx.receipt_key).ok_or(TxError::LostRace)?;
            let change = tasks::open_if_readable(tx, &reservation.task).await?;
            let has_lapsed = change.as_ref().is_some_and(|change| change.lapsed);
            if let Some(change) = change.filter(|change| self.may_take(change, ring)) {
                tx.reservation = Some(reservation);
                return Ok(Some(change));
            }
            tx.forget(&index_entry.key);
            if has_lapsed {
                tasks::store_timeouts(tx.engine, &reservation.task).await?;
            }
            self.stale.insert(index_entry);
            stale_in_a_row += 1;
            // What is left may no longer hold the head of the best lane.
            let same_priority =
                candidates.first().is_some_and(|next| WorkerLanes::have_same_priority(&next.rank, &best));
            if !same_priority || stale_in_a_row % HEAD == 0 {
                candidates = self.candidates(tx.engine).await?;
            }
        }
        Ok(None)
    }

    fn may_take(&self, Change { task, now, .. }: &Change, ring: &Ring) -> bool {
        task.obstacles(ring, ClaimKind::ByOffer(&self.offer), *now).is_empty()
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

    fn candidate(&self, index_entry: &IndexEntry, position: &str) -> Option<Candidate> {
        let rank = self.lanes.rank(position).filter(|_| !self.stale.contains(index_entry))?;
        Some(Candidate { rank: rank.to_owned(), index_entry: index_entry.clone() })
    }

    async fn due(&self, engine: &Engine, range: Range) -> Result<Vec<Candidate>> {
        let mut range = range.first(DUE_PAGE);
        loop {
            let page = engine.store.seek(Index::Work, &range).await?;
            let found: Vec<_> = page
                .iter()
                .filter_map(|index_entry| self.candidate(index_entry, ranges::untimed(&index_entry.sort)))
                .collect();
            match page.last() {
                Some(last) if found.is_empty() && page.len() == DUE_PAGE => range = range.after(&last.sort),
                _ => return Ok(found),
            }
        }
    }

    async fn lane_heads(&self, engine: &Engine) -> Result<Vec<Candidate>> {
        let claiming = &engine.claiming;
        let head = if claiming.is_contested() { CONTESTED_HEAD } else { HEAD };
        let limit = head + self.stale.len() + claiming.reserved().len();
        let read = async |from: &String| {
            let range = Range { from: from.clone(), ..ranges::claimable(&self.offer.ring) };
            engine.store.seek(Index::Work, &range.first(limit)).await
        };

        let remembered = claiming.remembered_lanes(&self.offer);
        let mut pages: HashMap<_, _> =
            remembered.iter().zip(try_join_all(remembered.iter().map(&read)).await?).collect();
        let (mut found, mut looked_at) = (Vec::new(), Vec::new());
        let mut next = Some(Range::FIRST.to_owned());
        while let Some(from) = next {
            let page = match pages.remove(&from) {
                Some(page) => page,
                None => read(&from).await?,
            };
            found.extend(page.iter().filter_map(|index_entry| self.candidate(index_entry, &index_entry.sort)));
            next = page.last().filter(|_| page.len() == limit).and_then(|last| self.lanes.next_lane(&last.sort));
            looked_at.push(from);
        }

        looked_at.truncate(REMEMBERED_LANES);
        if looked_at != remembered {
            claiming.remember_lanes(&self.offer, looked_at);
        }
        Ok(found)
    }
}

/// Reserves the best candidate that nobody here is claiming, or under contention any of its priority.
fn reserve_one<'a>(
    engine: &'a Engine,
    candidates: &mut Vec<Candidate>,
    request: Option<&Key>,
) -> Option<(Reservation<'a>, IndexEntry)> {
    let spread = if engine.claiming.is_contested() { engine.settings.entropy.fraction() } else { 0.0 };
    let reserved = engine.claiming.reserved();
    // A copy of this request would otherwise pass over the best task, and might be the one to win.
    if request.is_some() && reserved.values().any(|other| other.as_ref() == request) {
        return None;
    }
    candidates.retain(|candidate| !reserved.contains_key(&keys::task_of(&candidate.index_entry.key)));
    let best = candidates.first()?;
    let equals = candidates.partition_point(|other| WorkerLanes::have_same_priority(&other.rank, &best.rank));
    let Candidate { index_entry, .. } = candidates.remove((equals as f64 * spread) as usize);
    let reservation = engine.claiming.reserve(reserved, keys::task_of(&index_entry.key), request.cloned());
    Some((reservation, index_entry))
}
