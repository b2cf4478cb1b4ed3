//! Durable jobs: work too big for one transaction, done in steps that each commit their own progress.
//!
//! The request that starts a job works it off before replying, and so does its replay. The reaper
//! finishes what a crash left. Any number may work on one job at once: its row lets one step through.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Bound,
};

use async_trait::async_trait;
use tokio::time::Instant;

use super::{Attempt, Engine, Halt, Step, Tx, retry::PATIENCE};
use crate::{
    domain::{Code, JobId, Name, Result, Signal, Task, json_bytes, limits, rules::Change},
    store::{Chunk, ChunkWork, Job, Link, Remaining, keys},
};

const LINKS_PER_CHUNK: usize = 250;
/// A new task takes two actions, its row and its event. The job, the chunk and each gate take one.
const INSERTS_PER_CHUNK: usize = (limits::COMMIT_ACTIONS - 2 - limits::GATES_PER_CHANGE) / 2;

impl ChunkWork {
    /// The chunks that write `tasks` in order and then make `links`.
    pub fn for_plan(tasks: Vec<Task>, links: &[Link]) -> Vec<ChunkWork> {
        let watchers: Vec<_> =
            tasks.iter().filter(|task| !task.awaited_pulls().is_empty()).map(|task| task.id.clone()).collect();
        let inserts = batches(tasks, INSERTS_PER_CHUNK).map(ChunkWork::Insert);
        let links = links.chunks(LINKS_PER_CHUNK).map(|links| ChunkWork::Link(links.to_vec()));
        inserts
            .chain(links)
            .chain(watchers.chunks(LINKS_PER_CHUNK).map(|tasks| ChunkWork::Watch(tasks.to_vec())))
            .collect()
    }

    pub fn for_signals(signals: Vec<Signal>) -> impl Iterator<Item = ChunkWork> {
        batches(signals, limits::SIGNALS_PER_BATCH).map(ChunkWork::Emit)
    }
}

/// Each has at most `most` records, and fits a row.
fn batches<R: serde::Serialize>(records: Vec<R>, most: usize) -> impl Iterator<Item = Vec<R>> {
    let mut batches: Vec<(usize, Vec<R>)> = Vec::new();
    for record in records {
        let size = json_bytes(&record);
        match batches.last_mut().filter(|(bytes, batch)| batch.len() < most && bytes + size < limits::ROW_BYTES / 2) {
            Some((bytes, batch)) => {
                *bytes += size;
                batch.push(record);
            }
            None => batches.push((size, vec![record])),
        }
    }
    batches.into_iter().map(|(_, batch)| batch)
}

impl Tx<'_> {
    /// Names a job as this commit's. It starts once it is put.
    pub(super) fn draft_job(&mut self, ring: &Name, remaining: Remaining, subject: Option<Task>) -> Job {
        let id = self.job.insert(JobId::new(self.engine.unique())).clone();
        Job {
            id,
            ring: ring.clone(),
            started_at: self.engine.now(),
            remaining: Some(remaining),
            unblocked: Vec::new(),
            subject,
        }
    }

    /// Stages the chunks, and returns the job that has to be put to accept them.
    pub fn stage_chunks(&mut self, ring: &Name, chunks: Vec<ChunkWork>, subject: Option<Task>) -> Job {
        let job = self.draft_job(ring, Remaining::Chunks { next: 0, count: chunks.len() as u32, skip: 0 }, subject);
        for (number, work) in (0..).zip(chunks) {
            self.overwrite(&Chunk { job: job.id.clone(), number, work });
        }
        job
    }

    /// Makes the first of `links` that fit in `width` tasks, and returns how many that was.
    async fn make_links(&mut self, job: &mut Job, links: &[Link], width: usize) -> Step<usize> {
        let mut ids = BTreeSet::new();
        let mut count = 0;
        while let Some(link) = links.get(count).filter(|_| ids.len() < width) {
            ids.extend([&link.dependent, &link.blocker]);
            count += 1;
        }
        self.load(ids.iter().map(|id| keys::task(id))).await?;
        let mut changes = BTreeMap::new();
        for id in ids {
            changes.extend(self.open_any(id).await?.map(|change| (id, (change.task.clone(), change))));
        }

        for link in &links[..count] {
            let Some((before, mut dependent)) = changes.remove(&link.dependent) else { continue };
            if let Some((_, blocker)) = changes.get_mut(&link.blocker).filter(|_| dependent.waits_on(&link.blocker)) {
                blocker.task.dependents.insert(link.dependent.clone());
                dependent.follow(&blocker.task)?;
            }
            changes.insert(&link.dependent, (before, dependent));
        }

        for (before, change) in changes.into_values() {
            if let Some(subject) = job.subject.as_mut().filter(|subject| subject.id == before.id) {
                subject.clone_from(&change.task);
            }
            if change.was_unblocked() {
                job.unblocked.push(before.id.clone());
            }
            if change.task != before {
                self.save(change);
            }
        }
        Ok(count)
    }
}

struct JobStep<'a> {
    id: &'a JobId,
    width: usize,
}

#[async_trait]
impl Attempt for JobStep<'_> {
    type Done = Option<Job>;

    async fn attempt(&self, tx: &mut Tx<'_>) -> Step<Option<Job>> {
        let Some(mut job) = tx.get::<Job>(keys::job(self.id)).await? else {
            // It has expired, or its receipt showed before it did.
            let has_expired = tx.engine.store.settled(&[keys::job(self.id)]).await?.is_empty();
            return if has_expired { Ok(None) } else { Err(Halt::Raced) };
        };
        job.remaining = match job.remaining.take() {
            None => return Ok(Some(job)),
            Some(Remaining::Dependents { blocker, after }) => {
                let dependents =
                    tx.get::<Task>(keys::task(&blocker)).await?.map(|task| task.dependents).unwrap_or_default();
                let left = dependents.range((after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded));
                let link = |dependent| Link { dependent, blocker: blocker.clone() };
                let links: Vec<_> = left.take(self.width + 1).cloned().map(link).collect();
                let made = tx.make_links(&mut job, &links, self.width).await?;
                (made < links.len())
                    .then(|| Remaining::Dependents { after: Some(links[made - 1].dependent.clone()), blocker })
            }
            Some(Remaining::Waiters { gate, after }) => tx.tell_waiters(&mut job, gate, after, self.width).await?,
            Some(Remaining::Watchers { mut tasks, pulls }) => {
                if let Some(task) = tasks.pop() {
                    tx.sync_task(&mut job, &task, &pulls).await?;
                }
                (!tasks.is_empty()).then_some(Remaining::Watchers { tasks, pulls })
            }
            Some(Remaining::Chunks { next, count, skip }) => {
                let key = keys::chunk(self.id, next);
                // Missing only if another worker has just finished it, and then the job's row has moved on too.
                let made_so_far = match tx.get::<Chunk>(key.clone()).await?.ok_or(Halt::Raced)?.work {
                    ChunkWork::Insert(tasks) => {
                        for task in tasks {
                            let creator = task.created_by.clone();
                            let mut draft = Change::open(task, creator, tx.engine.now());
                            tx.catch_up_with_gates(&mut draft).await?;
                            draft.announce_creation();
                            tx.save(draft);
                        }
                        None
                    }
                    ChunkWork::Watch(tasks) => {
                        tx.sync_task(&mut job, &tasks[skip], &[]).await?;
                        Some(skip + 1).filter(|made| *made < tasks.len())
                    }
                    ChunkWork::Emit(signals) => {
                        tx.emitted.extend(signals);
                        None
                    }
                    ChunkWork::Link(links) => Some(skip + tx.make_links(&mut job, &links[skip..], self.width).await?)
                        .filter(|made| *made < links.len()),
                };
                match made_so_far {
                    Some(skip) => Some(Remaining::Chunks { next, count, skip }),
                    None => {
                        tx.delete(key);
                        (next + 1 < count).then_some(Remaining::Chunks { next: next + 1, count, skip: 0 })
                    }
                }
            }
        };
        tx.put(&job);
        tx.commit().await?;
        // A step that ends a task has dependents to release in turn.
        if let Some(next) = &tx.job {
            tx.engine.finish_job(next, tx.started).await?;
        }
        Ok(Some(job))
    }
}

impl Engine {
    /// Works until the job is finished, or it is too long since `started`. None if it expired long ago.
    pub async fn finish_job(&self, id: &JobId, started: Instant) -> Result<Option<Job>> {
        let mut width = limits::JOB_STEP_TASKS;
        loop {
            match self.transact(&JobStep { id, width }).await {
                Ok(Some(Job { remaining: Some(_), .. })) => {}
                // Unusually large tasks: fewer of them fit in a transaction.
                Err(error) if error.code == Code::LimitExceeded && width > 2 => width /= 2,
                finished => return finished,
            }
            if started.elapsed() > PATIENCE {
                let message =
                    "the change is accepted and still being carried out; retry under the same `transition_id`";
                return Err(Code::StoreBusy.because(message));
            }
        }
    }
}
