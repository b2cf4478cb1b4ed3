use crate::commands::prelude::*;

/// An edge from a task to what it waits on.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Dependency")]
pub struct DependencyView {
    id: DependencyId,
    task_id: TaskId,
    blocker_task_id: Option<TaskId>,
    external: Option<External>,
    must_succeed: bool,
    satisfied: bool,
    created_at: Time,
}

impl DependencyView {
    pub fn new(task: &TaskId, dependency: &Dependency) -> Self {
        Self {
            id: DependencyId::of(task, dependency.number),
            task_id: task.clone(),
            blocker_task_id: dependency.blocker().cloned(),
            external: dependency.on.external().cloned(),
            must_succeed: dependency.must_succeed,
            satisfied: dependency.satisfied,
            created_at: dependency.created_at,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct SavedEdge {
    pub task: SavedTask,
    pub dependency: Dependency,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "TaskAndDependency")]
pub struct SavedEdgeView {
    task: TaskView,
    dependency: DependencyView,
}

impl Outcome for SavedEdge {
    type View = SavedEdgeView;

    async fn show(self, reader: &Reader<'_>) -> Result<SavedEdgeView> {
        let dependency = DependencyView::new(&self.task.task.id, &self.dependency);
        Ok(SavedEdgeView { task: self.task.show(reader).await?, dependency })
    }
}
