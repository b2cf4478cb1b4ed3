//! Opening a run, or something of a run's, and checking that the caller still holds it.

use crate::{
    domain::{
        Checkout, CheckoutId, ClaimLock, DeliveryId, EndedRun, Error, Run, RunId, TaskId,
        rules::{Change, lease_lost},
    },
    engine::{Tx, TxResult},
    features::tasks,
    store::{Record, keys},
};

/// Opens the task of a live run for that run's holder.
pub async fn open(tx: &mut Tx<'_>, id: &RunId) -> TxResult<(Change, u32)> {
    let (task, attempt) = id.parts().ok_or_else(|| id.not_found())?;
    let change = tasks::open_or(tx, &task, || id.not_found()).await?;
    if !change.task.has_attempt(attempt) {
        return Err(id.not_found().into());
    }
    fence(tx, &change, attempt).await?;
    Ok((change, attempt))
}

/// Opens a task for the holder of its lock.
pub async fn open_locked(tx: &mut Tx<'_>, id: &TaskId, lock: &ClaimLock) -> TxResult<(Change, u32)> {
    let change = tasks::open(tx, id).await?;
    let (_, attempt) = lock.parts().filter(|(task, _)| task == id).ok_or_else(|| lease_lost(id, None))?;
    fence(tx, &change, attempt).await?;
    Ok((change, attempt))
}

/// Lets through only the holder of `attempt`, and only while it is live.
pub async fn fence(tx: &mut Tx<'_>, change: &Change, attempt: u32) -> TxResult<()> {
    if let Some(run) = change.task.run.as_ref().filter(|run| run.attempt == attempt) {
        if tx.caller.run.is_some() {
            run.require_open_to_worker()?;
        }
        return Ok(run.require_holder(&tx.caller)?);
    }
    let ended = tx.engine.store.get::<EndedRun>(keys::ended_run(&change.task.id, attempt)).await?;
    Err(lease_lost(&change.task.id, ended.as_ref().map(|ended| &ended.run)).into())
}

/// Opens a run's task, with that run in the change even if it has ended. Returns the number of the attempt.
pub async fn open_with_run(tx: &mut Tx<'_>, id: &RunId, missing: impl Fn() -> Error + Sync) -> TxResult<(Change, u32)> {
    let (task, attempt) = id.parts().ok_or_else(&missing)?;
    let mut change = tasks::open_or(tx, &task, &missing).await?;
    if change.run(attempt).is_none() {
        let ended = tx.get::<EndedRun>(keys::ended_run(&task, attempt)).await?.ok_or_else(&missing)?;
        change.ended_runs.push(ended.run);
    }
    Ok((change, attempt))
}

/// Opens a delivery's task, with its run in the change even if that has ended.
/// Returns the numbers of the attempt and the delivery.
pub async fn open_delivery(tx: &mut Tx<'_>, id: &DeliveryId) -> TxResult<(Change, u32, u32)> {
    let (run, number) = id.parts().ok_or_else(|| id.not_found())?;
    let (change, attempt) = open_with_run(tx, &run, || id.not_found()).await?;
    change.run(attempt).and_then(|run| run.delivery(number)).ok_or_else(|| id.not_found())?;
    Ok((change, attempt, number))
}

/// One of an open task's checkouts, live or not.
pub async fn open_checkout(tx: &mut Tx<'_>, change: &Change, id: &CheckoutId) -> TxResult<Checkout> {
    let (task, number) = id.parts().filter(|(task, _)| *task == change.task.id).ok_or_else(|| id.not_found())?;
    match change.checkout(number) {
        Some(live) => Ok(live.clone()),
        None => Ok(tx.get(keys::checkout(&task, number)).await?.ok_or_else(|| id.not_found())?),
    }
}

/// The latest run of an open task that `is_wanted`.
pub async fn find(tx: &mut Tx<'_>, change: &Change, is_wanted: impl Fn(&Run) -> bool) -> TxResult<Option<Run>> {
    const PAGE: usize = 25;
    if let Some(run) = change.task.run.iter().chain(&change.ended_runs).find(|run| is_wanted(run)) {
        return Ok(Some(run.clone()));
    }
    let stored: Vec<_> = (1..=change.task.attempts).rev().filter(|attempt| change.run(*attempt).is_none()).collect();
    for attempts in stored.chunks(PAGE) {
        let keys = attempts.iter().map(|attempt| keys::ended_run(&change.task.id, *attempt)).collect();
        let page: Vec<EndedRun> = tx.engine.store.get_many(keys).await?;
        if let Some(ended) = page.into_iter().find(|ended| is_wanted(&ended.run)) {
            // Asserted, because evidence that is being added to it may not show yet.
            return Ok(tx.get::<EndedRun>(ended.key()).await?.map(|ended| ended.run));
        }
    }
    Ok(None)
}
