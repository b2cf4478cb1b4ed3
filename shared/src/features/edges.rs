//! Adding edges so that races can't break the graph.
//!
//! An edge is written together with its blocker's row, so a blocker that ends at that moment either
//! knows of its new dependent or makes the add start again. An edge from an existing task also goes
//! through the ring's revision, so two adds that each looked acyclic can't both commit.

use std::collections::HashMap;

use crate::{
    domain::{
        Edge, Error, SignalId, Task, TaskId,
        limits::{BLOCKERS_PER_RELEASE, DEPENDENTS},
        rules::Change,
    },
    engine::{Tx, TxError, TxResult},
    features::{approvals, authors, cycles, jobs, links, pull_requests, tasks},
    store::{ChunkWork, GraphRevision, Link, keys},
};

/// Counts a change to the task's edges. Call it before any walk of the graph.
pub async fn revise_graph(tx: &mut Tx<'_>, change: &mut Change) -> TxResult<()> {
    let ring = change.task.ring.clone();
    let last = tx.get::<GraphRevision>(keys::graph_revision(&ring)).await?;
    if let Some(last) = &last {
        // A revision can show before its edge does, and a walk would then miss that edge.
        tx.engine.store.settled(&[keys::task(&last.task)]).await?;
    }
    let revision = last.map_or(0, |last| last.revision) + 1;
    change.task.graph_revision = revision;
    tx.put(&GraphRevision { ring, revision, task: change.task.id.clone() });
    Ok(())
}

/// Adds edges to an existing task.
pub async fn add(tx: &mut Tx<'_>, change: &mut Change, edges: &[Edge]) -> TxResult<()> {
    if edges.is_empty() {
        return Ok(());
    }
    let blockers: Vec<_> = edges.iter().filter_map(Edge::blocker).cloned().collect();
    tx.load(blockers.iter().map(keys::task).chain([keys::graph_revision(&change.task.ring)])).await?;
    revise_graph(tx, change).await?;
    link(tx, change, edges).await?;
    approvals::link(tx, &mut [change], approvals_in(edges)).await?;
    pull_requests::sync_edges(tx, change).await?;
    cycles::refuse(tx, &change.task, blockers).await
}

/// Creates a drafted task with its edges. Nothing waits on it yet, so they can't close a cycle.
pub async fn create_task(tx: &mut Tx<'_>, mut draft: Change, edges: &[Edge]) -> TxResult<Task> {
    let blockers: Vec<_> = edges.iter().filter_map(Edge::blocker).collect();
    let mut links = Vec::new();
    if blockers.len() <= BLOCKERS_PER_RELEASE {
        if !blockers.is_empty() {
            tx.load(blockers.into_iter().map(keys::task)).await?;
        }
        link(tx, &mut draft, edges).await?;
    } else {
        for edge in edges {
            draft.add_dependency(edge, None)?;
        }
        links.extend(blockers.into_iter().map(|id| Link { dependent: draft.task.id.clone(), blocker: id.clone() }));
        check_links(tx, &draft.task, &links).await?.map_err(|(_, error)| error)?;
    }
    approvals::link(tx, &mut [&mut draft], approvals_in(edges)).await?;
    pull_requests::sync_edges(tx, &mut draft).await?;
    draft.announce_creation();
    let (task, _) = tasks::save(tx, draft);
    if !links.is_empty() {
        link_later(tx, &task, links);
    }
    Ok(task)
}

/// Starts the job that has the task's blockers list it.
pub fn link_later(tx: &mut Tx<'_>, task: &Task, links: Vec<Link>) {
    let job = jobs::stage_chunks(tx, &task.ring, vec![ChunkWork::Link(links)], Some(task.clone()));
    tx.trace(&task.id, keys::job(&job.id));
    jobs::accept(tx, &job);
}

/// Checks links that a job will make for tasks of `like`'s ring, and names the one that can't be made.
pub async fn check_links<'l>(
    tx: &mut Tx<'_>,
    like: &Task,
    links: &'l [Link],
) -> TxResult<Result<(), (&'l Link, Error)>> {
    let mut counts = HashMap::new();
    for link in links {
        *counts.entry(&link.blocker).or_insert(0) += 1;
    }
    let found: Vec<Task> = tx.engine.store.find_many(counts.keys().map(|id| keys::task(id)).collect()).await?;
    for blocker in found.iter().filter(|blocker| blocker.ring == like.ring) {
        links::shorten_dependents(tx, blocker, DEPENDENTS.saturating_sub(counts[&blocker.id])).await?;
    }
    let visible: HashMap<_, _> =
        found.iter().filter(|task| tx.caller.can_enter(&task.ring)).map(|task| (&task.id, task)).collect();
    Ok(links.iter().try_for_each(|link| {
        let blocker = visible.get(&link.blocker).ok_or_else(|| link.blocker.not_found());
        blocker
            .and_then(|blocker| blocker.require_room_to_block(like, counts[&link.blocker]))
            .map_err(|error| (link, error))
    }))
}

async fn link(tx: &mut Tx<'_>, change: &mut Change, edges: &[Edge]) -> TxResult<()> {
    for edge in edges {
        let Some(id) = edge.blocker() else {
            change.add_dependency(edge, None)?;
            continue;
        };
        let mut blocker = tasks::open(tx, id).await?;
        links::shorten_dependents(tx, &blocker.task, DEPENDENTS - 1).await?;
        change.add_dependency(edge, Some(&mut blocker.task))?;
        tasks::save(tx, blocker);
    }
    Ok(())
}

/// Takes the dependent off its former blocker's list.
pub async fn unlink(tx: &mut Tx<'_>, dependent: &TaskId, blocker: &TaskId) -> TxResult<()> {
    // A blocker is missing only while its plan is still being written, or its deletion is being carried out.
    let mut blocker = tasks::open_any(tx, blocker).await?.ok_or(TxError::LostRace)?;
    authors::require_no_shortcut(tx, &blocker, "remove this edge").await?;
    blocker.task.dependents.remove(dependent);
    tasks::save(tx, blocker);
    Ok(())
}

fn approvals_in(edges: &[Edge]) -> Vec<SignalId> {
    edges.iter().filter_map(|edge| edge.on.approval_id()).collect()
}
