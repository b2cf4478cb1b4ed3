//! Deleting one comment or one signal, with every copy of its text.

use async_trait::async_trait;

use crate::{
    domain::{
        Comment, EndedRun, EventBatch, LongTexts, Result, Run, Signal, Task, TaskId, Text, rules::Change, to_json,
    },
    engine::{Engine, Tx, TxResult, UnitOfWork},
    features::{approvals, runs, signals, signals::OpenSignal, tasks, tidying},
    store::{
        Key, Receipt, Record, Row, Trace,
        keys::{self, RowKind},
        ranges,
    },
};

const RECEIPTS_PER_COMMIT: usize = 8;

/// The receipt itself stays, so that a repeat of its request still does nothing.
pub(crate) async fn clear_receipt_if_it_has(tx: &mut Tx<'_>, key: Key, json: &str) -> TxResult<()> {
    if let Some(receipt) = tx.get::<Receipt>(key.clone()).await?.filter(|receipt| has(receipt, json)) {
        tx.put_receipt_at(key, &Receipt { outcome: None, ..receipt });
    }
    Ok(())
}

pub(crate) fn blank_signal(tx: &mut Tx<'_>, mut open: OpenSignal) {
    let was_open_approval = open.signal.is_open_approval();
    open.signal.delete(&tx.caller.name, tx.engine.now());
    if was_open_approval {
        approvals::save_decision(tx, open)
    } else {
        signals::save(tx, open)
    };
}

pub async fn delete_comment(tx: &mut Tx<'_>, mut change: Change, comment: &Comment) -> TxResult<()> {
    tx.delete(comment.key());
    change.note_deleted_comment(comment);
    // A long reason for a cancel is both a comment and the reason that the run ended for.
    let has_copy = |run: &Run| run.termination_reason.as_ref() == Some(&comment.text);
    let mut copies = 1;
    if let Some(run) = runs::find(tx, &change, has_copy).await? {
        tx.put(&EndedRun { task: change.task.id.clone(), run: Run { termination_reason: None, ..run } });
        copies += 1;
    }
    delete_text(tx, &change.task, &comment.text, copies).await?;
    tasks::save(tx, change);
    Ok(())
}

pub async fn delete_signal(tx: &mut Tx<'_>, open: OpenSignal) -> TxResult<()> {
    tx.wipes = true;
    if open.signal.is_question() {
        delete_question_from_its_run(tx, &open.signal).await?;
    }
    blank_signal(tx, open);
    Ok(())
}

/// The run that asked has the question as its last note.
async fn delete_question_from_its_run(tx: &mut Tx<'_>, question: &Signal) -> TxResult<()> {
    let Some(id) = &question.task else { return Ok(()) };
    let Some(change) = tasks::open_any(tx, id).await? else { return Ok(()) };
    let text = LongTexts::default().keep(&question.content);
    let asker = runs::find(tx, &change, |run| run.ended_at.is_some() && run.notes.iter().any(|note| note.text == text));
    if let Some(mut run) = asker.await? {
        run.notes.retain(|note| note.text != text);
        tx.put(&EndedRun { task: id.clone(), run });
        delete_text(tx, &change.task, &text, 1).await?;
    }
    Ok(())
}

/// For a text that this commit takes out of `copies` records of the task.
async fn delete_text(tx: &mut Tx<'_>, task: &Task, text: &Text, copies: usize) -> TxResult<()> {
    tx.wipes = true;
    match text.digest() {
        Some(digest) if tidying::uses_of_text(tx, task, digest).await? <= copies => {
            tx.delete_unchecked(keys::text(&task.id, digest))
        }
        Some(_) => {}
        None => clear_receipts_that_quote(tx.engine, &task.id, text).await?,
    }
    Ok(())
}

pub(super) fn copies_named_by(row: &Row) -> Vec<Key> {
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

/// `text` is that of a comment or a note.
async fn clear_receipts_that_quote(engine: &Engine, task: &TaskId, text: &Text) -> Result<()> {
    let json = format!(r#""text":{}"#, to_json(text));
    let mut rows = engine.store.query_rows(&ranges::task_events(task)).await?;
    rows.extend(engine.store.query_rows(&ranges::task_traces(task)).await?);
    let named = rows.iter().flat_map(copies_named_by).filter(|key| keys::kind_of(key) == RowKind::Receipt);
    let mut receipts = engine.store.rows(named.collect()).await?;
    receipts.retain(|_, row| row.decode_or_skip().is_some_and(|receipt| has(&receipt, &json)));
    for keys in Vec::from_iter(receipts.into_keys()).chunks(RECEIPTS_PER_COMMIT) {
        engine.transact(&ClearReceipts { keys, json: &json }).await?;
    }
    Ok(())
}

struct ClearReceipts<'a> {
    keys: &'a [Key],
    json: &'a str,
}

#[async_trait]
impl UnitOfWork for ClearReceipts<'_> {
    type Output = ();

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<()> {
        for key in self.keys {
            clear_receipt_if_it_has(tx, key.clone(), self.json).await?;
        }
        tx.commit().await
    }
}
