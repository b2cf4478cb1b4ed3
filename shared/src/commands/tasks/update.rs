use std::collections::BTreeSet;

use crate::{
    commands::prelude::*,
    features::{authors, tasks},
};

/// Change a task's fields, or move an unclaimed one among `triage`, `todo`, `ready` and `blocked`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct UpdateTask {
    pub task_id: TaskId,
    /// One line that says what to do.
    pub title: Option<Title>,
    #[serde(flatten)]
    pub fields: TaskFields,
    /// Fields to put back to their defaults.
    pub clear: Option<BTreeSet<Clearable>>,
    /// Refuse unless the task is at this `version`.
    pub expected_version: Option<u64>,
}

impl Command for UpdateTask {
    const SPEC: Spec =
        Spec::new("tasks.update", Patch, "/tasks/{task_id}", "$TASK --priority 5 --clear assignee").destructive();
    type Outcome = SavedTask;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<SavedTask> {
        let mut change = tasks::open(tx, &self.task_id).await?;
        let before = change.task.clone();
        before.require_version(self.expected_version)?;
        let ring = tasks::enter_ring(tx, &before.ring).await?;
        tasks::check_assignee(tx, &ring, &self.fields).await?;
        change.edit(&ring, self.title.as_ref(), &self.fields, &self.clear.clone().unwrap_or_default())?;
        let is_author = change.task.is_laxer_than(&before) && authors::has_held_a_run(tx, &change).await?;
        let editor = Editor { identity: &tx.caller, is_author, named_the_gate: self.fields.done_when.is_some() };
        change.guard_gate(&before, &ring, &editor)?;
        change.settle_submission();
        Ok(SavedTask::save(tx, change))
    }
}
