use crate::{
    commands::prelude::*,
    features::{authors, tasks},
};

/// Put an unclaimed task away. It counts as ended for its dependents.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ArchiveTask {
    pub task_id: TaskId,
}

impl Command for ArchiveTask {
    const SPEC: Spec = Spec::new("tasks.archive", Post, "/tasks/{task_id}/archive", "$TASK");
    type Outcome = MayUnblock<SavedTask>;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Self::Outcome> {
        let mut change = tasks::open(tx, &self.task_id).await?;
        authors::require_no_shortcut(tx, &change, &format!("archive {}", self.task_id)).await?;
        let is_author = change.task.dispute.is_some() && authors::has_held_a_run(tx, &change).await?;
        change.task.require_may_archive(&tx.caller, is_author)?;
        change.archive()?;
        tasks::withdraw_alert(tx, &mut change).await?;
        Ok(MayUnblock(SavedTask::save(tx, change)))
    }
}
