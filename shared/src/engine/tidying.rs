//! Removing rows once nothing needs them. Each removal is a job that the reaper does when its time comes.

use super::{Step, Tx};
use crate::{
    domain::{
        Comment, EndedRun, JobId, Name, Pull, PullName, Result, Task, TaskId, Text, digest,
        limits::{GITHUB_SECONDS, RECEIPT_SECONDS},
        to_json,
    },
    store::{Chunk, ChunkWork, Job, Record, Remaining, keys, ranges},
};

impl Tx<'_> {
    /// A replay shows a task as it was, so the text stays for as long as a receipt does.
    pub(super) fn drop_text_later(&mut self, task: &Task, text_digest: &str) {
        let work = Remaining::DroppedText { task: task.id.clone(), digest: text_digest.to_owned() };
        self.schedule(id_for(&work), &task.ring, work, RECEIPT_SECONDS);
    }

    pub(super) async fn drop_text_if_unused(&mut self, task: &TaskId, text_digest: &str) -> Step<()> {
        // Every use of a text is committed with its task's row, which this asserts.
        let Some(task) = self.get::<Task>(keys::task(task)).await? else { return Ok(()) };
        self.engine.store.settled(&[task.key()]).await?;
        if self.uses_of_text(&task, text_digest).await? == 0 {
            self.erase(keys::text(&task.id, text_digest));
        }
        Ok(())
    }

    /// Equal texts of one task share a row.
    pub(super) async fn uses_of_text(&self, task: &Task, text_digest: &str) -> Result<usize> {
        let runs: Vec<EndedRun> = self.engine.store.query(&ranges::task_runs(&task.id)).await?;
        let comments: Vec<Comment> = self.engine.store.query(&ranges::task_comments(&task.id)).await?;
        let of_runs = runs.iter().flat_map(|ended| ended.run.texts());
        let texts = task.replaceable_texts().chain(of_runs).chain(comments.iter().map(|comment| &comment.text));
        Ok(texts.filter(|text| text.digest() == Some(text_digest)).count())
    }

    /// Removes one chunk of a plan that was never accepted, and the texts of its tasks.
    pub(super) async fn discard_chunk(&mut self, job: &JobId) -> Step<Option<Remaining>> {
        let Some(chunk) = self.engine.store.query::<Chunk>(&ranges::job_chunks(job).first(1)).await?.pop() else {
            return Ok(None);
        };
        if let ChunkWork::Insert(drafts) = &chunk.work {
            // A legacy import keeps its ids, so a later try may have made these tasks after all.
            let made = self.engine.store.rows(drafts.iter().map(Record::key).collect()).await?;
            for draft in drafts.iter().filter(|draft| !made.contains_key(&draft.key())) {
                for text_digest in draft.replaceable_texts().filter_map(Text::digest) {
                    self.erase(keys::text(&draft.id, text_digest));
                }
            }
            self.commit_ahead().await?;
        }
        self.erase(chunk.key());
        Ok(Some(Remaining::Unaccepted))
    }

    /// A pull request's row can't expire while it has watchers.
    pub(super) fn drop_finished_watchers_later(&mut self, pull: &PullName) {
        let work = Remaining::FinishedWatchers { pull: pull.clone() };
        self.schedule(id_for(&work), &Name::first_ring(), work, GITHUB_SECONDS);
    }

    pub(super) async fn drop_finished_watchers(&mut self, job: &mut Job, name: PullName) -> Step<Option<Remaining>> {
        let Some(mut pull) = self.get::<Pull>(keys::pull(&name)).await? else { return Ok(None) };
        let watchers: Vec<Task> =
            self.engine.store.get_readable(pull.watchers.iter().map(keys::task).collect()).await?;
        // A task that still has its edge may be reopened.
        let still_cares = |task: &Task| !task.is_terminal() || task.awaited_pulls().contains(&name);
        pull.watchers = watchers.into_iter().filter(still_cares).map(|task| task.id).collect();
        self.put(&pull);
        job.not_before = Some(self.engine.now().plus_seconds(GITHUB_SECONDS));
        Ok((!pull.watchers.is_empty()).then_some(Remaining::FinishedWatchers { pull: name }))
    }
}

/// The same work always has the same id, so scheduling it again only puts it off.
fn id_for(work: &Remaining) -> JobId {
    JobId::new(digest(to_json(work)))
}
