use super::{DependencyView, Walk};
use crate::contract::prelude::*;

const DRAWN_EDGES: usize = 10_000;

/// Tasks, the edges between them, and their external edges.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Drawing {
    pub nodes: Vec<Node>,
    pub edges: Vec<DependencyView>,
    /// True if there was more than the 2,000 tasks or 10,000 edges that one reply holds.
    pub truncated: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Node {
    pub id: TaskId,
    /// The first 128 bytes.
    pub title: String,
    pub state: TaskState,
    pub execution_state: ExecutionState,
    pub hold: Option<Hold>,
    /// Its work has been handed in, and waits for checks, a review or a merge.
    pub submitted: bool,
    /// How many of the things that it depends on are not in the drawing.
    pub undrawn_edges: usize,
}

impl From<Walk> for Drawing {
    fn from(walk: Walk) -> Self {
        let (mut nodes, mut edges) = (Vec::new(), Vec::new());
        for task in walk.tasks.values() {
            let has_both_ends = |edge: &&Dependency| edge.blocker().is_none_or(|id| walk.tasks.contains_key(id));
            let drawn = Vec::from_iter(task.dependencies.iter().filter(has_both_ends).take(DRAWN_EDGES - edges.len()));
            edges.extend(drawn.iter().map(|edge| DependencyView::new(&task.id, edge)));
            nodes.push(Node {
                id: task.id.clone(),
                title: excerpt(&task.title.0).to_owned(),
                state: task.state(),
                execution_state: task.execution_state(),
                hold: task.hold,
                submitted: task.run.as_ref().is_some_and(Run::is_submitted),
                undrawn_edges: task.dependencies.len() - drawn.len(),
            });
        }
        Self { truncated: walk.is_cut_short || nodes.iter().any(|node| node.undrawn_edges > 0), nodes, edges }
    }
}
