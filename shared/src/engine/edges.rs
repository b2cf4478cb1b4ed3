//! Adding edges so that races can't break the graph.
//!
//! An edge is written together with its blocker's row, so a blocker that ends at that moment either
//! knows of its new dependent or makes the add start again. An edge from an existing task also goes
//! through the ring's revision, so two adds that each looked acyclic can't both commit.

use std::collections::HashMap;

use super::{Halt, Step, Tx};
use crate::{
    domain::{
        Edge, Error, SignalId, Task, TaskId,
        limits::{BLOCKERS_PER_RELEASE, DEPENDENTS},
        rules::Change,
    },
    store::{ChunkWork, GraphRevision, Link, keys},
};

impl Tx<'_> {
    /// Counts a change to the task's edges. Call it before any walk of the graph.
    pub async fn revise_graph(&mut self, change: &mut Change) -> Step<()> {
        let ring = change.task.ring.clone();
        let last = self.get::<GraphRevision>(keys::graph_revision(&ring)).await?;
        if let Some(last) = &last {
            // A revision can show before its edge does, and a walk would then miss that edge.
            self.engine.store.settled(&[keys::task(&last.task)]).await?;
        }
        let revision = last.map_or(0, |last| last.revision) + 1;
        change.task.graph_revision = revision;
        self.put(&GraphRevision { ring, revision, task: change.task.id.clone() });
        Ok(())
    }

    /// Adds edges to an existing task.
    pub async fn add_edges(&mut self, change: &mut Change, edges: &[Edge]) -> Step<()> {
        if edges.is_empty() {
            return Ok(());
        }
        let blockers: Vec<_> = edges.iter().filter_map(Edge::blocker).cloned().collect();
        self.load(blockers.iter().map(keys::task).chain([keys::graph_revision(&change.task.ring)])).await?;
        self.revise_graph(change).await?;
        self.link(change, edges).await?;
        self.link_gates(&mut [change], gates_in(edges)).await?;
        self.sync_edges(change).await?;
        self.refuse_cycle(&change.task, blockers).await
    }

    /// Creates a drafted task with its edges. Nothing waits on it yet, so they can't close a cycle.
    pub async fn create(&mut self, mut draft: Change, edges: &[Edge]) -> Step<Task> {
        let blockers: Vec<_> = edges.iter().filter_map(Edge::blocker).collect();
        let mut links = Vec::new();
        if blockers.len() <= BLOCKERS_PER_RELEASE {
            if !blockers.is_empty() {
                self.load(blockers.into_iter().map(keys::task)).await?;
            }
            self.link(&mut draft, edges).await?;
        } else {
            for edge in edges {
                draft.add_dependency(edge, None)?;
            }
            links.extend(blockers.into_iter().map(|id| Link { dependent: draft.task.id.clone(), blocker: id.clone() }));
            self.check_links(&draft.task, &links).await?.map_err(|(_, error)| error)?;
        }
        self.link_gates(&mut [&mut draft], gates_in(edges)).await?;
        self.sync_edges(&mut draft).await?;
        draft.announce_creation();
        let (task, _) = self.save(draft);
        if !links.is_empty() {
            self.link_later(&task, links);
        }
        Ok(task)
    }

    /// Starts the job that has the task's blockers list it.
    pub fn link_later(&mut self, task: &Task, links: Vec<Link>) {
        let job = self.stage_chunks(&task.ring, vec![ChunkWork::Link(links)], Some(task.clone()));
        self.trace(&task.id, keys::job(&job.id));
        self.accept(&job);
    }

    /// Checks links that a job will make for tasks of `like`'s ring, and names the one that can't be made.
    pub async fn check_links<'l>(&mut self, like: &Task, links: &'l [Link]) -> Step<Result<(), (&'l Link, Error)>> {
        let mut counts = HashMap::new();
        for link in links {
            *counts.entry(&link.blocker).or_insert(0) += 1;
        }
        let found: Vec<Task> = self.engine.store.find_many(counts.keys().map(|id| keys::task(id)).collect()).await?;
        for blocker in found.iter().filter(|blocker| blocker.ring == like.ring) {
            self.shorten_dependents(blocker, DEPENDENTS.saturating_sub(counts[&blocker.id])).await?;
        }
        let visible: HashMap<_, _> =
            found.iter().filter(|task| self.caller.can_enter(&task.ring)).map(|task| (&task.id, task)).collect();
        Ok(links.iter().try_for_each(|link| {
            let blocker = visible.get(&link.blocker).ok_or_else(|| link.blocker.not_found());
            blocker
                .and_then(|blocker| blocker.require_room_to_block(like, counts[&link.blocker]))
                .map_err(|error| (link, error))
        }))
    }

    async fn link(&mut self, change: &mut Change, edges: &[Edge]) -> Step<()> {
        for edge in edges {
            let Some(id) = edge.blocker() else {
                change.add_dependency(edge, None)?;
                continue;
            };
            let mut blocker = self.open(id).await?;
            self.shorten_dependents(&blocker.task, DEPENDENTS - 1).await?;
            change.add_dependency(edge, Some(&mut blocker.task))?;
            self.save(blocker);
        }
        Ok(())
    }

    /// Takes the dependent off its former blocker's list.
    pub async fn unlink(&mut self, dependent: &TaskId, blocker: &TaskId) -> Step<()> {
        // A blocker is missing only while its plan is still being written, or its deletion is being carried out.
        let mut blocker = self.open_any(blocker).await?.ok_or(Halt::Raced)?;
        self.require_no_shortcut(&blocker, "remove this edge").await?;
        blocker.task.dependents.remove(dependent);
        self.save(blocker);
        Ok(())
    }
}

fn gates_in(edges: &[Edge]) -> Vec<SignalId> {
    edges.iter().filter_map(|edge| edge.on.gate()).collect()
}
