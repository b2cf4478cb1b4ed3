//! Working a job off, in steps that each commit their own progress.
//!
//! The request that starts a job works it off before replying, and so does its replay. The reaper
//! finishes what a crash left. Any number may work on one job at once, because each step asserts the job's row.

use std::ops::Bound;

use async_trait::async_trait;
use tokio::time::Instant;

use crate::{
    domain::{Code, JobId, PullName, Result, Task, TaskId, limits, rules::Change},
    engine::{Engine, PATIENCE, Tx, TxError, TxResult, UnitOfWork},
    features::{approvals, deletion, links, pull_requests, tasks, tidying},
    store::{Chunk, ChunkWork, Job, JobWork, Link, keys},
};

/// Does one step of `work`, and returns what is then left.
async fn advance(tx: &mut Tx<'_>, job: &mut Job, work: JobWork, width: usize) -> TxResult<Option<JobWork>> {
    match work {
        JobWork::Dependents { blocker, after } => tell_dependents(tx, job, blocker, after, width).await,
        JobWork::Waiters { request, after } => approvals::tell_waiters(tx, job, request, after, width).await,
        JobWork::Watchers { tasks, pulls } => tell_watchers(tx, job, tasks, pulls).await,
        JobWork::Chunks { next, count, skip } => work_on_chunks(tx, job, next, count, skip, width).await,
        JobWork::Unaccepted => tidying::discard_chunk(tx, &job.id).await,
        JobWork::DeletedTask(remains) => {
            Ok(deletion::clear_deleted_task(tx, remains, width).await?.map(JobWork::DeletedTask))
        }
        JobWork::DroppedText { task, digest } => tidying::drop_text_if_unused(tx, &task, &digest).await.map(|()| None),
        JobWork::FinishedWatchers { pull } => tidying::drop_finished_watchers(tx, job, pull).await,
        JobWork::News(news) => pull_requests::merge_event(tx, &news).await,
    }
}

/// Brings one task in step with GitHub.
async fn tell_watchers(
    tx: &mut Tx<'_>,
    job: &mut Job,
    mut tasks: Vec<TaskId>,
    pulls: Vec<PullName>,
) -> TxResult<Option<JobWork>> {
    if let Some(task) = tasks.pop() {
        pull_requests::sync_task(tx, job, &task, &pulls).await?;
    }
    Ok((!tasks.is_empty()).then_some(JobWork::Watchers { tasks, pulls }))
}

/// Works on chunk number `next`, and moves on to the one after it once that is finished.
async fn work_on_chunks(
    tx: &mut Tx<'_>,
    job: &mut Job,
    next: u32,
    count: u32,
    skip: usize,
    width: usize,
) -> TxResult<Option<JobWork>> {
    Ok(match work_on_chunk(tx, job, next, skip, width).await? {
        Some(skip) => Some(JobWork::Chunks { next, count, skip }),
        None => (next + 1 < count).then_some(JobWork::Chunks { next: next + 1, count, skip: 0 }),
    })
}

/// Writes new tasks of a plan.
async fn insert_tasks(tx: &mut Tx<'_>, drafts: Vec<Task>) -> TxResult<()> {
    for task in drafts {
        let creator = task.created_by.clone();
        let mut draft = Change::open(task, creator, tx.engine.now());
        approvals::catch_up(tx, &mut draft).await?;
        draft.announce_creation();
        tasks::save(tx, draft);
    }
    Ok(())
}

/// Updates up to `width` dependents of a blocker that has ended.
async fn tell_dependents(
    tx: &mut Tx<'_>,
    job: &mut Job,
    blocker: TaskId,
    after: Option<TaskId>,
    width: usize,
) -> TxResult<Option<JobWork>> {
    let dependents = tx.get::<Task>(keys::task(&blocker)).await?.map(|task| task.dependents).unwrap_or_default();
    let left = dependents.range((after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded));
    let link = |dependent| Link { dependent, blocker: blocker.clone() };
    let links: Vec<_> = left.take(width + 1).cloned().map(link).collect();
    let made = links::make_links(tx, job, &links, width).await?;
    Ok((made < links.len()).then(|| JobWork::Dependents { after: Some(links[made - 1].dependent.clone()), blocker }))
}

/// Returns how many of the chunk's entries are then done, or None if that is all of them.
async fn work_on_chunk(
    tx: &mut Tx<'_>,
    job: &mut Job,
    number: u32,
    skip: usize,
    width: usize,
) -> TxResult<Option<usize>> {
    let key = keys::chunk(&job.id, number);
    // Missing only if another worker has just finished it, and then the job's row has moved on too.
    let done_so_far = match tx.get::<Chunk>(key.clone()).await?.ok_or(TxError::LostRace)?.work {
        ChunkWork::Insert(tasks) => {
            insert_tasks(tx, tasks).await?;
            None
        }
        ChunkWork::Watch(tasks) => {
            pull_requests::sync_task(tx, job, &tasks[skip], &[]).await?;
            Some(skip + 1).filter(|done| *done < tasks.len())
        }
        ChunkWork::Emit(signals) => {
            tx.emitted.extend(signals);
            None
        }
        ChunkWork::Link(links) => {
            Some(skip + links::make_links(tx, job, &links[skip..], width).await?).filter(|done| *done < links.len())
        }
    };
    if done_so_far.is_none() {
        tx.delete(key);
    }
    Ok(done_so_far)
}

struct JobStep<'a> {
    id: &'a JobId,
    width: usize,
}

#[async_trait]
impl UnitOfWork for JobStep<'_> {
    /// None if the job is gone, or is not due.
    type Output = Option<Job>;

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<Option<Job>> {
        let stored = tx.get::<Job>(keys::job(self.id)).await?;
        let now = tx.engine.now();
        let Some(mut job) = stored.filter(|job| job.not_before.is_none_or(|time| time <= now)) else {
            // A receipt can show before the job that was committed with it.
            let settled = tx.engine.store.settled(&[keys::job(self.id)]).await?.pop();
            return if settled.as_ref() == tx.loaded(&keys::job(self.id)) { Ok(None) } else { Err(TxError::LostRace) };
        };
        let Some(work) = job.remaining.take() else { return Ok(Some(job)) };
        job.remaining = advance(tx, &mut job, work, self.width).await?;
        if job.remaining.is_none() && job.has_links {
            tx.delete_unchecked(keys::pending_links(&job.ring, &job.id));
        }
        if job.remaining.is_none() && job.not_before.is_some() {
            tx.delete(keys::job(self.id));
        } else {
            tx.put(&job);
        }
        tx.commit().await?;
        // A step that ends a task has dependents to release in turn.
        if let Some(next) = &tx.job {
            finish(tx.engine, next, tx.started).await?;
        }
        Ok(Some(job))
    }
}

/// Works until the job is finished, or it is too long since `started`. None if it expired long ago.
pub async fn finish(engine: &Engine, id: &JobId, started: Instant) -> Result<Option<Job>> {
    let mut width = limits::JOB_STEP_TASKS;
    loop {
        match engine.transact(&JobStep { id, width }).await {
            Ok(Some(Job { remaining: Some(_), .. })) => {}
            // Unusually large tasks: fewer of them fit in a transaction.
            Err(error) if error.code == Code::LimitExceeded && width > 2 => width /= 2,
            finished => return finished,
        }
        if started.elapsed() > PATIENCE {
            let message = "the change is accepted and still being carried out; retry under the same `transition_id`";
            return Err(Code::StoreBusy.because(message));
        }
    }
}
