use crate::commands::prelude::*;

const DRAWN_EDGES: usize = 10_000;

/// Tasks, and every edge that leaves one of them.
#[derive(Serialize, JsonSchema)]
pub struct Drawing {
    nodes: Vec<Node>,
    edges: Vec<DependencyView>,
    /// True if there was more than the 2,000 tasks or 10,000 edges that one reply holds.
    truncated: bool,
}

#[derive(Serialize, JsonSchema)]
struct Node {
    id: TaskId,
    /// The first 128 bytes.
    title: String,
    state: TaskState,
    execution_state: ExecutionState,
    hold: Option<Hold>,
}

impl From<Walk> for Drawing {
    fn from(walk: Walk) -> Self {
        let mut edges = walk
            .tasks
            .values()
            .flat_map(|task| task.dependencies.iter().map(|edge| DependencyView::new(&task.id, edge)));
        let node = |task: &Task| Node {
            id: task.id.clone(),
            title: excerpt(&task.title.0).to_owned(),
            state: task.state(),
            execution_state: task.execution_state(),
            hold: task.hold,
        };
        Self {
            nodes: walk.tasks.values().map(node).collect(),
            edges: edges.by_ref().take(DRAWN_EDGES).collect(),
            truncated: walk.is_cut_short || edges.next().is_some(),
        }
    }
}
