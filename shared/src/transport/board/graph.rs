//! The dependency graph as a picture.

use std::collections::HashMap;

use maud::{Html, html};

use super::{
    layout,
    visit::{Page, Visit},
    widgets::{Standing, task_link},
};
use crate::{
    commands::graph::ring::GetRingGraph,
    domain::{Name, Result, TaskId, TaskState},
    views::{DependencyView, Drawing, Node},
};

const WIDTH: usize = 190;
const HEIGHT: usize = 40;
const COLUMN: usize = WIDTH + 56;
const ROW: usize = HEIGHT + 12;
const MARGIN: usize = 8;
const LINE_CHARS: usize = 26;

pub async fn page(visit: &Visit<'_>, ring: &Name) -> Result<Page> {
    let drawing = visit.call(GetRingGraph { name: ring.clone() }).await?;
    let content = html! {
        div.heading {
            h1 { "Dependencies" }
            p.legend {
                @for state in ["ready", "running", "blocked", "held", "done", "todo"] { span.(state) { (state) } }
            }
            label.zoom { "Zoom" input #zoom type="range" min="20" max="100" value="100"; }
        }
        div #graph data-live { (picture(&drawing)) }
    };
    Ok(Page { title: format!("{ring} graph"), content })
}

/// A box in the picture: a task, or something outside Chorus that a task waits on.
struct Shape<'a> {
    /// The task's id, or the external edge's.
    id: &'a str,
    links_to: &'a TaskId,
    title: String,
    standing: Standing,
    is_external: bool,
}

/// An edge, from the number of its blocker's shape to that of its dependent's.
struct Arrow {
    from: usize,
    to: usize,
    is_satisfied: bool,
}

/// The top left corner of a shape.
type Corner = (usize, usize);

impl<'a> Shape<'a> {
    fn of_task(task: &'a Node) -> Self {
        let standing = Standing::new(task.state, task.execution_state, task.hold);
        Self { id: task.id.as_str(), links_to: &task.id, title: task.title.clone(), standing, is_external: false }
    }

    fn of_external(edge: &'a DependencyView) -> Option<Self> {
        let external = edge.external.as_ref()?;
        let title = match external.approval_id() {
            Some(_) => "an answer".into(),
            None => format!("{} {}", external.system, external.id),
        };
        let standing = Standing::Plain(if edge.satisfied { TaskState::Done } else { TaskState::Todo });
        Some(Self { id: edge.id.as_str(), links_to: &edge.task_id, title, standing, is_external: true })
    }

    fn draw(&self, number: usize, (x, y): Corner) -> Html {
        let lines = lines(&self.title);
        html! {
            a.node.(self.standing).outside[self.is_external] href=(task_link(self.links_to)) data-node=(number) {
                title { (self.title) " (" (self.standing) ")" }
                rect x=(x) y=(y) width=(WIDTH) height=(HEIGHT) rx="7" {}
                circle cx=(x + 12) cy=(y + HEIGHT / 2) r="4" {}
                @for (position, line) in lines.iter().enumerate() {
                    text x=(x + 23) y=(y + 31 - 7 * lines.len() + 14 * position) { (line) }
                }
            }
        }
    }
}

impl Arrow {
    fn draw(&self, corners: &[Corner]) -> Html {
        let (x1, y1) = (corners[self.from].0 + WIDTH, corners[self.from].1 + HEIGHT / 2);
        let (x2, y2) = (corners[self.to].0, corners[self.to].1 + HEIGHT / 2);
        let curve = format!("M{x1} {y1}C{} {y1} {} {y2} {x2} {y2}", x1 + 32, x2.saturating_sub(32));
        html! { path.edge.met[self.is_satisfied] data-ends={ (self.from) " " (self.to) } d=(curve) {} }
    }
}

/// Up to two lines, broken between words where it can be.
fn lines(title: &str) -> Vec<String> {
    let mut lines = vec![String::new()];
    for word in title.split_whitespace() {
        match &mut lines[..] {
            [first] if !first.is_empty() && first.chars().count() + word.chars().count() > LINE_CHARS => {
                lines.push(format!("{word} "))
            }
            [.., last] => last.extend([word, " "]),
            [] => {}
        }
    }
    let clip = |line: &str| {
        line.char_indices().nth(LINE_CHARS + 1).map_or(line.to_owned(), |(end, _)| format!("{}…", &line[..end]))
    };
    lines.iter().map(|line| clip(line.trim_end())).collect()
}

pub fn picture(drawing: &Drawing) -> Html {
    let mut shapes = Vec::from_iter(drawing.nodes.iter().map(Shape::of_task));
    shapes.extend(drawing.edges.iter().filter_map(Shape::of_external));
    let numbers: HashMap<_, _> = shapes.iter().map(|shape| shape.id).zip(0..).collect();
    let arrow = |edge: &DependencyView| {
        let blocker = edge.blocker_task_id.as_ref().map_or(edge.id.as_str(), TaskId::as_str);
        let (from, to) = (*numbers.get(blocker)?, *numbers.get(edge.task_id.as_str())?);
        Some(Arrow { from, to, is_satisfied: edge.satisfied })
    };
    let arrows = Vec::from_iter(drawing.edges.iter().filter_map(arrow));
    let corners = arrange(shapes.len(), &arrows);
    let width = corners.iter().map(|(x, _)| x + WIDTH + MARGIN).max().unwrap_or(0);
    let height = corners.iter().map(|(_, y)| y + HEIGHT + MARGIN).max().unwrap_or(0);

    html! {
        @if drawing.truncated { p.quiet { "The graph is too large to draw whole. A task's own page shows its part." } }
        @if shapes.is_empty() { p.quiet.empty { "No unfinished tasks." } } @else {
            div.canvas data-scrolls tabindex="0" role="group" aria-label="Dependency graph" {
                svg width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) } {
                    @for arrow in &arrows { (arrow.draw(&corners)) }
                    @for (number, shape) in shapes.iter().enumerate() { (shape.draw(number, corners[number])) }
                }
            }
        }
    }
}

/// Shapes with no arrows would make the first column endless, so they go in a grid below the others.
fn arrange(count: usize, arrows: &[Arrow]) -> Vec<Corner> {
    let mut is_linked = vec![false; count];
    for arrow in arrows {
        is_linked[arrow.from] = true;
        is_linked[arrow.to] = true;
    }
    let (linked, loose): (Vec<_>, Vec<_>) = (0..count).partition(|shape| is_linked[*shape]);
    let among_linked = |shape: usize| linked.partition_point(|other| *other < shape);
    let edges = Vec::from_iter(arrows.iter().map(|arrow| (among_linked(arrow.from), among_linked(arrow.to))));
    let placed = layout::place(linked.len(), &edges);

    let first_free_row = placed.iter().map(|(_, row)| row + 2).max().unwrap_or(0);
    let across = placed.iter().map(|(column, _)| column + 1).max().unwrap_or(0).clamp(5, 8);
    let grid = (0..).map(|position| (position % across, first_free_row + position / across));
    let mut corners = vec![(0, 0); count];
    for (shape, (column, row)) in linked.iter().zip(placed).chain(loose.iter().zip(grid)) {
        corners[*shape] = (MARGIN + column * COLUMN, MARGIN + row * ROW);
    }
    corners
}
