//! Making a draft into the task that an older Chorus had.

use super::Change;
use crate::domain::{Hold, HoldReason, Stage, TaskId, TaskState};

impl Change {
    pub fn adopt(&mut self, id: TaskId, state: TaskState) {
        self.task.id = id;
        self.task.stage = match state {
            TaskState::Triage => Stage::Triage,
            TaskState::Todo => Stage::Todo,
            TaskState::Ready | TaskState::Blocked => Stage::Ready,
            TaskState::Done => Stage::Done,
            TaskState::Cancelled => Stage::Cancelled,
            TaskState::Archived => Stage::Archived,
        };
        self.task.completed_at = (state == TaskState::Done).then_some(self.now);
        self.task.hold = (state == TaskState::Blocked).then_some(Hold { reason: HoldReason::Manual, since: self.now });
    }

    /// The task has lost a blocker, so a person has to say that it may start.
    pub fn quarantine(&mut self) {
        if !self.task.is_terminal() {
            self.task.hold = Some(Hold { reason: HoldReason::QuarantinedDependency, since: self.now });
        }
    }

    /// A task that came as `blocked` stays held only if it has no edge to account for that.
    pub fn settle_adoption(&mut self) {
        self.task.hold.take_if(|hold| hold.reason == HoldReason::Manual && !self.task.dependencies.is_empty());
    }
}
