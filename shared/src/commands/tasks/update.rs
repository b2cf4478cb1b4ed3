use std::collections::BTreeSet;

use crate::commands::prelude::*;

/// Change a task's fields, or move an unclaimed one among `triage`, `todo`, `ready` and `blocked`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct UpdateTask {
    task_id: TaskId,
    /// One line that says what to do.
    title: Option<Title>,
    #[serde(flatten)]
    fields: TaskFields,
    /// Fields to put back to their defaults.
    clear: Option<BTreeSet<Clearable>>,
    /// Refuse unless the task is at this `version`.
    expected_version: Option<u64>,
}

impl Command for UpdateTask {
    const SPEC: Spec =
        Spec::new("tasks.update", Patch, "/tasks/{task_id}", "$TASK --priority 5 --clear assignee").destructive();
    type Outcome = SavedTask;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<SavedTask> {
        let mut change = tx.open(&self.task_id).await?;
        let before = change.task.clone();
        if let Some(expected) = self.expected_version.filter(|expected| *expected != before.version) {
            let message = format!("{} is at version {}, not {expected}; read it again", before.id, before.version);
            return Err(Code::TaskVersionConflict.because(message).with("version", before.version).into());
        }
        let ring = tx.enter(&before.ring).await?;
        tx.check_assignee(&ring, &self.fields).await?;
        change.edit(&ring, self.title.as_ref(), &self.fields, &self.clear.clone().unwrap_or_default())?;
        change.task.require_rings_gate(Some(&before), &ring, &tx.caller)?;
        let has_new_terms = (change.task.done_when, change.task.expects) != (before.done_when, before.expects);
        if self.fields.done_when.is_some() || has_new_terms {
            change.note_waiver(&before, &tx.caller);
        }
        if change.task.is_laxer_than(&before) && tx.has_held_a_run(&change).await? {
            let message = "you have held a run of this task, so someone else must weaken its `done_when` or `expects`";
            return Err(Code::Forbidden.because(message).into());
        }
        change.settle_submission();
        Ok(SavedTask::save(tx, change))
    }
}
