//! Removing rows once nothing needs them. Each removal is a job that the reaper does when its time comes.

use crate::{
    domain::{
        Comment, EndedRun, JobId, Name, Pull, PullName, Result, Task, TaskId, Text, digest,
        limits::{GITHUB_SECONDS, RECEIPT_SECONDS},
        to_json,
    },
    engine::{Tx, TxResult},
    features::jobs,
    store::{Chunk, ChunkWork, Job, JobWork, Record, keys, ranges},
};

/// A replay shows a task as it was, so the text stays for as long as a receipt does.
pub(crate) fn drop_text_later(tx: &mut Tx<'_>, task: &Task, text_digest: &str) {
    let work = JobWork::DroppedText { task: task.id.clone(), digest: text_digest.to_owned() };
    jobs::schedule(tx, id_for(&work), &task.ring, work, RECEIPT_SECONDS);
}

pub(crate) async fn drop_text_if_unused(tx: &mut Tx<'_>, task: &TaskId, text_digest: &str) -> TxResult<()> {
    // Every use of a text is committed with its task's row, which this asserts.
    let Some(task) = tx.get::<Task>(keys::task(task)).await? else { return Ok(()) };
    tx.engine.store.settled(&[task.key()]).await?;
    if uses_of_text(tx, &task, text_digest).await? == 0 {
        tx.delete_unchecked(keys::text(&task.id, text_digest));
    }
    Ok(())
}

/// Equal texts of one task share a row.
pub(crate) async fn uses_of_text(tx: &Tx<'_>, task: &Task, text_digest: &str) -> Result<usize> {
    let runs: Vec<EndedRun> = tx.engine.store.query(&ranges::task_runs(&task.id)).await?;
    let comments: Vec<Comment> = tx.engine.store.query(&ranges::task_comments(&task.id)).await?;
    let of_runs = runs.iter().flat_map(|ended| ended.run.texts());
    let texts = task.replaceable_texts().chain(of_runs).chain(comments.iter().map(|comment| &comment.text));
    Ok(texts.filter(|text| text.digest() == Some(text_digest)).count())
}

/// Removes one chunk of a plan that was never accepted, and the texts of its tasks.
pub(crate) async fn discard_chunk(tx: &mut Tx<'_>, job: &JobId) -> TxResult<Option<JobWork>> {
    let Some(chunk) = tx.engine.store.query::<Chunk>(&ranges::job_chunks(job).first(1)).await?.pop() else {
        return Ok(None);
    };
    if let ChunkWork::Insert(drafts) = &chunk.work {
        // A legacy import keeps its ids, so a later try may have made these tasks after all.
        let made = tx.engine.store.rows(drafts.iter().map(Record::key).collect()).await?;
        for draft in drafts.iter().filter(|draft| !made.contains_key(&draft.key())) {
            for text_digest in draft.replaceable_texts().filter_map(Text::digest) {
                tx.delete_unchecked(keys::text(&draft.id, text_digest));
            }
        }
        tx.commit_ahead().await?;
    }
    tx.delete_unchecked(chunk.key());
    Ok(Some(JobWork::Unaccepted))
}

/// A pull request's row can't expire while it has watchers.
pub(crate) fn drop_finished_watchers_later(tx: &mut Tx<'_>, pull: &PullName) {
    let work = JobWork::FinishedWatchers { pull: pull.clone() };
    jobs::schedule(tx, id_for(&work), &Name::first_ring(), work, GITHUB_SECONDS);
}

pub(crate) async fn drop_finished_watchers(
    tx: &mut Tx<'_>,
    job: &mut Job,
    name: PullName,
) -> TxResult<Option<JobWork>> {
    let Some(mut pull) = tx.get::<Pull>(keys::pull(&name)).await? else { return Ok(None) };
    let watchers: Vec<Task> = tx.engine.store.get_readable(pull.watchers.iter().map(keys::task).collect()).await?;
    // A task that still has its edge may be reopened.
    let still_cares = |task: &Task| !task.is_terminal() || task.awaited_pulls().contains(&name);
    pull.watchers = watchers.into_iter().filter(still_cares).map(|task| task.id).collect();
    tx.put(&pull);
    job.not_before = Some(tx.engine.now().plus_seconds(GITHUB_SECONDS));
    Ok((!pull.watchers.is_empty()).then_some(JobWork::FinishedWatchers { pull: name }))
}

/// The same work always has the same id, so scheduling it again only puts it off.
fn id_for(work: &JobWork) -> JobId {
    JobId::new(digest(to_json(work)))
}
