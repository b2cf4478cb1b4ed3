use crate::commands::prelude::*;

/// Put an unclaimed task away. It counts as ended for its dependents.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ArchiveTask {
    task_id: TaskId,
}

impl Command for ArchiveTask {
    const SPEC: Spec = Spec::new("tasks.archive", Post, "/tasks/{task_id}/archive", "$TASK");
    type Outcome = MayUnblock<SavedTask>;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<Self::Outcome> {
        let mut change = tx.open(&self.task_id).await?;
        tx.require_no_shortcut(&change, &format!("archive {}", self.task_id)).await?;
        if change.task.dispute.is_some() && !tx.caller.is_admin && tx.has_held_a_run(&change).await? {
            let message = "your work on this task is disputed, so someone else must archive it";
            return Err(Code::Forbidden.because(message).into());
        }
        change.archive()?;
        tx.withdraw_alert(&mut change).await?;
        Ok(MayUnblock(SavedTask::save(tx, change)))
    }
}
