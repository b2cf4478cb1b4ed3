//! Deleting a task, with every copy of its text.
//!
//! Most of a task lies in its own partition. Any row elsewhere that copies its text is named there, by an event or a
//! trace, in the commit that makes the copy. So a deletion reads only what belongs to the task.

use std::collections::BTreeSet;

use crate::{
    domain::{Result, RunId, SignalId, TaskId, rules::Change, to_json},
    engine::{Tx, TxResult},
    features::{jobs, redaction, signals, tasks},
    store::{
        DeletedTask, Job, JobWork, Key, Record,
        keys::{self, RowKind},
        ranges,
    },
};

const LOG_ROWS_PER_STEP: usize = 90;

/// Deletes the task's own row, and starts the job that removes the rest.
pub fn delete_task(tx: &mut Tx<'_>, change: &Change) -> Result<()> {
    change.require_unclaimed("delete")?;
    let task = &change.task;
    let remains = DeletedTask {
        task: task.id.clone(),
        progress: task.progress(),
        neighbours: task.blockers().chain(&task.dependents).cloned().collect(),
        attempts: task.attempts,
    };
    let job = jobs::draft(tx, &task.ring, JobWork::DeletedTask(remains), None);
    tx.put(&job);
    tx.delete(task.key());
    Ok(())
}

/// One step of that job. Returns what is then left.
pub(crate) async fn clear_deleted_task(
    tx: &mut Tx<'_>,
    mut remains: DeletedTask,
    width: usize,
) -> TxResult<Option<DeletedTask>> {
    tx.wipes = true;
    if !remains.neighbours.is_empty() {
        let neighbours = remains.neighbours.split_off(remains.neighbours.len().saturating_sub(width));
        tx.load(neighbours.iter().map(keys::task)).await?;
        for neighbour in &neighbours {
            part_from(tx, neighbour, &remains).await?;
        }
        return Ok(Some(remains));
    }
    while remains.attempts > 0 {
        let log = ranges::log_rows(&RunId::of(&remains.task, remains.attempts)).first(LOG_ROWS_PER_STEP);
        let rows = tx.engine.store.query_rows(&log).await?;
        if !rows.is_empty() {
            for row in rows {
                tx.delete_unchecked(row.key);
            }
            return Ok(Some(remains));
        }
        remains.attempts -= 1;
    }
    // The deletion of the task's row may still be half shown.
    if !tx.engine.store.settled(&[keys::task(&remains.task)]).await?.is_empty() {
        // A legacy import has used the id again, and its rows can't be told from the old ones.
        return Ok(None);
    }
    let rows = tx.engine.store.query_rows(&ranges::task_rows(&remains.task).first(width)).await?;
    let copies = BTreeSet::from_iter(rows.iter().flat_map(redaction::copies_named_by));
    tx.load(copies.clone()).await?;
    for copy in copies {
        clear_copy(tx, copy, &remains).await?;
    }
    let is_last = rows.len() < width;
    for row in rows {
        tx.delete_unchecked(row.key);
    }
    Ok((!is_last).then_some(remains))
}

async fn part_from(tx: &mut Tx<'_>, neighbour: &TaskId, deleted: &DeletedTask) -> TxResult<()> {
    if let Some(mut change) = tasks::open_if_readable(tx, neighbour).await? {
        change.task.dependents.remove(&deleted.task);
        change.lose_blocker(&deleted.task, deleted.progress);
        tasks::save(tx, change);
    }
    Ok(())
}

async fn clear_copy(tx: &mut Tx<'_>, key: Key, deleted: &DeletedTask) -> TxResult<()> {
    match keys::kind_of(&key) {
        // By now its id may have been used again, for something else.
        RowKind::Receipt => redaction::clear_receipt_if_it_has(tx, key, &to_json(&deleted.task)).await?,
        RowKind::Task => part_from(tx, &keys::task_of(&key), deleted).await?,
        RowKind::Job => {
            if let Some(job) = tx.get::<Job>(key).await? {
                tx.put(&Job { subject: None, ..job });
            }
        }
        RowKind::Signal => {
            if let Some(open) = signals::open_any(tx, &SignalId::from_text(key.partition)).await? {
                redaction::blank_signal(tx, open);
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
