//! The dependency graph as a tree, Mermaid or DOT. Each shows every edge, from blocker to dependent.

use std::collections::HashMap;

use chorus_shared::views::{self, Drawing};

use super::layout::{Layout, task_state};
use crate::terminal::{cell, shortened};

/// A longer chain goes on in a tree of its own, so that lines stay readable.
const DEEPEST_BRANCH: usize = 16;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Tree,
    Mermaid,
    Dot,
}

#[derive(Default)]
struct Node {
    id: String,
    title: String,
    state: String,
    /// The dependents, each with the label of its edge.
    edges: Vec<(usize, &'static str)>,
    is_dependent: bool,
}

impl Node {
    fn of_task(task: &views::Node) -> Self {
        let mut state = task_state(task.state, task.execution_state, task.hold);
        if task.undrawn_edges > 0 {
            state += &format!("; depends on {} more", task.undrawn_edges);
        }
        Self { id: cell(&task.id), title: shortened(cell(&task.title), 60), state, ..Self::default() }
    }
}

fn nodes(drawing: &Drawing) -> Vec<Node> {
    let mut nodes = Vec::from_iter(drawing.nodes.iter().map(Node::of_task));
    let mut positions: HashMap<_, _> = nodes.iter().map(|node| node.id.clone()).zip(0..).collect();
    for edge in &drawing.edges {
        let Some(&dependent) = positions.get(&cell(&edge.task_id)) else { continue };
        let blocker = match &edge.external {
            None => Node { id: cell(&edge.blocker_task_id), ..Node::default() },
            Some(external) => Node {
                id: cell(&edge.id),
                title: format!("{} {}", cell(&external.system), cell(&external.id)),
                state: format!("external {}", cell(&external.state)).trim_end().to_owned(),
                ..Node::default()
            },
        };
        let position = *positions.entry(blocker.id.clone()).or_insert(nodes.len());
        if position == nodes.len() {
            nodes.push(blocker);
        }
        nodes[position].edges.push((dependent, if edge.must_succeed { "must succeed" } else { "" }));
        nodes[dependent].is_dependent = true;
    }
    nodes
}

impl Layout for Drawing {
    fn text(&self) -> String {
        Format::Tree.draw(self)
    }
}

impl Format {
    pub fn draw(self, drawing: &Drawing) -> String {
        let nodes = nodes(drawing);
        let (mut lines, comment) = match self {
            Format::Tree => (tree(&nodes), ""),
            Format::Mermaid => (mermaid(&nodes), "%% "),
            Format::Dot => (dot(&nodes), "// "),
        };
        if drawing.truncated {
            lines.push(format!(
                "{comment}The graph is too large to draw whole, so this is part of it; name a task to see its own part."
            ));
        }
        lines.join("\n")
    }
}

/// Under each task stand those that wait on it.
fn tree(nodes: &[Node]) -> Vec<String> {
    if nodes.is_empty() {
        return vec!["No unfinished tasks.".into()];
    }
    let mut roots: Vec<_> = (0..nodes.len()).filter(|position| !nodes[*position].is_dependent).collect();
    let (mut lines, mut seen, mut next_root) = (Vec::new(), vec![false; nodes.len()], 0);
    while let Some(&root) = roots.get(next_root) {
        next_root += 1;
        let mut unprinted = vec![(root, "", String::new(), String::new(), 0)];
        while let Some((position, label, lead, indent, depth)) = unprinted.pop() {
            let Node { id, title, state, edges, .. } = &nodes[position];
            let is_repeat = seen[position] && depth > 0;
            seen[position] = true;
            let is_deferred = !is_repeat && depth == DEEPEST_BRANCH && !edges.is_empty();
            let notes =
                [label, if is_repeat { "also above" } else { "" }, if is_deferred { "goes on below" } else { "" }];
            let notes: String =
                notes.iter().filter(|note| !note.is_empty()).map(|note| format!("  ({note})")).collect();
            lines.push(format!("{lead}{title}  [{state}]  {id}{notes}"));
            if is_deferred {
                roots.push(position);
            } else if !is_repeat {
                for (from_end, (dependent, label)) in edges.iter().rev().enumerate() {
                    let (branch, trunk) = if from_end == 0 { ("└─ ", "   ") } else { ("├─ ", "│  ") };
                    unprinted.push((
                        *dependent,
                        label,
                        [&indent, branch].concat(),
                        [&indent, trunk].concat(),
                        depth + 1,
                    ));
                }
            }
        }
    }
    lines
}

fn edges(nodes: &[Node]) -> impl Iterator<Item = (usize, usize, &str)> {
    nodes.iter().enumerate().flat_map(|(from, node)| node.edges.iter().map(move |(to, label)| (from, *to, *label)))
}

fn mermaid(nodes: &[Node]) -> Vec<String> {
    let quoted = |text: &str| -> String {
        let is_plain = |character: char| character.is_alphanumeric() || " .,-".contains(character);
        text.chars()
            .map(|character| if is_plain(character) { character.into() } else { format!("#{};", u32::from(character)) })
            .collect()
    };
    let boxes = nodes.iter().enumerate().map(|(number, node)| {
        format!("  n{number}[\"{}<br>{}<br>{}\"]", quoted(&node.title), quoted(&node.state), quoted(&node.id))
    });
    let arrows = edges(nodes).map(|(from, to, label)| match label {
        "" => format!("  n{from} --> n{to}"),
        label => format!("  n{from} -->|{label}| n{to}"),
    });
    ["flowchart TD".to_owned()].into_iter().chain(boxes).chain(arrows).collect()
}

fn dot(nodes: &[Node]) -> Vec<String> {
    let quoted = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    let boxes = nodes.iter().enumerate().map(|(number, node)| {
        format!("  n{number} [label=\"{}\\n{}\\n{}\"];", quoted(&node.title), quoted(&node.state), quoted(&node.id))
    });
    let arrows = edges(nodes).map(|(from, to, label)| match label {
        "" => format!("  n{from} -> n{to};"),
        label => format!("  n{from} -> n{to} [label=\"{label}\"];"),
    });
    ["digraph tasks {\n  node [shape=box];".to_owned()]
        .into_iter()
        .chain(boxes)
        .chain(arrows)
        .chain(["}".to_owned()])
        .collect()
}
