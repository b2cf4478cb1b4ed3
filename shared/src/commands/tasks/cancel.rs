use crate::{
    commands::prelude::*,
    features::{authors, tasks},
};

/// Cancel a task, and its run if it has one.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CancelTask {
    pub task_id: TaskId,
    /// Why. The worker is told at its next call.
    pub reason: Option<Prose>,
}

impl Command for CancelTask {
    const SPEC: Spec =
        Spec::new("tasks.cancel", Post, "/tasks/{task_id}/cancel", r#"$TASK --reason "no longer needed""#)
            .needs_transition_id()
            .destructive();
    type Outcome = MayUnblock<TaskAndRun>;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Self::Outcome> {
        let mut change = tasks::open(tx, &self.task_id).await?;
        let attempt = change.task.run.as_ref().map(|run| run.attempt);
        authors::require_no_shortcut(tx, &change, &format!("cancel {}", self.task_id)).await?;
        change.cancel(self.reason.as_ref())?;
        tasks::withdraw_alert(tx, &mut change).await?;
        Ok(MayUnblock(TaskAndRun::save(tx, change, attempt)))
    }
}
