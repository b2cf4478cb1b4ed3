use std::collections::BTreeSet;

use crate::commands::prelude::*;
use crate::store::GraphRevision;

/// Show a task's edges and dependents.
#[derive(Deserialize, JsonSchema)]
pub struct GetGraph {
    task_id: TaskId,
    /// Also return `drawing`: all that the task waits on and all that waits on it, however indirectly.
    whole: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Graph")]
pub struct GraphView {
    task_id: TaskId,
    dependencies: Vec<DependencyView>,
    /// The tasks that wait on this one directly.
    dependents: BTreeSet<TaskId>,
    /// Rises whenever an edge of an existing task in the ring is added, set or removed.
    graph_revision: u32,
    unsatisfied_count: usize,
    /// Whether the task's state is `ready`, which takes every edge satisfied.
    ready: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    drawing: Option<Drawing>,
}

impl Query for GetGraph {
    const SPEC: Spec = Spec::new("tasks.graph.get", Get, "/tasks/{task_id}/graph", "$TASK");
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
