//! An edge from a task to what it waits on. `blocked_by` and `blocks` are projections of these.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Label, Name, SignalId, TaskId, Time, is_default};

const SATISFYING_STATES: [&str; 6] = ["completed", "merged", "resolved", "satisfied", "done", "approved"];

/// Something outside Chorus, such as a pull request or a ticket.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct External {
    /// Where it lives, such as `github`. With `approval`, the id is that of an `approval_request` signal.
    pub system: Name,
    /// Its id there.
    pub id: Label,
    /// `completed`, `merged`, `resolved`, `satisfied`, `done` and `approved` satisfy the edge.
    pub state: Option<Label>,
}

impl External {
    const APPROVAL_SYSTEM: &str = "approval";

    pub fn of_approval(id: &SignalId) -> Self {
        Self { system: Name::known(Self::APPROVAL_SYSTEM), id: Label(id.to_string()), state: None }
    }

    /// The approval request that this stands for, if it does.
    pub fn approval_id(&self) -> Option<SignalId> {
        (self.system.as_str() == Self::APPROVAL_SYSTEM).then(|| SignalId::from_text(&self.id.0))
    }

    pub fn is_satisfied(&self) -> bool {
        let state = self.state.as_ref().map_or("", |state| state.0.trim());
        SATISFYING_STATES.iter().any(|satisfying| satisfying.eq_ignore_ascii_case(state))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Target {
    Task(TaskId),
    External(External),
}

impl Target {
    pub fn is_decided_approval(&self) -> bool {
        self.external().is_some_and(|external| external.approval_id().is_some() && external.state.is_some())
    }

    pub fn external(&self) -> Option<&External> {
        match self {
            Target::External(external) => Some(external),
            Target::Task(_) => None,
        }
    }

    pub fn approval_id(&self) -> Option<SignalId> {
        match self {
            Target::External(external) => external.approval_id(),
            Target::Task(_) => None,
        }
    }

    pub fn is_same_as(&self, other: &Target) -> bool {
        match (self, other) {
            (Target::External(a), Target::External(b)) => a.system == b.system && a.id == b.id,
            _ => self == other,
        }
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Target::Task(id) => id.fmt(formatter),
            Target::External(external) => write!(formatter, "{} {}", external.system, external.id.0),
        }
    }
}

/// An edge that a caller asks for.
#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    pub on: Target,
    pub must_succeed: bool,
}

impl Edge {
    pub fn blocker(&self) -> Option<&TaskId> {
        match &self.on {
            Target::Task(id) => Some(id),
            Target::External(_) => None,
        }
    }
}

#[serde_with::apply(bool => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dependency {
    pub number: u32,
    pub on: Target,
    pub must_succeed: bool,
    /// May lag behind a blocker that has just ended, but never behind one that was reopened.
    pub satisfied: bool,
    /// Its blocker had to succeed, and has ended in another way.
    pub is_dead_end: bool,
    /// Its blocker no longer lists this task, which had finished. `satisfied` is then as it was at that time.
    pub is_unlisted: bool,
    pub created_at: Time,
}

impl Dependency {
    pub fn blocker(&self) -> Option<&TaskId> {
        match &self.on {
            Target::Task(id) => Some(id),
            Target::External(_) => None,
        }
    }

    pub fn is_satisfied_by(&self, progress: BlockerProgress) -> bool {
        match progress {
            BlockerProgress::Unfinished => false,
            BlockerProgress::Abandoned => !self.must_succeed,
            BlockerProgress::Succeeded => true,
        }
    }

    pub fn follow(&mut self, progress: BlockerProgress) {
        self.satisfied = self.is_satisfied_by(progress);
        self.is_dead_end = progress == BlockerProgress::Abandoned && !self.satisfied;
    }
}

/// All that an edge needs to know of its blocker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockerProgress {
    Unfinished,
    /// Cancelled, or archived without having been done.
    Abandoned,
    Succeeded,
}
