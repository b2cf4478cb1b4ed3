//! The dependency graph as a picture.

mod layout;
mod selection;

use std::collections::HashSet;

use maud::{Html, html};

use self::{
    layout::{BOX_HEIGHT, BOX_WIDTH, COLUMN_GAP, Point},
    selection::{Selection, Shape},
};
use super::{
    visit::{Page, Visit, link},
    widgets::task_link,
};
use crate::{
    commands::graph::{get::GetGraph, ring::GetRingGraph},
    domain::{Name, Result, TaskId},
    views::{Drawing, TaskView},
};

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
        @if let Some(drawing) = drawing { (picture(&drawing, task.map(|task| &task.id))) }
    };
    Ok(Page::new(format!("{ring} graph"), content))
}

impl Shape<'_> {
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

/// Only the task's own edges.
pub fn neighbours(mut drawing: Drawing, task: &TaskId) -> Html {
    drawing.edges.retain(|edge| edge.task_id == *task || edge.blocker_task_id.as_ref() == Some(task));
    let ends = drawing.edges.iter().flat_map(|edge| edge.blocker_task_id.iter().chain([&edge.task_id]));
    let ends: HashSet<_> = ends.collect();
    drawing.nodes.retain(|node| ends.contains(&node.id));
    picture(&Drawing { truncated: false, ..drawing }, Some(task))
}

fn picture(drawing: &Drawing, current: Option<&TaskId>) -> Html {
    let Selection { shapes, edges, satisfied, tasks, focus } = Selection::of(drawing, current);
    let focus = focus.map(TaskId::as_str);
    if shapes.is_empty() {
        return html! { p.quiet.empty { "No unfinished tasks." } };
    }
    let layout = layout::of(shapes.len(), &edges);
    let is_partial = drawing.truncated || tasks < drawing.nodes.len();

    html! {
        @if is_partial { p.quiet { "The graph is too large to draw whole, so this is " (tasks) " of its tasks. Each task's page shows its own part." } }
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
