//! Linking tasks to approval requests. A request lists its waiters, and is written with each new one,
//! so a decision at that moment either knows of it or makes the link start again.

use std::collections::BTreeMap;

use crate::{
    domain::{
        Signal, SignalId, TaskId,
        limits::APPROVALS_PER_CHANGE,
        rules::{Change, graph_limit},
    },
    engine::{Tx, TxResult},
    features::{jobs, signals, signals::OpenSignal, tasks},
    store::{Job, JobWork, keys},
};

/// Enters the tasks with each of `requests` that they have an edge to, and applies any decision already made.
pub async fn link(tx: &mut Tx<'_>, changes: &mut [&mut Change], requests: Vec<SignalId>) -> TxResult<()> {
    let mut waiting: BTreeMap<_, Vec<usize>> = requests.into_iter().map(|request| (request, Vec::new())).collect();
    if waiting.len() > APPROVALS_PER_CHANGE {
        return Err(graph_limit(APPROVALS_PER_CHANGE, "approvals named in one call").into());
    }
    for (position, change) in changes.iter().enumerate() {
        for request in change.task.dependencies.iter().filter_map(|edge| edge.on.approval_id()) {
            waiting.entry(request).and_modify(|positions| positions.push(position));
        }
    }
    for (id, positions) in waiting {
        let mut request = signals::open(tx, &id).await?;
        for position in positions {
            request.signal.add_waiter(&changes[position].task)?;
            changes[position].follow_approval(&request.signal);
        }
        signals::save(tx, request);
    }
    Ok(())
}

/// Saves a request that has just been decided, with the job that tells its waiters.
pub fn save_decision(tx: &mut Tx<'_>, request: OpenSignal) -> Signal {
    if let Some(ring) = &request.signal.waiters_ring {
        let job = jobs::draft(tx, ring, JobWork::Waiters { request: request.signal.id.clone(), after: None }, None);
        tx.put(&job);
    }
    signals::save(tx, request)
}

/// Tells up to `width` waiters that sort after `after`, and returns what is left.
pub(crate) async fn tell_waiters(
    tx: &mut Tx<'_>,
    job: &mut Job,
    request: SignalId,
    after: Option<TaskId>,
    width: usize,
) -> TxResult<Option<JobWork>> {
    // Asserted, because the job can show before the decision that it was committed with.
    let Some(signal) = tx.get::<Signal>(keys::signal(&request)).await? else { return Ok(None) };
    let mut left = signal.waiters.iter().filter(|id| Some(*id) > after.as_ref());
    let ids: Vec<_> = left.by_ref().take(width).collect();
    tx.load(ids.iter().map(|id| keys::task(id))).await?;
    for id in &ids {
        // One that doesn't exist yet is part of a plan, whose job looks at the request as it writes the task.
        let Some(mut change) = tasks::open_if_readable(tx, id).await? else { continue };
        change.actor = signal.decision.as_ref().map_or(change.actor, |made| made.decided_by.clone());
        change.follow_approval(&signal);
        job.unblocked.extend(change.was_unblocked().then(|| (*id).clone()));
        if !change.events.is_empty() {
            tasks::save(tx, change);
        }
    }
    Ok(left.next().map(|_| JobWork::Waiters { request, after: ids.last().map(|id| (*id).clone()) }))
}

/// For a task that is being written some time after it was linked.
pub(crate) async fn catch_up(tx: &mut Tx<'_>, draft: &mut Change) -> TxResult<()> {
    for id in Vec::from_iter(draft.task.unsatisfied().filter_map(|edge| edge.on.approval_id())) {
        if let Some(request) = &tx.get::<Signal>(keys::signal(&id)).await? {
            draft.follow_approval(request);
        }
    }
    Ok(())
}
