//! Durable jobs: work too big for one transaction, done in steps that each commit their own progress.
//!
//! The request that starts a job works it off before replying, and so does its replay. The reaper
//! finishes what a crash left. Any number may work on one job at once: its row lets one step through.

use std::ops::Bound;

use async_trait::async_trait;
use tokio::time::Instant;

use super::{Attempt, Engine, Halt, Step, Tx, retry::PATIENCE};
use crate::{
    domain::{Code, JobId, Name, Result, Signal, Task, TaskId, Time, json_bytes, limits, rules::Change},
    store::{Chunk, ChunkWork, Job, Link, PendingLinks, Remaining, keys},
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

/// No request lasts nearly this long, so a plan that has not been accepted by then never will be.
const UNACCEPTED_AFTER_SECONDS: u32 = 5 * 60;

impl Job {
    pub(super) fn new(id: JobId, ring: &Name, remaining: Remaining, now: Time) -> Self {
        Self {
            id,
            ring: ring.clone(),
            started_at: now,
            not_before: None,
            remaining: Some(remaining),
            unblocked: Vec::new(),
            subject: None,
            has_links: false,
        }
    }
}

impl Tx<'_> {
    /// Names a job as this commit's. It starts once it is put.
    pub(super) fn draft_job(&mut self, ring: &Name, remaining: Remaining, subject: Option<Task>) -> Job {
        let id = self.job.insert(JobId::new(self.engine.unique())).clone();
        Job { subject, ..Job::new(id, ring, remaining, self.engine.now()) }
    }

    /// Stages the chunks, and returns the job that has to be accepted for them to count.
    pub(super) fn stage_chunks(&mut self, ring: &Name, chunks: Vec<ChunkWork>, subject: Option<Task>) -> Job {
        let mut job = self.draft_job(ring, Remaining::Chunks { next: 0, count: chunks.len() as u32, skip: 0 }, subject);
        job.has_links = chunks.iter().any(|work| matches!(work, ChunkWork::Link(_)));
        for (number, work) in (0..).zip(chunks) {
            self.overwrite(&Chunk { job: job.id.clone(), number, work });
        }
        job
    }

    /// Commits the chunks, and all else that is staged, ahead of the request's own commit. Returns the job that
    /// that commit has to accept. If it never does, the reaper removes them.
    pub async fn commit_chunks_ahead(&mut self, ring: &Name, chunks: Vec<ChunkWork>) -> Step<Job> {
        let job = self.stage_chunks(ring, chunks, None);
        self.discard_chunks_unless_accepted(job.id.clone(), ring);
        self.commit_ahead().await?;
        Ok(job)
    }

    pub(super) fn discard_chunks_unless_accepted(&mut self, job: JobId, ring: &Name) {
        self.schedule(job, ring, Remaining::Unaccepted, UNACCEPTED_AFTER_SECONDS);
    }

    pub fn accept(&mut self, job: &Job) {
        self.overwrite(job);
        if job.has_links {
            self.overwrite(&PendingLinks { ring: job.ring.clone(), job: job.id.clone() });
        }
    }

    /// Leaves work for the reaper. It takes the place of any job that has this id.
    pub(super) fn schedule(&mut self, id: JobId, ring: &Name, work: Remaining, delay_seconds: u32) {
        let now = self.engine.now();
        self.overwrite(&Job { not_before: Some(now.plus_seconds(delay_seconds)), ..Job::new(id, ring, work, now) });
    }

    /// Does one step of `work`, and returns what is then left.
    async fn advance(&mut self, job: &mut Job, work: Remaining, width: usize) -> Step<Option<Remaining>> {
        match work {
            Remaining::Dependents { blocker, after } => self.tell_dependents(job, blocker, after, width).await,
            Remaining::Waiters { gate, after } => self.tell_waiters(job, gate, after, width).await,
            Remaining::Watchers { mut tasks, pulls } => {
                if let Some(task) = tasks.pop() {
                    self.sync_task(job, &task, &pulls).await?;
                }
                Ok((!tasks.is_empty()).then_some(Remaining::Watchers { tasks, pulls }))
            }
            Remaining::Chunks { next, count, skip } => Ok(match self.work_on_chunk(job, next, skip, width).await? {
                Some(skip) => Some(Remaining::Chunks { next, count, skip }),
                None => (next + 1 < count).then_some(Remaining::Chunks { next: next + 1, count, skip: 0 }),
            }),
            Remaining::Unaccepted => self.discard_chunk(&job.id).await,
            Remaining::Remains(remains) => Ok(self.clear_remains(remains, width).await?.map(Remaining::Remains)),
            Remaining::DroppedText { task, digest } => self.drop_text_if_unused(&task, &digest).await.map(|()| None),
            Remaining::FinishedWatchers { pull } => self.drop_finished_watchers(job, pull).await,
            Remaining::News(news) => self.take_in(&news).await,
        }
    }

    async fn tell_dependents(
        &mut self,
        job: &mut Job,
        blocker: TaskId,
        after: Option<TaskId>,
        width: usize,
    ) -> Step<Option<Remaining>> {
        let dependents = self.get::<Task>(keys::task(&blocker)).await?.map(|task| task.dependents).unwrap_or_default();
        let left = dependents.range((after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded));
        let link = |dependent| Link { dependent, blocker: blocker.clone() };
        let links: Vec<_> = left.take(width + 1).cloned().map(link).collect();
        let made = self.make_links(job, &links, width).await?;
        Ok((made < links.len())
            .then(|| Remaining::Dependents { after: Some(links[made - 1].dependent.clone()), blocker }))
    }

    /// Returns how many of the chunk's entries are then done, or None if that is all of them.
    async fn work_on_chunk(&mut self, job: &mut Job, number: u32, skip: usize, width: usize) -> Step<Option<usize>> {
        let key = keys::chunk(&job.id, number);
        // Missing only if another worker has just finished it, and then the job's row has moved on too.
        let done_so_far = match self.get::<Chunk>(key.clone()).await?.ok_or(Halt::Raced)?.work {
            ChunkWork::Insert(tasks) => {
                for task in tasks {
                    let creator = task.created_by.clone();
                    let mut draft = Change::open(task, creator, self.engine.now());
                    self.catch_up_with_gates(&mut draft).await?;
                    draft.announce_creation();
                    self.save(draft);
                }
                None
            }
            ChunkWork::Watch(tasks) => {
                self.sync_task(job, &tasks[skip], &[]).await?;
                Some(skip + 1).filter(|done| *done < tasks.len())
            }
            ChunkWork::Emit(signals) => {
                self.emitted.extend(signals);
                None
            }
            ChunkWork::Link(links) => {
                Some(skip + self.make_links(job, &links[skip..], width).await?).filter(|done| *done < links.len())
            }
        };
        if done_so_far.is_none() {
            self.delete(key);
        }
        Ok(done_so_far)
    }
}

struct JobStep<'a> {
    id: &'a JobId,
    width: usize,
}

#[async_trait]
impl Attempt for JobStep<'_> {
    /// None if the job is gone, or is not due.
    type Done = Option<Job>;

    async fn attempt(&self, tx: &mut Tx<'_>) -> Step<Option<Job>> {
        let stored = tx.get::<Job>(keys::job(self.id)).await?;
        let now = tx.engine.now();
        let Some(mut job) = stored.filter(|job| job.not_before.is_none_or(|time| time <= now)) else {
            // A receipt can show before the job that was committed with it.
            let settled = tx.engine.store.settled(&[keys::job(self.id)]).await?.pop();
            return if settled.as_ref() == tx.loaded(&keys::job(self.id)) { Ok(None) } else { Err(Halt::Raced) };
        };
        let Some(work) = job.remaining.take() else { return Ok(Some(job)) };
        job.remaining = tx.advance(&mut job, work, self.width).await?;
        if job.remaining.is_none() && job.has_links {
            tx.erase(keys::pending_links(&job.ring, &job.id));
        }
        if job.remaining.is_none() && job.not_before.is_some() {
            tx.delete(keys::job(self.id));
        } else {
            tx.put(&job);
        }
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
