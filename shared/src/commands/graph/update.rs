use crate::{
    commands::prelude::*,
    features::{edges, tasks},
};

/// Record the new state of something outside Chorus that a task waits on.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct UpdateDependency {
    pub task_id: TaskId,
    pub dependency_id: DependencyId,
    /// `completed`, `merged`, `resolved`, `satisfied`, `done` and `approved` satisfy the edge; any other state doesn't.
    pub state: Label,
}

impl Command for UpdateDependency {
    const SPEC: Spec = Spec::new(
        "tasks.dependencies.update",
        Patch,
        "/tasks/{task_id}/dependencies/{dependency_id}",
        "$TASK $DEPENDENCY --state merged",
    );
    type Outcome = SavedEdge;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<SavedEdge> {
        let mut change = tasks::open(tx, &self.task_id).await?;
        let dependency = change.observe_external(&self.dependency_id, &self.state)?;
        edges::revise_graph(tx, &mut change).await?;
        Ok(SavedEdge { task: SavedTask::save(tx, change), dependency })
    }
}
