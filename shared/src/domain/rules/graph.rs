//! Adding, changing and removing a task's edges.
//!
//! An edge is only ever set from its blocker's present state, so repeating a step does no harm.
//! No edge becomes unsatisfied under a live run.

use super::Change;
use crate::domain::{
    BlockerProgress, Code, Dependency, DependencyId, Edge, Error, EventKind, External, HoldReason, Identity, Label,
    Result, Target, Task, TaskId, json_bytes,
    limits::{BLOCKERS, DEPENDENTS, GITHUB_PULLS, SHORT_STATE_BYTES},
};

pub fn graph_limit(limit: usize, what: impl std::fmt::Display) -> Error {
    Code::TaskDependencyLimitExceeded.because(format!("the limit is {limit} {what}")).with("limit", limit)
}

/// `path` starts and ends with the same task, and each waits on the next.
pub fn cycle_through(path: &[impl std::fmt::Display + serde::Serialize]) -> Error {
    const NAMED: usize = 12;
    let named: Vec<_> = path.iter().take(NAMED).map(ToString::to_string).collect();
    let rest = if path.len() > NAMED { " → …" } else { "" };
    let message = format!("these would wait on each other for ever: {}{rest}", named.join(" → "));
    Code::TaskDependencyCycle.because(message).with("path", path)
}

fn set_only_by_decision() -> Error {
    Code::Forbidden.because("an `approval` edge takes no `state`; only `approvals.decide` sets it")
}

fn satisfaction(satisfied: bool) -> &'static str {
    if satisfied { "satisfied" } else { "unsatisfied" }
}

impl Task {
    pub fn has_room_to_block(&self, count: usize) -> bool {
        self.dependents.len() + count <= DEPENDENTS
    }

    /// Refuses to be the blocker of `count` more tasks of `dependent`'s ring if it can't be.
    pub fn require_room_to_block(&self, dependent: &Task, count: usize) -> Result<()> {
        if self.ring != dependent.ring {
            let message =
                format!("{} is in ring `{}`, so it can't block a task of `{}`", self.id, self.ring, dependent.ring);
            return Err(Code::TaskDependencyCrossRing.because(message));
        }
        if !self.has_room_to_block(count) {
            let what = format_args!("unfinished dependents a task, and {} would pass it", self.id);
            return Err(graph_limit(DEPENDENTS, what));
        }
        Ok(())
    }
}

impl Change {
    /// Without `blocker`, an edge to a task stays unsatisfied
    /// until `follow` is called for it.
    pub fn add_dependency(&mut self, edge: &Edge, blocker: Option<&mut Task>) -> Result<()> {
        if edge.blocker() == Some(&self.task.id) {
            return Err(Code::TaskDependencySelf.because("a task can't wait on itself"));
        }
        if self.task.dependencies.iter().any(|known| known.on.is_same_as(&edge.on)) {
            return Err(Code::TaskDependencyDuplicate.because(format!("the task already waits on {}", edge.on)));
        }
        if self.task.dependencies.len() >= BLOCKERS {
            return Err(graph_limit(BLOCKERS, "blockers a task"));
        }
        if edge.on.is_decided_approval() {
            return Err(set_only_by_decision());
        }
        let is_pull = |on: &Target| on.external().and_then(External::pull).is_some();
        if is_pull(&edge.on) && self.task.dependencies.iter().filter(|known| is_pull(&known.on)).count() >= GITHUB_PULLS
        {
            return Err(graph_limit(GITHUB_PULLS, "edges to GitHub pull requests a task"));
        }
        self.task.dependencies_made += 1;
        let mut dependency = Dependency {
            number: self.task.dependencies_made,
            satisfied: edge.on.external().is_some_and(External::is_satisfied),
            on: edge.on.clone(),
            must_succeed: edge.must_succeed,
            is_dead_end: false,
            is_unlisted: false,
            created_at: self.now,
        };
        if let Some(blocker) = blocker {
            blocker.require_room_to_block(&self.task, 1)?;
            blocker.dependents.insert(self.task.id.clone());
            dependency.follow(blocker.progress());
        }
        self.require_idle_unless(dependency.satisfied)?;
        self.task.dependencies.push(dependency.clone());
        if edge.on.external().is_some() {
            self.task.require_room_for_externals(0)?;
        }
        self.record_edge(EventKind::DependencyAdded, &dependency, None);
        Ok(())
    }

    pub fn observe_external(&mut self, id: &DependencyId, state: &Label) -> Result<Dependency> {
        let (position, bytes_before) = (self.dependency_position(id)?, self.task.external_bytes());
        let dependency = &mut self.task.dependencies[position];
        let Target::External(external) = &mut dependency.on else {
            return Err(Error::invalid("state", "can only be set on an external edge; this one follows its blocker"));
        };
        if external.approval_id().is_some() {
            return Err(set_only_by_decision());
        }
        external.state = Some(state.clone());
        let was_satisfied = std::mem::replace(&mut dependency.satisfied, external.is_satisfied());
        let dependency = dependency.clone();
        if json_bytes(state) > SHORT_STATE_BYTES {
            self.task.require_room_for_externals(bytes_before)?;
        }
        self.require_idle_unless(dependency.satisfied)?;
        self.record_edge(EventKind::DependencyUpdated, &dependency, Some(was_satisfied));
        Ok(dependency)
    }

    pub fn remove_dependency(&mut self, caller: &Identity, id: &DependencyId) -> Result<Dependency> {
        let position = self.dependency_position(id)?;
        let dependency = self.task.dependencies.remove(position);
        if dependency.on.approval_id().is_some() {
            caller.require_admin("remove an `approval` edge")?;
        }
        self.record_edge(EventKind::DependencyRemoved, &dependency, Some(dependency.satisfied));
        Ok(dependency)
    }

    /// Sets this task's edge to `blocker`, if it has one, from the blocker's present state.
    pub fn follow(&mut self, blocker: &Task) -> Result<()> {
        let Some(dependency) = self.task.dependencies.iter_mut().find(|edge| edge.blocker() == Some(&blocker.id))
        else {
            return Ok(());
        };
        dependency.follow(blocker.progress());
        let satisfied = dependency.satisfied;
        self.require_idle_unless(satisfied)?;
        self.announce_readiness();
        Ok(())
    }

    /// Has `blocker` list this task, and follows it. A blocker with no room, which racing plans can cause, is lost.
    pub fn link_to(&mut self, blocker: &mut Task) -> Result<()> {
        if !blocker.dependents.contains(&self.task.id) && !blocker.has_room_to_block(1) {
            self.lose_blocker(&blocker.id, blocker.progress());
            return Ok(());
        }
        blocker.dependents.insert(self.task.id.clone());
        self.mark_listing(&blocker.id, true);
        self.follow(blocker)
    }

    /// Takes this finished task off `blocker`'s list. It keeps its edge.
    pub fn unlist_from(&mut self, blocker: &mut Task) {
        blocker.dependents.remove(&self.task.id);
        blocker.has_unlisted_dependents = true;
        self.mark_listing(&blocker.id, false);
    }

    fn mark_listing(&mut self, blocker: &TaskId, is_listed: bool) {
        for edge in self.task.dependencies.iter_mut().filter(|edge| edge.blocker() == Some(blocker)) {
            edge.is_unlisted = !is_listed;
        }
    }

    /// Drops the edge to a blocker that it can't keep. If it was still waiting, a person has to say that it may start.
    pub fn lose_blocker(&mut self, blocker: &TaskId, progress: BlockerProgress) {
        let Some(position) = self.task.dependencies.iter().position(|edge| edge.blocker() == Some(blocker)) else {
            return;
        };
        let dependency = self.task.dependencies.remove(position);
        let was_waiting = !dependency.satisfied && !dependency.is_satisfied_by(progress);
        // To a finished task this is no news, and an event would make it look too recent to prune.
        if self.task.is_terminal() {
            return;
        }
        if was_waiting && self.task.hold.is_none() {
            self.hold(HoldReason::QuarantinedDependency);
        }
        self.record_edge(EventKind::DependencyRemoved, &dependency, Some(dependency.satisfied));
    }

    pub fn waits_on(&self, blocker: &TaskId) -> bool {
        self.task.blockers().any(|id| id == blocker)
    }

    fn dependency_position(&self, id: &DependencyId) -> Result<usize> {
        let is_it = |dependency: &Dependency| DependencyId::of(&self.task.id, dependency.number) == *id;
        self.task.dependencies.iter().position(is_it).ok_or_else(|| id.not_found())
    }

    fn require_idle_unless(&self, satisfied: bool) -> Result<()> {
        let Some(run) = self.task.run.as_ref().filter(|_| !satisfied) else { return Ok(()) };
        let message = format!(
            "this would block {} while `{}` is working on it; wait for the run, or have it call `tasks.release` with \
                `blocked_by`",
            self.task.id, run.claimant
        );
        Err(Code::TaskDependencyActiveExecutionConflict.because(message).with("task_id", &self.task.id))
    }

    pub(super) fn record_edge(&mut self, kind: EventKind, dependency: &Dependency, was_satisfied: Option<bool>) {
        // A draft's edges are part of its creation.
        if self.task.version == 0 {
            return;
        }
        let id = DependencyId::of(&self.task.id, dependency.number);
        let to = if kind == EventKind::DependencyRemoved { "removed" } else { satisfaction(dependency.satisfied) };
        self.record(kind).about(id).moved(was_satisfied.map(satisfaction), to);
        self.announce_readiness();
    }
}
