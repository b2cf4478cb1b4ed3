//! Tasks that an agent adds while it works unattended. Each waits for a person to start it, and has to be merged.

use super::TaskFields;
use crate::domain::{DeliveryKind, DoneWhen, Label, Location, Task, TaskState};

/// What a proposal takes from the task whose run makes it.
#[derive(Clone, Debug)]
pub struct ProposalSource {
    base_repo: Option<Location>,
    base_branch: Option<Label>,
    pub plan: Option<Label>,
}

impl ProposalSource {
    pub fn of(task: &Task) -> Self {
        Self { base_repo: task.base_repo.clone(), base_branch: task.base_branch.clone(), plan: task.plan.clone() }
    }

    /// The fields that the new task gets in place of those that the agent gave.
    pub fn confine(&self, given: &TaskFields) -> TaskFields {
        let mut fields = given.clone();
        if matches!(given.state, None | Some(TaskState::Ready)) {
            fields.state = Some(TaskState::Todo);
        }
        if given.expects != Some(DeliveryKind::Report) {
            fields.done_when = Some(DoneWhen::Merged);
        }
        if given.base_repo.is_none() {
            fields.base_repo.clone_from(&self.base_repo);
            fields.base_branch = given.base_branch.clone().or(self.base_branch.clone());
        }
        fields
    }
}
