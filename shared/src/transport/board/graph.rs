//! The dependency graph as a picture.

use std::collections::HashMap;

use maud::{Html, html};
use serde_json::{Value, json};

use super::{
    Page, Visit, layout,
    widgets::{each, standing, task_link, text},
};
use crate::domain::Result;

const WIDTH: usize = 190;
const HEIGHT: usize = 40;
const COLUMN: usize = WIDTH + 56;
const ROW: usize = HEIGHT + 12;
const MARGIN: usize = 8;
const LINE_CHARS: usize = 26;

pub async fn page(visit: &Visit<'_>, ring: &str) -> Result<Page> {
    let drawing = visit.call("rings.graph", json!({"name": ring})).await?;
    let content = html! {
        div.heading {
            h1 { "Dependencies" }
            p.legend { @for state in ["ready", "running", "blocked", "held", "done", "todo"] { span.(state) { (state) } } }
            label.zoom { "Zoom" input #zoom type="range" min="20" max="100" value="100"; }
        }
        div #graph data-live { (picture(&drawing)) }
    };
    Ok(Page { title: format!("{ring} graph"), content })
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

pub fn picture(drawing: &Value) -> Html {
    let outside = |edge: &Value| {
        let title = format!("{} {}", text(&edge["external"]["system"]), text(&edge["external"]["id"]));
        let title = if edge["external"]["system"] == "approval" { "an answer".into() } else { title };
        json!({"id": edge["task_id"], "edge": edge["id"], "title": title, "state": if edge["satisfied"] == true { "done" } else { "todo" }})
    };
    let nodes: Vec<_> = each(&drawing["nodes"])
        .cloned()
        .chain(each(&drawing["edges"]).filter(|edge| edge["external"].is_object()).map(outside))
        .collect();
    let numbers: HashMap<_, _> =
        nodes.iter().map(|node| node["edge"].as_str().unwrap_or(text(&node["id"]))).zip(0..).collect();
    let ends = |edge: &Value| {
        Some((
            *numbers.get(edge["blocker_task_id"].as_str().unwrap_or(text(&edge["id"])))?,
            *numbers.get(text(&edge["task_id"]))?,
        ))
    };
    let edges: Vec<_> =
        each(&drawing["edges"]).filter_map(|edge| Some((ends(edge)?, edge["satisfied"] == true))).collect();

    // Tasks with no edges would make the first column endless, so they go in a grid below.
    let mut is_linked = vec![false; nodes.len()];
    edges.iter().for_each(|((from, to), _)| (is_linked[*from], is_linked[*to]) = (true, true));
    let (linked, loose): (Vec<_>, Vec<_>) = (0..nodes.len()).partition(|node| is_linked[*node]);
    let among_linked = |node: usize| linked.partition_point(|other| *other < node);
    let placed = layout::place(
        linked.len(),
        &Vec::from_iter(edges.iter().map(|((from, to), _)| (among_linked(*from), among_linked(*to)))),
    );
    let below = placed.iter().map(|(_, row)| row + 2).max().unwrap_or(0);
    let across = placed.iter().map(|(column, _)| column + 1).max().unwrap_or(0).clamp(5, 8);
    let mut corners = vec![(0, 0); nodes.len()];
    let places = linked
        .iter()
        .zip(placed)
        .chain(loose.iter().zip((0..).map(|position| (position % across, below + position / across))));
    places.for_each(|(node, (column, row))| corners[*node] = (MARGIN + column * COLUMN, MARGIN + row * ROW));
    let (width, height) = corners
        .iter()
        .fold((0, 0), |(width, height), (x, y)| (width.max(x + WIDTH + MARGIN), height.max(y + HEIGHT + MARGIN)));

    html! {
        @if drawing["truncated"] == true { p.quiet { "The graph is too large to draw whole. A task's own page shows its part." } }
        @if nodes.is_empty() { p.quiet.empty { "No unfinished tasks." } } @else {
            div.canvas data-scrolls tabindex="0" role="group" aria-label="Dependency graph" {
                svg width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) } {
                    @for ((from, to), is_satisfied) in &edges {
                        @let [(x1, y1), (x2, y2)] = [(corners[*from].0 + WIDTH, corners[*from].1 + HEIGHT / 2), (corners[*to].0, corners[*to].1 + HEIGHT / 2)];
                        path.edge.met[*is_satisfied] data-ends={ (from) " " (to) } d=(format!("M{x1} {y1}C{} {y1} {} {y2} {x2} {y2}", x1 + 32, x2.saturating_sub(32))) {}
                    }
                    @for (number, (node, (x, y))) in nodes.iter().zip(&corners).enumerate() {
                        @let lines = lines(text(&node["title"]));
                        a.node.(standing(node)).outside[node["edge"].is_string()] href=(task_link(&node["id"])) data-node=(number) {
                            title { (text(&node["title"])) " (" (standing(node)) ")" }
                            rect x=(x) y=(y) width=(WIDTH) height=(HEIGHT) rx="7" {}
                            circle cx=(x + 12) cy=(y + HEIGHT / 2) r="4" {}
                            @for (position, line) in lines.iter().enumerate() { text x=(x + 23) y=(y + 31 - 7 * lines.len() + 14 * position) { (line) } }
                        }
                    }
                }
            }
        }
    }
}
