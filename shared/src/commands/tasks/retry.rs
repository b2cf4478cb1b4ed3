use crate::commands::prelude::*;

/// Lift a task's hold, and clear its failure count and back-off.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RetryTask {
    task_id: TaskId,
}

impl Command for RetryTask {
    const SPEC: Spec = Spec::new("tasks.retry", Post, "/tasks/{task_id}/retry", "$TASK");
    type Outcome = SavedTask;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<SavedTask> {
        let mut change = tx.open(&self.task_id).await?;
        let edges = change.task.dependencies.len();
        change.retry(&tx.caller)?;
        if change.task.dependencies.len() < edges {
            tx.revise_graph(&mut change).await?;
        }
        tx.withdraw_alert(&mut change).await?;
        Ok(SavedTask::save(tx, change))
    }
}
