use crate::commands::prelude::*;

/// Stop a task from waiting on something.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RemoveDependency {
    task_id: TaskId,
    dependency_id: DependencyId,
}

impl Command for RemoveDependency {
    const SPEC: Spec = Spec::new(
        "tasks.dependencies.remove",
        Delete,
        "/tasks/{task_id}/dependencies/{dependency_id}",
        "$TASK $DEPENDENCY",
    )
    .destructive();
    type Outcome = SavedEdge;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<SavedEdge> {
        let mut change = tx.open(&self.task_id).await?;
        let dependency = change.remove_dependency(&tx.caller, &self.dependency_id)?;
        tx.revise_graph(&mut change).await?;
        if let Some(blocker) = dependency.blocker() {
            tx.unlink(&self.task_id, blocker).await?;
        }
        Ok(SavedEdge { task: SavedTask::save(tx, change), dependency })
    }
}
