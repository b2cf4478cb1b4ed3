//! Opening a task for a change, and staging all the rows that the change makes.

use std::sync::Arc;

use async_trait::async_trait;

use crate::{
    access::directory,
    domain::{
        EndedRun, Error, EventBatch, Name, Result, Ring, Run, SignalId, Task, TaskId, Title,
        rules::{Change, TaskFields},
    },
    engine::{Caller, Engine, Tx, TxResult, UnitOfWork},
    features::{jobs, run_transitions, signals, tidying},
    store::{JobWork, Record, StoredText, keys},
};

pub async fn enter_ring(tx: &mut Tx<'_>, ring: &Name) -> TxResult<Arc<Ring>> {
    let ring = directory::ring(tx.engine, &tx.caller, ring).await?;
    tx.ring = Some(ring.name.clone());
    Ok(ring)
}

pub async fn check_assignee(tx: &Tx<'_>, ring: &Ring, fields: &TaskFields) -> Result<()> {
    if let Some(assignee) = &fields.assignee {
        directory::member(tx.engine, "assignee", assignee, &ring.name).await?;
    }
    Ok(())
}

pub async fn draft(tx: &Tx<'_>, ring: &Ring, title: &Title, fields: &TaskFields) -> Result<Change> {
    check_assignee(tx, ring, fields).await?;
    let id = TaskId::new(tx.engine.unique());
    let source = tx.caller.proposes_from.as_deref();
    let confined = source.map(|source| source.confine(fields));
    let fields = confined.as_ref().unwrap_or(fields);
    let mut draft = Change::draft(id, ring, title, fields, &tx.caller.name, tx.engine.now())?;
    draft.task.plan = source.and_then(|source| source.plan.clone());
    draft.task.require_rings_gate(None, ring, &tx.caller)?;
    draft.task.created_by_run.clone_from(&tx.caller.run);
    Ok(draft)
}

/// Opens a task whether or not the caller may see it.
pub(crate) async fn open_any(tx: &mut Tx<'_>, id: &TaskId) -> TxResult<Option<Change>> {
    Ok(tx.get(keys::task(id)).await?.map(|task| opened(tx, task)))
}

/// As `open_any`, for work on many tasks: one whose row is damaged counts as missing, so the others go on.
pub async fn open_if_readable(tx: &mut Tx<'_>, id: &TaskId) -> TxResult<Option<Change>> {
    Ok(tx.get_if_readable(keys::task(id)).await?.map(|task| opened(tx, task)))
}

fn opened(tx: &mut Tx<'_>, task: Task) -> Change {
    let change = tx.engine.open_task(task, tx.caller.name.clone());
    if change.lapsed {
        // Otherwise a server with a slower clock could revive a run whose holder has been told that it is over.
        tx.commit_before_refusing(change.task.key(), StoreTimeouts(change.task.id.clone()));
    }
    change
}

/// `missing` is the error for a task that doesn't exist or is in another ring.
pub async fn open_or(tx: &mut Tx<'_>, id: &TaskId, missing: impl FnOnce() -> Error + Send) -> TxResult<Change> {
    let change = open_any(tx, id).await?.filter(|change| tx.caller.can_enter(&change.task.ring)).ok_or_else(missing)?;
    tx.ring.get_or_insert_with(|| change.task.ring.clone());
    Ok(change)
}

pub async fn open(tx: &mut Tx<'_>, id: &TaskId) -> TxResult<Change> {
    open_or(tx, id, || id.not_found()).await
}

/// Takes the alert of a hold or a dispute that is over out of its inbox.
pub async fn withdraw_alert(tx: &mut Tx<'_>, change: &mut Change) -> TxResult<()> {
    if let Some(id) = change.task.alert.take()
        && let Some(mut alert) = signals::open_any(tx, &id).await?.filter(|alert| alert.signal.routing.is_active())
    {
        alert.signal.ack(&Caller::system())?;
        signals::save(tx, alert);
    }
    Ok(())
}

/// Stages the change. Returns the task as it will be, and the runs that left it.
pub fn save(tx: &mut Tx<'_>, mut change: Change) -> (Task, Vec<Run>) {
    if change.releases_dependents() {
        let remaining = JobWork::Dependents { blocker: change.task.id.clone(), after: None };
        let job = jobs::draft(tx, &change.task.ring, remaining, None);
        tx.put(&job);
    }
    if let Some(alert) = change.alert(|| SignalId::new(tx.engine.unique())) {
        change.task.alert = Some(alert.id.clone());
        tx.emit(alert);
    }
    change.make_room();
    for digest in change.dropped_texts() {
        tidying::drop_text_later(tx, &change.task, digest);
    }
    save_texts(tx, &mut change);
    for transition in change.run_transitions() {
        run_transitions::record(tx, transition);
    }
    let Change { task, now, events, ended_runs, checkouts, comment, ledger_entry, .. } = change;
    tx.put(&task);
    // The task's row guards all of these.
    if !events.is_empty() {
        tx.put_unchecked(&EventBatch {
            task: task.id.clone(),
            ring: task.ring.clone(),
            at: now,
            position: tx.engine.unique(),
            events,
            receipt: tx.receipt_key.and_then(keys::name_of_receipt).map(str::to_owned),
        });
    }
    for run in &ended_runs {
        tx.put_unchecked(&EndedRun { task: task.id.clone(), run: run.clone() });
    }
    for checkout in checkouts.values() {
        tx.put_unchecked(checkout);
    }
    if let Some(comment) = &comment {
        tx.put_unchecked(comment);
    }
    if let Some(entry) = &ledger_entry {
        tx.put_unchecked(entry);
    }
    (task, ended_runs)
}

pub fn save_texts(tx: &mut Tx<'_>, change: &mut Change) {
    for (digest, text) in change.texts.0.drain(..) {
        let stored = StoredText { task: change.task.id.clone(), digest, text };
        tx.put_unchecked(&stored);
        tx.texts.0.push((stored.digest, stored.text));
    }
}

struct StoreTimeouts(TaskId);

#[async_trait]
impl UnitOfWork for StoreTimeouts {
    type Output = bool;

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<bool> {
        let Some(change) = open_any(tx, &self.0).await? else { return Ok(false) };
        let lapsed = change.lapsed;
        let delay_is_over =
            change.task.run.is_none() && change.task.offered_from().is_some_and(|time| time <= change.now);
        // The index still has the lease as it was before a pause made it longer.
        let stored_run = tx.get::<Task>(keys::task(&self.0)).await?.and_then(|stored| stored.run);
        if lapsed || delay_is_over || change.task.run != stored_run {
            save(tx, change);
            tx.commit().await?;
        }
        Ok(lapsed)
    }
}

/// Stores what time alone has done to a task: an expired lease, or a delay that is over.
/// Returns whether it took a lease back.
pub async fn store_timeouts(engine: &Engine, task: &TaskId) -> Result<bool> {
    engine.transact(&StoreTimeouts(task.clone())).await
}
