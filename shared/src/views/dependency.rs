use super::{SavedTask, TaskView};
use crate::contract::prelude::*;

/// An edge from a task to what it waits on.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Dependency")]
pub struct DependencyView {
    pub id: DependencyId,
    pub task_id: TaskId,
    pub blocker_task_id: Option<TaskId>,
    pub external: Option<External>,
    pub must_succeed: bool,
    pub satisfied: bool,
    pub created_at: Time,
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

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TaskAndDependency")]
pub struct SavedEdgeView {
    pub task: TaskView,
    pub dependency: DependencyView,
}

impl Outcome for SavedEdge {
    type View = SavedEdgeView;

    async fn show(self, reader: &Reader<'_>) -> Result<SavedEdgeView> {
        let dependency = DependencyView::new(&self.task.task.id, &self.dependency);
        Ok(SavedEdgeView { task: self.task.show(reader).await?, dependency })
    }
}
