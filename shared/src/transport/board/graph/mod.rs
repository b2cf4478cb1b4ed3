//! The dependency graph as a picture.

mod layout;

use std::collections::{HashMap, HashSet, VecDeque};

use maud::{Html, html};

use self::layout::{BOX_HEIGHT, BOX_WIDTH, COLUMN_GAP, Edge, Point};
use super::{
    visit::{Page, Visit, link},
    widgets::{Standing, task_link},
};
use crate::{
    commands::graph::{get::GetGraph, ring::GetRingGraph},
    domain::{Name, Result, TaskId, TaskState},
    views::{DependencyView, Drawing, Node, TaskView},
};

/// More than this can't be read, and takes long to lay out.
const MOST_TASKS: usize = 500;
const MOST_EDGES: usize = 1500;

pub async fn page(visit: &Visit<'_>, ring: &Name, task: Option<&TaskView>) -> Result<Page> {
    let drawing = match task {
        Some(task) => visit.call(GetGraph { task_id: task.id.clone(), whole: Some(true) }).await?.drawing,
        None => Some(visit.call(GetRingGraph { name: ring.clone() }).await?),
    };
    let content = html! {
        div.heading {
            h1 { "Dependencies" }
            @if task.is_some() { a href=(link(&[("ring", ring.as_str()), ("view", "graph")])) { "The whole ring" } }
            p.quiet { "An arrow points to the task that waits. A dashed one is satisfied." }
            label.zoom { "Zoom" input #zoom type="range" min="15" max="120" value="100"; }
        }
        @if let Some(drawing) = drawing { (picture(&drawing, task.map(|task| &task.id), usize::MAX)) }
    };
    Ok(Page::new(format!("{ring} graph"), content))
}

/// A box in the picture: a task, or something outside Chorus that a task waits on.
struct Shape<'a> {
    /// The task's id, or the external edge's.
    id: &'a str,
    links_to: &'a TaskId,
    title: String,
    standing: Standing,
    /// The words for its standing.
    caption: String,
    is_external: bool,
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

    fn draw(&self, number: usize, Point { x, y }: Point, is_current: bool, is_focus: bool) -> Html {
        html! {
            foreignObject id={ "node-" (self.id) } x=(x) y=(y - BOX_HEIGHT / 2.0) width=(BOX_WIDTH) height=(BOX_HEIGHT) {
                a.node.(self.standing.class()).outside[self.is_external] href=(task_link(self.links_to)) title=(self.title)
                    data-node=(number) data-focus[is_focus] aria-current=[is_current.then_some("true")] {
                    span.title { (self.title) }
                    span.caption { (self.caption) }
                }
            }
        }
    }
}

/// It runs level through each column, and bends only in the gaps between them.
fn curve(from: Point, waypoints: &[Point], to: Point) -> String {
    let (mut path, mut height) = (format!("M{} {}", from.x + BOX_WIDTH, from.y), from.y);
    for Point { x, y } in waypoints.iter().copied().chain([to]) {
        if y != height {
            let middle = x - COLUMN_GAP / 2.0;
            path += &format!("H{}C{middle} {height} {middle} {y} {} {y}", x - COLUMN_GAP, x - 8.0);
            height = y;
        }
    }
    format!("{path}H{}", to.x)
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

/// The tasks to draw: those within `reach` edges of `current` if it is given, nearest first, or else the most
/// interesting ones with what they are linked to.
fn choose<'a>(drawing: &'a Drawing, current: Option<&'a TaskId>, reach: usize) -> HashSet<&'a TaskId> {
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
        let mut unvisited = VecDeque::from([(&start.id, 0)]);
        while let Some((id, distance)) = unvisited.pop_front() {
            if chosen.len() == MOST_TASKS || edges >= MOST_EDGES {
                return chosen;
            }
            let is_new = chosen.insert(id);
            if let Some(others) = neighbours.get(id).filter(|_| is_new) {
                edges += others.iter().filter(|other| chosen.contains(**other)).count();
                unvisited.extend(others.iter().filter(|_| distance < reach).map(|other| (*other, distance + 1)));
            }
        }
    }
    chosen
}

pub fn picture(drawing: &Drawing, current: Option<&TaskId>, reach: usize) -> Html {
    let chosen = choose(drawing, current, reach);
    let nodes = Vec::from_iter(drawing.nodes.iter().filter(|node| chosen.contains(&node.id)));
    let focus = current.or(nodes.iter().min_by_key(|node| interest(node)).map(|node| &node.id)).map(TaskId::as_str);
    let mut shapes = Vec::from_iter(nodes.iter().map(|node| Shape::of_task(node)));
    shapes.extend(drawing.edges.iter().filter(|edge| chosen.contains(&edge.task_id)).filter_map(Shape::of_external));
    let numbers: HashMap<_, _> = shapes.iter().map(|shape| shape.id).zip(0..).collect();
    let ends = |edge: &DependencyView| {
        let blocker = edge.blocker_task_id.as_ref().map_or(edge.id.as_str(), TaskId::as_str);
        Some(((*numbers.get(blocker)?, *numbers.get(edge.task_id.as_str())?), edge.satisfied))
    };
    let (edges, satisfied): (Vec<Edge>, Vec<bool>) = drawing.edges.iter().filter_map(ends).unzip();
    if shapes.is_empty() {
        return html! { p.quiet.empty { "No unfinished tasks." } };
    }
    let layout = layout::of(shapes.len(), &edges);
    let is_partial = reach == usize::MAX && (drawing.truncated || nodes.len() < drawing.nodes.len());

    html! {
        @if is_partial { p.quiet { "The graph is too large to draw whole, so this is " (nodes.len()) " of its tasks. Each task's page shows its own part." } }
        div.canvas #canvas tabindex="0" role="group" aria-label="Dependency graph" {
            svg #picture width=(layout.width) height=(layout.height) viewBox={ "0 0 " (layout.width) " " (layout.height) } {
                marker #arrow viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" markerUnits="userSpaceOnUse" orient="auto" {
                    path d="M0 0L8 4L0 8z" {}
                }
                g #edges {
                    @for (((from, to), route), is_satisfied) in edges.iter().zip(&layout.routes).zip(satisfied) {
                        path.edge.met[is_satisfied] data-ends={ (from) " " (to) } marker-end="url(#arrow)"
                            d=(curve(layout.boxes[*from], route, layout.boxes[*to])) {}
                    }
                }
                @for (number, shape) in shapes.iter().enumerate() {
                    (shape.draw(number, layout.boxes[number], current.is_some() && focus == Some(shape.id), focus == Some(shape.id)))
                }
            }
        }
    }
}
