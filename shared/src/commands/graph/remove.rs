use crate::{
    commands::prelude::*,
    features::{edges, tasks},
};

/// Stop a task from waiting on something.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RemoveDependency {
    pub task_id: TaskId,
    pub dependency_id: DependencyId,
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

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<SavedEdge> {
        let mut change = tasks::open(tx, &self.task_id).await?;
        let dependency = change.remove_dependency(&tx.caller, &self.dependency_id)?;
        edges::revise_graph(tx, &mut change).await?;
        if let Some(blocker) = dependency.blocker() {
            edges::unlink(tx, &self.task_id, blocker).await?;
        }
        Ok(SavedEdge { task: SavedTask::save(tx, change), dependency })
    }
}
