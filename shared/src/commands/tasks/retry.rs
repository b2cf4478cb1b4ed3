use crate::{
    commands::prelude::*,
    features::{edges, tasks},
};

/// Lift a task's hold, and clear its failure count and back-off.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RetryTask {
    pub task_id: TaskId,
}

impl Command for RetryTask {
    const SPEC: Spec = Spec::new("tasks.retry", Post, "/tasks/{task_id}/retry", "$TASK");
    type Outcome = SavedTask;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<SavedTask> {
        let mut change = tasks::open(tx, &self.task_id).await?;
        let edges = change.task.dependencies.len();
        change.retry(&tx.caller)?;
        if change.task.dependencies.len() < edges {
            edges::revise_graph(tx, &mut change).await?;
        }
        tasks::withdraw_alert(tx, &mut change).await?;
        Ok(SavedTask::save(tx, change))
    }
}
