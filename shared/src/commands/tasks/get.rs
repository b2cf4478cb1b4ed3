use crate::commands::prelude::*;

/// Show a task.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetTask {
    pub task_id: TaskId,
}

impl Query for GetTask {
    const SPEC: Spec = Spec::new("tasks.get", Get, "/tasks/{task_id}", "$TASK").open_to_run_keys();
    type View = TaskView;

    async fn read(self, reader: &Reader<'_>) -> Result<TaskView> {
        SavedTask::of(reader.task(&self.task_id).await?.task).show(reader).await
    }
}
