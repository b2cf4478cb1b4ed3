//! Walking the graph for people: what to draw, and what is at the root of a wait.

use std::collections::{BTreeMap, BTreeSet};

use crate::commands::prelude::*;

/// The most tasks that one walk reads.
pub const WALKED_TASKS: usize = limits::CYCLE_CHECK_TASKS;
const DRAWN_EDGES: usize = 10_000;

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

    /// Reads whatever `next` leads to from `start`, and on from there, a level to a read.
    pub async fn follow(
        &mut self,
        reader: &Reader<'_>,
        start: Vec<TaskId>,
        next: fn(&Task) -> Vec<TaskId>,
    ) -> Result<()> {
        let mut level = start;
        while !level.is_empty() {
            let reached = level.iter().filter_map(|id| self.tasks.get(id)).flat_map(next);
            let unseen: BTreeSet<_> = reached.filter(|id| !self.tasks.contains_key(id)).collect();
            let room = WALKED_TASKS.saturating_sub(self.tasks.len());
            self.is_cut_short |= unseen.len() > room;
            level = unseen.into_iter().take(room).collect();
            let found = reader.tasks(level.iter().map(keys::task).collect()).await?;
            self.tasks.extend(found.into_iter().map(|task| (task.id.clone(), task)));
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

    /// How many of the tasks read wait on this root, directly or through others.
    pub fn waiting_behind(&self, root: &Root<'_>) -> usize {
        let first = root.blocker.unwrap_or(root.waiter);
        let (mut seen, mut unvisited) = (BTreeSet::new(), vec![first]);
        while let Some(task) = unvisited.pop() {
            let waits = |dependent: &&Task| {
                !dependent.is_terminal() && dependent.unsatisfied().any(|edge| edge.blocker() == Some(&task.id))
            };
            let dependents = task.dependents.iter().filter_map(|id| self.tasks.get(id)).filter(waits);
            unvisited.extend(dependents.filter(|dependent| seen.insert(&dependent.id)));
        }
        seen.len() + usize::from(root.blocker.is_none())
    }
}

pub struct Root<'a> {
    /// The oldest task that waits on it directly.
    pub waiter: &'a Task,
    pub dependency: &'a Dependency,
    /// None for something outside Chorus.
    pub blocker: Option<&'a Task>,
}

impl Root<'_> {
    /// What state it is in, and the command that moves it on.
    pub fn advice(&self) -> (String, String) {
        let edge = format!("{} {}", self.waiter.id, DependencyId::of(&self.waiter.id, self.dependency.number));
        if let Some(gate) = self.dependency.on.gate() {
            return match self.waiter.hold {
                Some(hold) => (format!("held as {}", hold.reason), format!("chorus tasks retry {}", self.waiter.id)),
                None => ("waiting for an answer".into(), format!("chorus approvals decide {gate} --decision approved")),
            };
        }
        let Some(blocker) = self.blocker else {
            return (
                format!("waiting for {}", self.dependency.on),
                format!("chorus tasks dependencies update {edge} --state resolved"),
            );
        };
        let id = &blocker.id;
        match (blocker.stage, blocker.hold, &blocker.run) {
            (_, Some(hold), _) => (format!("held as {}", hold.reason), format!("chorus tasks retry {id}")),
            (_, _, Some(run)) if run.is_submitted() => {
                ("waiting for checks or review".into(), format!("chorus tasks explain {id}"))
            }
            (_, _, Some(run)) => (
                format!("being worked on by {}", run.claimant),
                format!("chorus runs get {}", RunId::of(id, run.attempt)),
            ),
            (Stage::Triage | Stage::Todo, ..) => {
                (format!("still in {}", blocker.state()), format!("chorus tasks update {id} --state ready"))
            }
            (Stage::Ready, ..) => ("ready and unclaimed".into(), format!("chorus tasks explain {id}")),
            _ if self.dependency.is_satisfied_by(blocker) => {
                ("finished a moment ago".into(), format!("chorus tasks get {}", self.waiter.id))
            }
            (Stage::Done | Stage::Cancelled | Stage::Archived, ..) => {
                (format!("{}, but it had to succeed", blocker.state()), format!("chorus tasks reopen {id}"))
            }
        }
    }
}

/// Tasks, and every edge that leaves one of them.
#[derive(Serialize, JsonSchema)]
pub struct Drawing {
    nodes: Vec<Node>,
    edges: Vec<DependencyView>,
    /// True if there was more than the 2,000 tasks or 10,000 edges that one reply holds.
    truncated: bool,
}

#[derive(Serialize, JsonSchema)]
struct Node {
    id: TaskId,
    /// The first 128 bytes.
    title: String,
    state: TaskState,
    execution_state: ExecutionState,
    hold: Option<Hold>,
}

impl From<Walk> for Drawing {
    fn from(walk: Walk) -> Self {
        let mut edges = walk
            .tasks
            .values()
            .flat_map(|task| task.dependencies.iter().map(|edge| DependencyView::new(&task.id, edge)));
        let node = |task: &Task| Node {
            id: task.id.clone(),
            title: excerpt(&task.title.0).to_owned(),
            state: task.state(),
            execution_state: task.execution_state(),
            hold: task.hold,
        };
        Self {
            nodes: walk.tasks.values().map(node).collect(),
            edges: edges.by_ref().take(DRAWN_EDGES).collect(),
            truncated: walk.is_cut_short || edges.next().is_some(),
        }
    }
}

/// For each held task that a run brought to that, what that run ended with.
pub async fn hold_causes(reader: &Reader<'_>, tasks: &[&Task]) -> Result<BTreeMap<TaskId, String>> {
    let ended: Vec<EndedRun> = reader
        .engine
        .store
        .get_many(tasks.iter().map(|task| keys::ended_run(&task.id, task.attempts)).collect())
        .await?;
    let caused = |ended: &&EndedRun| {
        tasks.iter().any(|task| task.id == ended.task && task.hold.map(|hold| hold.since) == ended.run.ended_at)
    };
    reader
        .render(|texts| {
            let cause = |ended: &EndedRun| {
                let why =
                    texts.show(&ended.task, ended.run.termination_reason.as_ref().or(ended.run.summary.as_ref())?);
                Some((ended.task.clone(), why[..why.floor_char_boundary(400)].replace('\n', " ")))
            };
            ended.iter().filter(caused).filter_map(cause).collect()
        })
        .await
}
