//! A task, with everything about it that is still live: its edges, its run and its checkouts.
//!
//! They share one record, so one read sees a consistent task and one condition guards it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    BlockerProgress, Capability, Checkout, DeliveryId, DeliveryKind, Dependency, DoneWhen, Label, Location, Name, Run,
    RunId, SignalId, TaskId, Text, Time, Title, UsageTotal, display_as_wire_name, is_default, limits::DEFAULT_FAILURES,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    Triage,
    Todo,
    Ready,
    Blocked,
    Done,
    Cancelled,
    Archived,
}

impl TaskState {
    pub fn is_terminal(self) -> bool {
        matches!(self, TaskState::Done | TaskState::Cancelled | TaskState::Archived)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExecutionState {
    Idle,
    InFlight,
    Degraded,
}

/// Where people and runs have put a task. `blocked` is missing because it is derived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Triage,
    Todo,
    Ready,
    Done,
    Cancelled,
    Archived,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HoldReason {
    RetriesExhausted,
    GaveUp,
    ProtocolViolation,
    ReleaseLoop,
    LandingFailed,
    Rejected,
    QuarantinedDependency,
    Manual,
}

/// Why a task waits for a person. `tasks.retry` lifts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Hold {
    pub reason: HoldReason,
    pub since: Time,
}

/// Something that came against a task's work after the task was done. Reopening or archiving the task clears it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Dispute {
    pub delivery_id: DeliveryId,
    pub objection: String,
    pub since: Time,
}

/// An agent has weakened the task's gate. That is for others' work: if it claims the task, the gate comes back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiver {
    pub by: Name,
    pub gate: DoneWhen,
    pub expects: Option<DeliveryKind>,
}

display_as_wire_name!(TaskState, ExecutionState, HoldReason);

#[serde_with::apply(
    Option => #[serde(default, skip_serializing_if = "Option::is_none")],
    Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")],
    BTreeSet => #[serde(default, skip_serializing_if = "BTreeSet::is_empty")],
    u32 => #[serde(default, skip_serializing_if = "is_default")],
    bool => #[serde(default, skip_serializing_if = "is_default")],
    i32 => #[serde(default, skip_serializing_if = "is_default")],
    DoneWhen => #[serde(default, skip_serializing_if = "is_default")],
)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub id: TaskId,
    pub ring: Name,
    pub title: Title,
    pub stage: Stage,
    /// The number of events so far.
    pub version: u64,
    pub created_by: Name,
    /// The run whose key created it.
    pub created_by_run: Option<RunId>,
    pub created_at: Time,
    pub updated_at: Time,
    pub completed_at: Option<Time>,
    /// `triage` or `todo`, if it was still that when it ended. Reopening returns it there.
    pub ended_as_draft: Option<Stage>,
    /// Who held the last run that has ended.
    pub last_worker: Option<Name>,

    pub body: Option<Text>,
    pub metadata: Option<Text>,
    pub spawn_hint: Option<Text>,
    pub priority: i32,
    pub capabilities: BTreeSet<Capability>,
    pub assignee: Option<Name>,
    pub base_repo: Option<Location>,
    pub base_branch: Option<Label>,
    pub not_before: Option<Time>,
    pub max_failures: Option<u32>,
    pub max_runtime_seconds: Option<u32>,
    pub expects: Option<DeliveryKind>,
    pub done_when: DoneWhen,
    pub waiver: Option<Waiver>,
    pub task_spec_revision: Option<Label>,
    /// The plan that made it.
    pub plan: Option<Label>,

    pub hold: Option<Hold>,
    pub dispute: Option<Dispute>,
    /// The signal that told its creator of the hold or the dispute.
    #[serde(rename = "hold_alert")]
    pub alert: Option<SignalId>,
    pub retry_at: Option<Time>,
    pub failures: u32,
    pub quick_releases: u32,
    pub delayed_releases: u32,
    /// How often a lander has sent its work back.
    pub send_backs: u32,
    pub excused_releases: u32,
    /// Those of them that came after another task had succeeded, which casts doubt on the excuse.
    pub lone_excuses: u32,
    pub last_excused_at: Option<Time>,
    /// How many attempts there had been when the counts above were last cleared.
    pub counts_cleared_after: u32,
    pub usage: Option<UsageTotal>,

    pub run: Option<Run>,
    pub checkouts: Vec<Checkout>,
    pub dependencies: Vec<Dependency>,
    pub dependents: BTreeSet<TaskId>,
    /// Finished dependents have been taken off that list, to make room.
    pub has_unlisted_dependents: bool,
    pub graph_revision: u32,
    /// The last approval requests to have been decided while the task waited on them.
    pub answers: Vec<SignalId>,

    // Children are numbered from these.
    pub attempts: u32,
    pub comments: u32,
    pub comments_deleted: u32,
    pub checkouts_made: u32,
    pub dependencies_made: u32,
}

impl Task {
    pub fn new(id: TaskId, ring: Name, title: Title, created_by: Name, now: Time) -> Self {
        Self {
            id,
            ring,
            title,
            stage: Stage::Ready,
            version: 0,
            created_by,
            created_by_run: None,
            created_at: now,
            updated_at: now,
            completed_at: None,
            ended_as_draft: None,
            last_worker: None,
            body: None,
            metadata: None,
            spawn_hint: None,
            priority: 0,
            capabilities: BTreeSet::new(),
            assignee: None,
            base_repo: None,
            base_branch: None,
            not_before: None,
            max_failures: None,
            max_runtime_seconds: None,
            expects: None,
            done_when: DoneWhen::default(),
            waiver: None,
            task_spec_revision: None,
            plan: None,
            hold: None,
            dispute: None,
            alert: None,
            retry_at: None,
            failures: 0,
            quick_releases: 0,
            delayed_releases: 0,
            send_backs: 0,
            excused_releases: 0,
            lone_excuses: 0,
            last_excused_at: None,
            counts_cleared_after: 0,
            usage: None,
            run: None,
            checkouts: Vec::new(),
            dependencies: Vec::new(),
            dependents: BTreeSet::new(),
            has_unlisted_dependents: false,
            graph_revision: 0,
            answers: Vec::new(),
            attempts: 0,
            comments: 0,
            comments_deleted: 0,
            checkouts_made: 0,
            dependencies_made: 0,
        }
    }

    pub fn state(&self) -> TaskState {
        match self.stage {
            Stage::Done => TaskState::Done,
            Stage::Cancelled => TaskState::Cancelled,
            Stage::Archived => TaskState::Archived,
            Stage::Triage | Stage::Todo | Stage::Ready if self.hold.is_some() => TaskState::Blocked,
            Stage::Ready if self.unsatisfied().next().is_some() => TaskState::Blocked,
            Stage::Triage => TaskState::Triage,
            Stage::Todo => TaskState::Todo,
            Stage::Ready => TaskState::Ready,
        }
    }

    pub fn execution_state(&self) -> ExecutionState {
        use HoldReason::*;
        match self.hold.map(|hold| hold.reason) {
            Some(RetriesExhausted | GaveUp | ProtocolViolation | ReleaseLoop | LandingFailed) => {
                ExecutionState::Degraded
            }
            None if self.run.is_some() => ExecutionState::InFlight,
            Some(Rejected | QuarantinedDependency | Manual) | None => ExecutionState::Idle,
        }
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self.stage, Stage::Done | Stage::Cancelled | Stage::Archived)
    }

    pub fn unsatisfied(&self) -> impl Iterator<Item = &Dependency> {
        self.dependencies.iter().filter(|dependency| !dependency.satisfied)
    }

    pub fn blockers(&self) -> impl Iterator<Item = &TaskId> {
        self.dependencies.iter().filter_map(Dependency::blocker)
    }

    /// The texts that a later change can replace or push out. Those of an ended run stay as they are.
    pub fn replaceable_texts(&self) -> impl Iterator<Item = &Text> {
        let own = [&self.body, &self.metadata, &self.spawn_hint].into_iter().flatten();
        own.chain(self.run.iter().flat_map(Run::texts))
    }

    pub fn has_attempt(&self, attempt: u32) -> bool {
        (1..=self.attempts).contains(&attempt)
    }

    pub fn releases(&self) -> u32 {
        self.quick_releases + self.delayed_releases + self.excused_releases
    }

    pub fn failure_limit(&self) -> u32 {
        self.max_failures.unwrap_or(DEFAULT_FAILURES)
    }

    /// When `claim_next` may first offer the task.
    pub fn offered_from(&self) -> Option<Time> {
        self.not_before.max(self.retry_at)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub task: TaskId,
    pub number: u32,
    pub author: Name,
    /// The run whose key wrote it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<RunId>,
    pub text: Text,
    pub at: Time,
}

impl Task {
    pub fn progress(&self) -> BlockerProgress {
        match self.completed_at {
            Some(_) => BlockerProgress::Succeeded,
            None if self.is_terminal() => BlockerProgress::Abandoned,
            None => BlockerProgress::Unfinished,
        }
    }
}
