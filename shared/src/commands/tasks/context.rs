use crate::commands::prelude::*;

/// Show what a worker should know: earlier attempts, review feedback, blockers' results and comments.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetContext {
    pub task_id: TaskId,
}

impl Query for GetContext {
    const SPEC: Spec = Spec::new("tasks.context", Get, "/tasks/{task_id}/context", "$TASK").open_to_run_keys();
    type View = Context;

    async fn read(self, reader: &Reader<'_>) -> Result<Context> {
        Context::read(reader, &reader.task(&self.task_id).await?).await
    }
}
