//! Choosing as much of a graph as can be read, and laid out quickly.

use std::collections::{HashMap, HashSet, VecDeque};

use super::layout::{self, Edge};
use crate::{
    domain::{TaskId, TaskState},
    transport::board::widgets::Standing,
    views::{DependencyView, Drawing, Node},
};

const MOST_TASKS: usize = 500;
const MOST_EDGES: usize = 1500;
const MOST_WAYPOINTS: usize = 5000;

/// A box in the picture: a task, or something outside Chorus that a task waits on.
pub struct Shape<'a> {
    /// The task's id, or the external edge's.
    pub id: &'a str,
    pub links_to: &'a TaskId,
    pub title: String,
    pub standing: Standing,
    /// The words for its standing.
    pub caption: String,
    pub is_external: bool,
}

impl<'a> Shape<'a> {
    fn of_task(task: &'a Node) -> Self {
        let standing = Standing::of_node(task);
        Self {
            id: task.id.as_str(),
            links_to: &task.id,
            title: task.title.clone(),
            standing,
            caption: standing.to_string(),
            is_external: false,
        }
    }

    fn of_external(edge: &'a DependencyView) -> Option<Self> {
        let external = edge.external.as_ref()?;
        let title = external
            .approval_id()
            .map_or_else(|| format!("{} {}", external.system, external.id), |_| "An answer".into());
        let (state, caption) =
            if edge.satisfied { (TaskState::Done, "resolved") } else { (TaskState::Todo, "awaited") };
        let standing = Standing::Plain(state);
        Some(Self {
            id: edge.id.as_str(),
            links_to: &edge.task_id,
            title,
            standing,
            caption: caption.into(),
            is_external: true,
        })
    }
}

pub struct Selection<'a> {
    pub shapes: Vec<Shape<'a>>,
    pub edges: Vec<Edge>,
    /// Whether each of `edges` is.
    pub satisfied: Vec<bool>,
    /// How many of the shapes are tasks.
    pub tasks: usize,
    /// The task that the view opens on.
    pub focus: Option<&'a TaskId>,
}

impl<'a> Selection<'a> {
    pub fn of(drawing: &'a Drawing, current: Option<&'a TaskId>) -> Self {
        let mut selection = Self::of_at_most(MOST_TASKS, drawing, current);
        while layout::count_waypoints(selection.shapes.len(), &selection.edges) > MOST_WAYPOINTS {
            selection = Self::of_at_most(selection.tasks * 4 / 5, drawing, current);
        }
        selection
    }

    fn of_at_most(most: usize, drawing: &'a Drawing, current: Option<&'a TaskId>) -> Self {
        let chosen = choose(drawing, current, most);
        let nodes = Vec::from_iter(drawing.nodes.iter().filter(|node| chosen.contains(&node.id)));
        let focus = current.or(nodes.iter().min_by_key(|node| interest(node)).map(|node| &node.id));
        let mut shapes = Vec::from_iter(nodes.iter().map(|node| Shape::of_task(node)));
        shapes
            .extend(drawing.edges.iter().filter(|edge| chosen.contains(&edge.task_id)).filter_map(Shape::of_external));
        let numbers: HashMap<_, _> = shapes.iter().map(|shape| shape.id).zip(0..).collect();
        let ends = |edge: &DependencyView| {
            let blocker = edge.blocker_task_id.as_ref().map_or(edge.id.as_str(), TaskId::as_str);
            Some(((*numbers.get(blocker)?, *numbers.get(edge.task_id.as_str())?), edge.satisfied))
        };
        let (edges, satisfied) = drawing.edges.iter().filter_map(ends).unzip();
        Self { shapes, edges, satisfied, tasks: nodes.len(), focus }
    }
}

/// Lower is of more interest to someone who supervises.
fn interest(node: &Node) -> u8 {
    match Standing::of_node(node) {
        Standing::Held => 0,
        Standing::Submitted | Standing::Running => 1,
        Standing::Plain(TaskState::Ready) => 2,
        Standing::Plain(state) if state.is_terminal() => 4,
        Standing::Plain(_) => 3,
    }
}

/// The tasks to draw: those linked to `current` if it is given, nearest first, or else the most interesting ones
/// with what they are linked to.
fn choose<'a>(drawing: &'a Drawing, current: Option<&'a TaskId>, most: usize) -> HashSet<&'a TaskId> {
    let mut neighbours = HashMap::<_, Vec<_>>::new();
    for (dependent, blocker) in
        drawing.edges.iter().filter_map(|edge| Some((&edge.task_id, edge.blocker_task_id.as_ref()?)))
    {
        neighbours.entry(dependent).or_default().push(blocker);
        neighbours.entry(blocker).or_default().push(dependent);
    }
    let mut starts = Vec::from_iter(drawing.nodes.iter().filter(|node| current.is_none_or(|id| *id == node.id)));
    starts.sort_by_key(|node| interest(node));

    let (mut chosen, mut edges) = (HashSet::new(), 0);
    for start in starts {
        let mut unvisited = VecDeque::from([&start.id]);
        while let Some(id) = unvisited.pop_front() {
            if chosen.len() == most || edges >= MOST_EDGES {
                return chosen;
            }
            let is_new = chosen.insert(id);
            if let Some(others) = neighbours.get(id).filter(|_| is_new) {
                edges += others.iter().filter(|other| chosen.contains(**other)).count();
                unvisited.extend(others);
            }
        }
    }
    chosen
}
