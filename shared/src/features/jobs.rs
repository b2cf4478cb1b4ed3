//! Starting a job: work that is too big for one transaction, or that is for later. `job_steps` carries it out.

use crate::{
    domain::{JobId, Name, Signal, Task, Time, json_bytes, limits},
    engine::{Tx, TxResult},
    store::{Chunk, ChunkWork, Job, JobWork, Link, PendingLinks},
};

const LINKS_PER_CHUNK: usize = 250;
/// A new task takes two actions, its row and its event. The job, the chunk and each approval request take one.
const INSERTS_PER_CHUNK: usize = (limits::COMMIT_ACTIONS - 2 - limits::APPROVALS_PER_CHANGE) / 2;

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
    pub(super) fn new(id: JobId, ring: &Name, remaining: JobWork, now: Time) -> Self {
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

/// Names a job as this commit's. It starts once it is put.
pub(crate) fn draft(tx: &mut Tx<'_>, ring: &Name, remaining: JobWork, subject: Option<Task>) -> Job {
    let id = tx.job.insert(JobId::new(tx.engine.unique())).clone();
    Job { subject, ..Job::new(id, ring, remaining, tx.engine.now()) }
}

/// Stages the chunks, and returns the job that has to be accepted for them to count.
pub(crate) fn stage_chunks(tx: &mut Tx<'_>, ring: &Name, chunks: Vec<ChunkWork>, subject: Option<Task>) -> Job {
    let mut job = draft(tx, ring, JobWork::Chunks { next: 0, count: chunks.len() as u32, skip: 0 }, subject);
    job.has_links = chunks.iter().any(|work| matches!(work, ChunkWork::Link(_)));
    for (number, work) in (0..).zip(chunks) {
        tx.put_unchecked(&Chunk { job: job.id.clone(), number, work });
    }
    job
}

/// Commits the chunks, and all else that is staged, ahead of the request's own commit. Returns the job that
/// that commit has to accept. If it never does, the reaper removes them.
pub async fn commit_chunks_ahead(tx: &mut Tx<'_>, ring: &Name, chunks: Vec<ChunkWork>) -> TxResult<Job> {
    let job = stage_chunks(tx, ring, chunks, None);
    discard_chunks_unless_accepted(tx, job.id.clone(), ring);
    tx.commit_ahead().await?;
    Ok(job)
}

pub(crate) fn discard_chunks_unless_accepted(tx: &mut Tx<'_>, job: JobId, ring: &Name) {
    schedule(tx, job, ring, JobWork::Unaccepted, UNACCEPTED_AFTER_SECONDS);
}

pub fn accept(tx: &mut Tx<'_>, job: &Job) {
    tx.put_unchecked(job);
    if job.has_links {
        tx.put_unchecked(&PendingLinks { ring: job.ring.clone(), job: job.id.clone() });
    }
}

/// Leaves work for the reaper. It takes the place of any job that has this id.
pub(crate) fn schedule(tx: &mut Tx<'_>, id: JobId, ring: &Name, work: JobWork, delay_seconds: u32) {
    let now = tx.engine.now();
    tx.put_unchecked(&Job { not_before: Some(now.plus_seconds(delay_seconds)), ..Job::new(id, ring, work, now) });
}
