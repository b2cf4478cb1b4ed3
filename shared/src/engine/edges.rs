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
        limits::{BLOCKERS_PER_RELEASE, CYCLE_CHECK_TASKS},
        rules::{Change, cycle_through, graph_limit},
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
        self.refuse_cycle(&change.task.id, blockers).await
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
            let job = self.stage_chunks(&task.ring, vec![ChunkWork::Link(links)], Some(task.clone()));
            self.put(&job);
        }
        Ok(task)
    }

    /// Checks links that a job will make for tasks of `like`'s ring, and names the one that can't be made.
    pub async fn check_links<'l>(&mut self, like: &Task, links: &'l [Link]) -> Step<Result<(), (&'l Link, Error)>> {
        let mut counts = HashMap::new();
        for link in links {
            *counts.entry(&link.blocker).or_insert(0) += 1;
        }
        let found: Vec<Task> = self.engine.store.find_many(counts.keys().map(|id| keys::task(id)).collect()).await?;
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
            change.add_dependency(edge, Some(&mut blocker.task))?;
            self.save(blocker);
        }
        Ok(())
    }

    /// Takes the dependent off its former blocker's list.
    pub async fn unlink(&mut self, dependent: &TaskId, blocker: &TaskId) -> Step<()> {
        // A blocker is missing only while its plan is still being written.
        let mut blocker = self.open_any(blocker).await?.ok_or(Halt::Raced)?;
        blocker.task.dependents.remove(dependent);
        self.save(blocker);
        Ok(())
    }

    /// Walks from the new blockers, a level to a read, visiting each task once.
    async fn refuse_cycle(&self, dependent: &TaskId, blockers: Vec<TaskId>) -> Step<()> {
        let mut reached_from: HashMap<_, _> = blockers.iter().map(|id| (id.clone(), dependent.clone())).collect();
        let mut level = blockers;
        let mut visited = 0;
        while !level.is_empty() {
            // Look at as many as the limit allows, since the cycle may be among them.
            let room = CYCLE_CHECK_TASKS - visited;
            let tasks: Vec<Task> =
                self.engine.store.find_many(level.iter().take(room).map(keys::task).collect()).await?;
            if tasks.len() < level.len().min(room) {
                // Part of a plan that is still being written, so its edges can't be known yet.
                return Err(Halt::Raced);
            }
            let is_cut_short = level.len() > room;
            visited += tasks.len();
            level = Vec::new();
            for task in &tasks {
                for blocker in task.blockers() {
                    if blocker == dependent {
                        return Err(cycle(dependent, &task.id, &reached_from).into());
                    }
                    if !reached_from.contains_key(blocker) {
                        reached_from.insert(blocker.clone(), task.id.clone());
                        level.push(blocker.clone());
                    }
                }
            }
            if is_cut_short {
                let what = "tasks visited by a cycle check, and the blocker waits on more; no cycle was found";
                return Err(graph_limit(CYCLE_CHECK_TASKS, what).into());
            }
        }
        Ok(())
    }
}

fn gates_in(edges: &[Edge]) -> Vec<SignalId> {
    edges.iter().filter_map(|edge| edge.on.gate()).collect()
}

fn cycle(dependent: &TaskId, last: &TaskId, reached_from: &HashMap<TaskId, TaskId>) -> Error {
    let mut path = vec![dependent];
    path.extend(std::iter::successors(Some(last), |id| reached_from.get(id)));
    path.reverse();
    cycle_through(&path)
}
