use crate::commands::prelude::*;

/// Return a done, cancelled or archived task to work. Its dependents wait on it again.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReopenTask {
    task_id: TaskId,
}

impl Command for ReopenTask {
    const SPEC: Spec = Spec::new("tasks.reopen", Post, "/tasks/{task_id}/reopen", "$TASK");
    type Outcome = SavedTask;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<SavedTask> {
        let mut change = tx.open(&self.task_id).await?;
        change.reopen()?;
        let dependents = &change.task.dependents;
        if dependents.len() > limits::DEPENDENTS_ON_REOPEN {
            let what =
                format!("dependents on a task being reopened, and this has {}; create a new task", dependents.len());
            return Err(graph_limit(limits::DEPENDENTS_ON_REOPEN, what).into());
        }
        // In the same commit, or one of them could be claimed past an edge that no longer holds.
        tx.load(dependents.iter().map(keys::task)).await?;
        for id in dependents {
            let mut dependent = tx.open(id).await?;
            dependent.follow(&change.task)?;
            tx.save(dependent);
        }
        Ok(SavedTask::save(tx, change))
    }
}
