//! Deleting a task, a comment or a signal, with every copy of its text.
//!
//! Most of a task lies in its own partition. Any row elsewhere that copies its text is named there, by an event or a
//! trace, in the commit that makes the copy. So a deletion reads only what belongs to the task.

use std::collections::BTreeSet;

use async_trait::async_trait;
use tokio::time::Instant;

use super::{Attempt, Engine, OpenSignal, Step, Tx};
use crate::{
    domain::{
        Comment, EndedRun, EventBatch, JobId, LongTexts, Result, Run, RunId, Signal, SignalId, Task, TaskId, Text,
        rules::Change, to_json,
    },
    store::{
        Job, Key, Receipt, Record, Remaining, Remains, Row, Trace,
        keys::{self, RowKind},
        ranges,
    },
};

const LOG_ROWS_PER_STEP: usize = 90;
/// Enough that a batch of signals fits one commit with its traces, and few enough that a deletion can clear a few traces in one.
const COPIES_PER_TRACE: usize = 5;
const RECEIPTS_PER_COMMIT: usize = 8;

impl Tx<'_> {
    pub fn trace(&mut self, task: &TaskId, copy: Key) {
        self.trace_all(task, &[copy]);
    }

    pub(super) fn trace_all(&mut self, task: &TaskId, copies: &[Key]) {
        for copies in copies.chunks(COPIES_PER_TRACE) {
            self.overwrite(&Trace { task: task.clone(), copies: copies.to_vec() });
        }
    }

    /// For a command whose receipt holds the task, and that records no event to name that receipt.
    pub fn trace_receipt(&mut self, task: &TaskId) {
        if let Some(key) = self.receipt_key {
            self.trace(task, key.clone());
        }
    }

    /// Deletes the task's own row, and starts the job that removes the rest.
    pub fn delete_task(&mut self, change: &Change) -> Result<()> {
        change.require_unclaimed("delete")?;
        let task = &change.task;
        let remains = Remains {
            task: task.id.clone(),
            progress: task.progress(),
            neighbours: task.blockers().chain(&task.dependents).cloned().collect(),
            attempts: task.attempts,
        };
        let job = self.draft_job(&task.ring, Remaining::Remains(remains), None);
        self.put(&job);
        self.delete(task.key());
        Ok(())
    }

    /// One step of that job. Returns what is then left.
    pub(super) async fn clear_remains(&mut self, mut remains: Remains, width: usize) -> Step<Option<Remains>> {
        self.wipes = true;
        if !remains.neighbours.is_empty() {
            let neighbours = remains.neighbours.split_off(remains.neighbours.len().saturating_sub(width));
            self.load(neighbours.iter().map(keys::task)).await?;
            for neighbour in &neighbours {
                self.part_from(neighbour, &remains).await?;
            }
            return Ok(Some(remains));
        }
        while remains.attempts > 0 {
            let log = ranges::log_rows(&RunId::of(&remains.task, remains.attempts)).first(LOG_ROWS_PER_STEP);
            let rows = self.engine.store.query_rows(&log).await?;
            if !rows.is_empty() {
                rows.into_iter().for_each(|row| self.erase(row.key));
                return Ok(Some(remains));
            }
            remains.attempts -= 1;
        }
        // The deletion of the task's row may still be half shown.
        if !self.engine.store.settled(&[keys::task(&remains.task)]).await?.is_empty() {
            // A legacy import has used the id again, and its rows can't be told from the old ones.
            return Ok(None);
        }
        let rows = self.engine.store.query_rows(&ranges::task_rows(&remains.task).first(width)).await?;
        let copies = BTreeSet::from_iter(rows.iter().flat_map(copies_named_by));
        self.load(copies.clone()).await?;
        for copy in copies {
            self.clear_copy(copy, &remains).await?;
        }
        let is_last = rows.len() < width;
        rows.into_iter().for_each(|row| self.erase(row.key));
        Ok((!is_last).then_some(remains))
    }

    async fn part_from(&mut self, neighbour: &TaskId, deleted: &Remains) -> Step<()> {
        if let Some(mut change) = self.open_if_readable(neighbour).await? {
            change.task.dependents.remove(&deleted.task);
            change.lose_blocker(&deleted.task, deleted.progress);
            self.save(change);
        }
        Ok(())
    }

    async fn clear_copy(&mut self, key: Key, deleted: &Remains) -> Step<()> {
        match keys::kind_of(&key) {
            // By now its id may have been used again, for something else.
            RowKind::Receipt => self.clear_receipt_if_it_has(key, &to_json(&deleted.task)).await?,
            RowKind::Task => self.part_from(&keys::task_of(&key), deleted).await?,
            RowKind::Job => {
                if let Some(job) = self.get::<Job>(key).await? {
                    self.put(&Job { subject: None, ..job });
                }
            }
            RowKind::Signal => {
                if let Some(open) = self.open_any_signal(&SignalId::from_text(key.partition)).await? {
                    self.blank_signal(open);
                }
            }
            RowKind::Events
            | RowKind::Trace
            | RowKind::Text
            | RowKind::Chunk
            | RowKind::Pull
            | RowKind::WebhookDelivery
            | RowKind::Other => {}
        }
        Ok(())
    }

    /// The receipt itself stays, so that a repeat of its request still does nothing.
    async fn clear_receipt_if_it_has(&mut self, key: Key, json: &str) -> Step<()> {
        if let Some(receipt) = self.get::<Receipt>(key.clone()).await?.filter(|receipt| has(receipt, json)) {
            self.put_receipt_at(key, &Receipt { outcome: None, ..receipt });
        }
        Ok(())
    }

    fn blank_signal(&mut self, mut open: OpenSignal) {
        let was_open_gate = open.signal.is_open_gate();
        open.signal.delete(&self.caller.name, self.engine.now());
        if was_open_gate {
            self.save_decision(open)
        } else {
            self.save_signal(open)
        };
    }

    pub async fn delete_comment(&mut self, mut change: Change, comment: &Comment) -> Step<()> {
        self.delete(comment.key());
        change.note_deleted_comment(comment);
        // A long reason for a cancel is both a comment and the reason that the run ended for.
        let has_copy = |run: &Run| run.termination_reason.as_ref() == Some(&comment.text);
        let mut copies = 1;
        if let Some(run) = self.find_run(&change, has_copy).await? {
            self.put(&EndedRun { task: change.task.id.clone(), run: Run { termination_reason: None, ..run } });
            copies += 1;
        }
        self.delete_text(&change.task, &comment.text, copies).await?;
        self.save(change);
        Ok(())
    }

    pub async fn delete_signal(&mut self, open: OpenSignal) -> Step<()> {
        self.wipes = true;
        if open.signal.is_question() {
            self.delete_question_from_its_run(&open.signal).await?;
        }
        self.blank_signal(open);
        Ok(())
    }

    /// The run that asked has the question as its last note.
    async fn delete_question_from_its_run(&mut self, question: &Signal) -> Step<()> {
        let Some(id) = &question.task else { return Ok(()) };
        let Some(change) = self.open_any(id).await? else { return Ok(()) };
        let text = LongTexts::default().keep(&question.content);
        let asker =
            self.find_run(&change, |run| run.ended_at.is_some() && run.notes.iter().any(|note| note.text == text));
        if let Some(mut run) = asker.await? {
            run.notes.retain(|note| note.text != text);
            self.put(&EndedRun { task: id.clone(), run });
            self.delete_text(&change.task, &text, 1).await?;
        }
        Ok(())
    }

    /// For a text that this commit takes out of `copies` records of the task.
    async fn delete_text(&mut self, task: &Task, text: &Text, copies: usize) -> Step<()> {
        self.wipes = true;
        match text.digest() {
            Some(digest) if self.uses_of_text(task, digest).await? <= copies => {
                self.erase(keys::text(&task.id, digest))
            }
            Some(_) => {}
            None => self.engine.clear_receipts_that_quote(&task.id, text).await?,
        }
        Ok(())
    }
}

fn copies_named_by(row: &Row) -> Vec<Key> {
    match keys::kind_of(&row.key) {
        RowKind::Events => {
            let receipt = row.decode_or_skip::<EventBatch>().and_then(|batch| batch.receipt);
            Vec::from_iter(receipt.as_deref().map(keys::receipt_named))
        }
        RowKind::Trace => row.decode_or_skip::<Trace>().map(|trace| trace.copies).unwrap_or_default(),
        _ => Vec::new(),
    }
}

fn has(receipt: &Receipt, json: &str) -> bool {
    receipt.outcome.as_ref().is_some_and(|outcome| outcome.get().contains(json))
}

impl Engine {
    /// `text` is that of a comment or a note.
    async fn clear_receipts_that_quote(&self, task: &TaskId, text: &Text) -> Result<()> {
        let json = format!(r#""text":{}"#, to_json(text));
        let mut rows = self.store.query_rows(&ranges::task_events(task)).await?;
        rows.extend(self.store.query_rows(&ranges::task_traces(task)).await?);
        let named = rows.iter().flat_map(copies_named_by).filter(|key| keys::kind_of(key) == RowKind::Receipt);
        let mut receipts = self.store.rows(named.collect()).await?;
        receipts.retain(|_, row| row.decode_or_skip().is_some_and(|receipt| has(&receipt, &json)));
        for keys in Vec::from_iter(receipts.into_keys()).chunks(RECEIPTS_PER_COMMIT) {
            self.transact(&ClearReceipts { keys, json: &json }).await?;
        }
        Ok(())
    }

    /// Deletes a finished task, unless it has changed since it was read or has gained a dependent. Returns whether it did.
    pub async fn prune_task(&self, seen: &Task, started: Instant) -> Result<bool> {
        let Some(job) = self.transact(&Prune(seen)).await? else { return Ok(false) };
        self.finish_job(&job, started).await?;
        Ok(true)
    }
}

struct ClearReceipts<'a> {
    keys: &'a [Key],
    json: &'a str,
}

#[async_trait]
impl Attempt for ClearReceipts<'_> {
    type Done = ();

    async fn attempt(&self, tx: &mut Tx<'_>) -> Step<()> {
        for key in self.keys {
            tx.clear_receipt_if_it_has(key.clone(), self.json).await?;
        }
        tx.commit().await
    }
}

struct Prune<'a>(&'a Task);

#[async_trait]
impl Attempt for Prune<'_> {
    type Done = Option<JobId>;

    async fn attempt(&self, tx: &mut Tx<'_>) -> Step<Option<JobId>> {
        let seen = self.0;
        let is_as_seen =
            |Change { task, .. }: &Change| task.version == seen.version && task.dependents.is_subset(&seen.dependents);
        if let Some(change) = tx.open_any(&seen.id).await?.filter(is_as_seen) {
            tx.delete_task(&change)?;
            tx.commit().await?;
        }
        Ok(tx.job.clone())
    }
}
