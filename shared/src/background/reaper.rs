//! Takes back expired leases, offers tasks whose delay is over, ages signals, does the jobs that are due or
//! that a crash left, and upgrades an older store.
//!
//! Commands do these when they come upon them, so a late reaper costs only promptness.
//! One task or ring that fails doesn't stop the rest.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use serde::Serialize;
use tokio::time::Instant;

use crate::{
    domain::{Name, Result, Ring, SignalId},
    engine::Engine,
    features::{export, job_steps, signals, tasks, upgrade},
    store::{Index, IndexEntry, Range, keys, mail::LOGS, ranges},
};

const PAGE: usize = 200;
const TASKS_AT_ONCE: usize = 16;
const RINGS_AT_ONCE: usize = 8;
/// How much of a pass an upgrade of the store may take, so that leases are still reaped promptly.
const UPGRADE_TIME: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Reaped {
    pub reclaimed: usize,
    pub jobs: usize,
    pub failures: usize,
}

#[derive(Clone, Copy)]
enum Chore {
    Task,
    Job,
    Signal,
}

/// One pass over every ring. It starts nothing new once `allowance` is spent.
pub async fn reap(engine: &Engine, allowance: Duration) -> Result<Reaped> {
    if engine.is_paused().await? {
        return Ok(Reaped::default());
    }
    let until = Instant::now() + allowance;
    export::drop_idle(engine);
    let rings: Vec<Ring> = engine.store.query(&ranges::rings()).await?;
    let chores = |ring: &Name| {
        [(ranges::leased(ring), Chore::Task), (ranges::jobs(ring), Chore::Job), (ranges::delayed(ring), Chore::Task)]
    };
    let passes: Vec<_> = rings
        .iter()
        .flat_map(|ring| chores(&ring.name))
        .chain((0..LOGS).map(|log| (ranges::due_signals(log), Chore::Signal)))
        .map(|(range, chore)| work_off(engine, range, chore, until))
        .collect();
    let reaped = stream::iter(passes)
        .buffer_unordered(RINGS_AT_ONCE)
        .fold(Reaped::default(), |sum, part| async move { sum.plus(part) })
        .await;
    engine.store.table().sweep(engine.now()).await?;
    upgrade::continue_until(engine, until.min(Instant::now() + UPGRADE_TIME)).await?;
    if reaped != Reaped::default() {
        tracing::info!(reaped.reclaimed, reaped.jobs, reaped.failures, "reaped");
    }
    Ok(reaped)
}

async fn work_off(engine: &Engine, range: Range, chore: Chore, until: Instant) -> Reaped {
    let mut range = range.due_by(engine.now()).first(PAGE);
    let mut reaped = Reaped::default();
    while Instant::now() < until {
        let Ok(page) = engine.store.seek(Index::Work, &range).await else { return reaped.plus(Reaped::FAILURE) };
        let chores: Vec<_> = page.iter().map(|index_entry| handle(engine, index_entry, chore)).collect();
        reaped = stream::iter(chores)
            .buffer_unordered(TASKS_AT_ONCE)
            .fold(reaped, |sum, part| async move { sum.plus(part) })
            .await;
        match page.last() {
            Some(last) if page.len() == PAGE => range = range.after(&last.sort),
            _ => break,
        }
    }
    reaped
}

async fn handle(engine: &Engine, index_entry: &IndexEntry, chore: Chore) -> Reaped {
    let none = Reaped::default();
    let done = match chore {
        Chore::Task => tasks::store_timeouts(engine, &keys::task_of(&index_entry.key))
            .await
            .map(|lapsed| Reaped { reclaimed: lapsed.into(), ..none }),
        Chore::Signal => {
            signals::store_timeouts(engine, &SignalId::from_text(&index_entry.key.partition)).await.map(|()| none)
        }
        Chore::Job => job_steps::finish(engine, &keys::job_of(&index_entry.key), Instant::now())
            .await
            .map(|_| Reaped { jobs: 1, ..none }),
    };
    done.unwrap_or_else(|error| {
        tracing::warn!(row = index_entry.key.partition, %error, "left for the next pass");
        Reaped::FAILURE
    })
}

impl Reaped {
    const FAILURE: Self = Self { reclaimed: 0, jobs: 0, failures: 1 };

    fn plus(self, other: Self) -> Self {
        Self {
            reclaimed: self.reclaimed + other.reclaimed,
            jobs: self.jobs + other.jobs,
            failures: self.failures + other.failures,
        }
    }
}
