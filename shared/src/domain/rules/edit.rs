//! The fields of a task that callers set, when creating it and later.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Change;
use crate::domain::{
    Capability, Code, DeliveryKind, DoneWhen, Error, EventKind, HoldReason, Label, Location, Metadata, Name, Prose,
    Result, Ring, Stage, Task, TaskId, TaskState, Time, Title, display_as_wire_name, limits, to_json,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct TaskFields {
    /// What to do, in as much detail as the worker needs.
    pub body: Option<Prose>,
    /// `ready` (the default), or `triage` or `todo`, which never start by themselves. In an update, `blocked` holds it.
    pub state: Option<TaskState>,
    /// Higher goes first. Default 0.
    pub priority: Option<i32>,
    /// What a worker must offer to be given the task.
    #[schemars(length(max = limits::TASK_CAPABILITIES))]
    pub capabilities: Option<BTreeSet<Capability>>,
    /// The only identity that may claim it.
    pub assignee: Option<Name>,
    /// The repository to work in.
    pub base_repo: Option<Location>,
    /// The branch to start from.
    pub base_branch: Option<Label>,
    /// Advice for whatever starts the worker.
    pub spawn_hint: Option<Prose>,
    /// Any JSON object of your own.
    pub metadata: Option<Metadata>,
    /// No claim before this time.
    pub not_before: Option<Time>,
    /// Failed attempts before the task is held. Default 3.
    #[schemars(range(min = 1, max = limits::FAILURES))]
    pub max_failures: Option<u32>,
    /// How long an attempt may last, however it heartbeats. A change applies from the next attempt.
    #[schemars(range(min = 1, max = limits::DELAY_SECONDS))]
    pub max_runtime_seconds: Option<u32>,
    /// The kind that the primary delivery must be.
    pub expects: Option<DeliveryKind>,
    /// What the primary delivery needs before the task is done. Default: the ring's setting.
    pub done_when: Option<DoneWhen>,
    /// Your name for the format of the body. Default `manual/v1`.
    pub task_spec_revision: Option<Label>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Clearable {
    Body,
    Priority,
    Capabilities,
    Assignee,
    BaseRepo,
    BaseBranch,
    SpawnHint,
    Metadata,
    NotBefore,
    MaxFailures,
    MaxRuntimeSeconds,
    Expects,
    DoneWhen,
    TaskSpecRevision,
}
display_as_wire_name!(Clearable);

/// Nobody can merge a report, so approval is the nearest that it comes to a ring's `merged`.
pub(super) fn default_gate(ring: &Ring, expects: Option<DeliveryKind>) -> DoneWhen {
    if expects == Some(DeliveryKind::Report) { ring.done_when.min(DoneWhen::Approved) } else { ring.done_when }
}

fn set<T: Clone>(slot: &mut Option<T>, given: &Option<T>) {
    if given.is_some() {
        slot.clone_from(given);
    }
}

impl Task {
    pub fn require_version(&self, expected: Option<u64>) -> Result<()> {
        let Some(expected) = expected.filter(|expected| *expected != self.version) else { return Ok(()) };
        let message = format!("{} is at version {}, not {expected}; read it again", self.id, self.version);
        Err(Code::TaskVersionConflict.because(message).with("version", self.version))
    }
}

impl Change {
    /// A task that has no event yet: add its edges, then call `announce_creation`.
    pub fn draft(id: TaskId, ring: &Ring, title: &Title, fields: &TaskFields, actor: &Name, now: Time) -> Result<Self> {
        let mut task = Task::new(id, ring.name.clone(), title.clone(), actor.clone(), now);
        task.stage = match fields.state.unwrap_or(TaskState::Ready) {
            TaskState::Triage => Stage::Triage,
            TaskState::Todo => Stage::Todo,
            TaskState::Ready => Stage::Ready,
            TaskState::Blocked | TaskState::Done | TaskState::Cancelled | TaskState::Archived => {
                return Err(Error::invalid("state", "of a new task must be `ready`, `todo` or `triage`"));
            }
        };
        task.done_when = default_gate(ring, fields.expects);
        let mut change = Self::open(task, actor.clone(), now);
        change.set_fields(fields)?;
        Ok(change)
    }

    pub fn edit(
        &mut self,
        ring: &Ring,
        title: Option<&Title>,
        fields: &TaskFields,
        clear: &BTreeSet<Clearable>,
    ) -> Result<()> {
        let given = serde_json::json!(fields);
        for field in clear {
            if !given[field.to_string()].is_null() {
                return Err(Error::invalid("clear", format!("names `{field}`, which is also being set")));
            }
            self.clear(*field, default_gate(ring, fields.expects.or(self.task.expects)));
        }
        if let Some(title) = title {
            self.task.title = title.clone();
        }
        self.set_fields(fields)?;
        let holds = fields.state.map(|state| self.move_to(state)).transpose()? == Some(true);
        self.announce(EventKind::TaskUpdated);
        if holds {
            self.hold(HoldReason::Manual);
        }
        Ok(())
    }

    /// Returns whether the move asks for a manual hold.
    fn move_to(&mut self, state: TaskState) -> Result<bool> {
        let is_held = self.task.hold.is_some();
        if state == self.task.state() && (state != TaskState::Blocked || is_held) {
            return Ok(false);
        }
        let verb = format!("set state {state} on");
        self.require_unfinished(&verb)?;
        self.require_unclaimed(&verb)?;
        if is_held {
            return Err(self.illegal(&verb, "it is held, and only `tasks.retry` lifts a hold"));
        }
        self.task.stage = match state {
            TaskState::Triage => Stage::Triage,
            TaskState::Todo => Stage::Todo,
            TaskState::Ready => Stage::Ready,
            TaskState::Blocked => return Ok(true),
            TaskState::Done => return Err(self.illegal(&verb, "only a completed run makes a task done")),
            TaskState::Cancelled => return Err(self.illegal(&verb, "use `tasks.cancel`")),
            TaskState::Archived => return Err(self.illegal(&verb, "use `tasks.archive`")),
        };
        Ok(false)
    }

    fn set_fields(&mut self, fields: &TaskFields) -> Result<()> {
        let Self { task, texts, .. } = self;
        set(&mut task.body, &fields.body.as_ref().map(|body| texts.keep(&body.0)));
        set(&mut task.spawn_hint, &fields.spawn_hint.as_ref().map(|hint| texts.keep(&hint.0)));
        set(&mut task.metadata, &fields.metadata.as_ref().map(|metadata| texts.keep(&to_json(metadata))));
        set(&mut task.assignee, &fields.assignee);
        set(&mut task.base_repo, &fields.base_repo);
        set(&mut task.base_branch, &fields.base_branch);
        set(&mut task.not_before, &fields.not_before);
        set(&mut task.max_failures, &fields.max_failures);
        set(&mut task.max_runtime_seconds, &fields.max_runtime_seconds);
        set(&mut task.expects, &fields.expects);
        set(&mut task.task_spec_revision, &fields.task_spec_revision);
        task.priority = fields.priority.unwrap_or(task.priority);
        task.done_when = fields.done_when.unwrap_or(task.done_when);
        if let Some(capabilities) = &fields.capabilities {
            task.capabilities.clone_from(capabilities);
        }
        if task.expects == Some(DeliveryKind::Report) && task.done_when == DoneWhen::Merged {
            return Err(Error::invalid(
                "done_when",
                "can't be `merged` on a task that expects a report; use `approved`",
            ));
        }
        Ok(())
    }

    fn clear(&mut self, field: Clearable, default_gate: DoneWhen) {
        let task = &mut self.task;
        match field {
            Clearable::Body => task.body = None,
            Clearable::Priority => task.priority = 0,
            Clearable::Capabilities => task.capabilities.clear(),
            Clearable::Assignee => task.assignee = None,
            Clearable::BaseRepo => task.base_repo = None,
            Clearable::BaseBranch => task.base_branch = None,
            Clearable::SpawnHint => task.spawn_hint = None,
            Clearable::Metadata => task.metadata = None,
            Clearable::NotBefore => task.not_before = None,
            Clearable::MaxFailures => task.max_failures = None,
            Clearable::MaxRuntimeSeconds => task.max_runtime_seconds = None,
            Clearable::Expects => task.expects = None,
            Clearable::DoneWhen => task.done_when = default_gate,
            Clearable::TaskSpecRevision => task.task_spec_revision = None,
        }
    }
}
