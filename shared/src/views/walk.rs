//! Walking the graph for people: what to draw, and what is at the root of a wait.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::contract::prelude::*;

/// The most tasks that one walk reads.
pub const WALKED_TASKS: usize = limits::CYCLE_CHECK_TASKS;

/// Tasks that have been read, in order of creation.
#[derive(Default)]
pub struct Walk {
    pub tasks: BTreeMap<TaskId, Task>,
    pub is_cut_short: bool,
}

impl Walk {
    pub fn from(tasks: impl IntoIterator<Item = Task>) -> Self {
        Self { tasks: tasks.into_iter().map(|task| (task.id.clone(), task)).collect(), is_cut_short: false }
    }

    /// Reads those of `ids` that it doesn't have yet.
    pub async fn add(&mut self, reader: &Reader<'_>, ids: impl IntoIterator<Item = TaskId>) -> Result<()> {
        let unread: BTreeSet<_> = ids.into_iter().filter(|id| !self.tasks.contains_key(id)).collect();
        let found = reader.tasks(unread.iter().map(keys::task).collect()).await?;
        self.tasks.extend(found.into_iter().map(|task| (task.id.clone(), task)));
        Ok(())
    }

    /// Reads whatever `next` leads to from `start`, and on from there, a level to a read.
    pub async fn follow(
        &mut self,
        reader: &Reader<'_>,
        start: Vec<TaskId>,
        next: impl Fn(&Task) -> Vec<TaskId> + Sync,
    ) -> Result<()> {
        let mut level = start;
        while !level.is_empty() {
            let reached = level.iter().filter_map(|id| self.tasks.get(id)).flat_map(&next);
            let unseen: BTreeSet<_> = reached.filter(|id| !self.tasks.contains_key(id)).collect();
            let room = WALKED_TASKS.saturating_sub(self.tasks.len());
            self.is_cut_short |= unseen.len() > room;
            level = unseen.into_iter().take(room).collect();
            self.add(reader, level.clone()).await?;
        }
        Ok(())
    }

    /// Reads everything that the tasks so far are waiting for.
    pub async fn follow_waits(&mut self, reader: &Reader<'_>) -> Result<()> {
        let waited_for = |task: &Task| {
            // An ended task that still blocks is a dead end; what it once waited for doesn't matter.
            task.unsatisfied().filter(|_| !task.is_terminal()).filter_map(Dependency::blocker).cloned().collect()
        };
        self.follow(reader, self.tasks.keys().cloned().collect(), waited_for).await
    }

    /// What is being waited for and is not itself waiting for a task: nothing behind it moves until it does.
    pub fn roots(&self) -> Vec<Root<'_>> {
        let mut roots: BTreeMap<String, Root<'_>> = BTreeMap::new();
        for waiter in self.tasks.values().filter(|task| !task.is_terminal()) {
            for dependency in waiter.unsatisfied() {
                let blocker = dependency.blocker().and_then(|id| self.tasks.get(id));
                let is_only_passing_it_on = |task: &Task| {
                    task.stage == Stage::Ready && task.hold.is_none() && task.state() == TaskState::Blocked
                };
                if blocker.is_some_and(is_only_passing_it_on) || (blocker.is_none() && dependency.blocker().is_some()) {
                    continue;
                }
                // Each external edge is set on its own task, so each is a root of its own.
                let name = blocker.map_or_else(
                    || DependencyId::of(&waiter.id, dependency.number).to_string(),
                    |task| task.id.to_string(),
                );
                roots.entry(name).or_insert(Root { waiter, dependency, blocker });
            }
        }
        roots.into_values().collect()
    }

    /// Each root, after how many of the tasks read wait on it, directly or through others.
    pub fn weighed_roots(&self) -> Vec<(usize, Root<'_>)> {
        // By number, since each root takes a walk of its own and ids are slow to look up.
        let numbers: HashMap<_, _> = self.tasks.keys().zip(0..).collect();
        let mut waiters = vec![Vec::new(); numbers.len()];
        for (number, task) in self.tasks.values().enumerate().filter(|(_, task)| !task.is_terminal()) {
            let blockers = task.unsatisfied().filter_map(|edge| numbers.get(edge.blocker()?));
            blockers.for_each(|blocker: &usize| waiters[*blocker].push(number));
        }
        let weigh = |root: &Root<'_>| {
            let (mut is_seen, mut count) = (vec![false; numbers.len()], usize::from(root.blocker.is_none()));
            let mut unvisited = vec![numbers[&root.blocker.unwrap_or(root.waiter).id]];
            while let Some(task) = unvisited.pop() {
                for &waiter in &waiters[task] {
                    if !is_seen[waiter] {
                        is_seen[waiter] = true;
                        count += 1;
                        unvisited.push(waiter);
                    }
                }
            }
            count
        };
        self.roots().into_iter().map(|root| (weigh(&root), root)).collect()
    }
}

pub struct Root<'a> {
    /// The oldest task that waits on it directly.
    pub waiter: &'a Task,
    pub dependency: &'a Dependency,
    /// None for something outside Chorus.
    pub blocker: Option<&'a Task>,
}
