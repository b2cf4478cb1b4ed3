use std::collections::BTreeSet;

use crate::{commands::prelude::*, store::GraphRevision};

/// Show a task's edges and dependents.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetGraph {
    pub task_id: TaskId,
    /// Also return `drawing`: all that the task waits on and all that waits on it, however indirectly.
    pub whole: Option<bool>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Graph")]
pub struct GraphView {
    pub task_id: TaskId,
    pub dependencies: Vec<DependencyView>,
    /// The tasks that wait on this one directly.
    pub dependents: BTreeSet<TaskId>,
    /// Rises whenever an edge of an existing task in the ring is added, set or removed.
    pub graph_revision: u32,
    pub unsatisfied_count: usize,
    /// Whether the task's state is `ready`, which takes every edge satisfied.
    pub ready: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drawing: Option<Drawing>,
}

impl Query for GetGraph {
    const SPEC: Spec = Spec::new("tasks.graph.get", Get, "/tasks/{task_id}/graph", "$TASK").open_to_run_keys();
    type View = GraphView;

    async fn read(self, reader: &Reader<'_>) -> Result<GraphView> {
        let task = reader.task(&self.task_id).await?.task;
        let graph = reader.engine.store.get::<GraphRevision>(keys::graph_revision(&task.ring)).await?;
        let mut drawing = None;
        if self.whole == Some(true) {
            let mut walk = Walk::from([task.clone()]);
            walk.follow(reader, vec![task.id.clone()], |task| task.dependents.iter().cloned().collect()).await?;
            walk.follow(reader, walk.tasks.keys().cloned().collect(), |task| task.blockers().cloned().collect())
                .await?;
            drawing = Some(walk.into());
        }
        Ok(GraphView {
            dependencies: task
                .dependencies
                .iter()
                .map(|dependency| DependencyView::new(&task.id, dependency))
                .collect(),
            graph_revision: graph.map_or(0, |graph| graph.revision),
            unsatisfied_count: task.unsatisfied().count(),
            ready: task.state() == TaskState::Ready,
            dependents: task.dependents,
            task_id: task.id,
            drawing,
        })
    }
}
