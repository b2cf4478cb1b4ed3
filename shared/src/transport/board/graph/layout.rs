//! Placing a graph's boxes in columns, from left to right, so that no arrow passes behind one.
//!
//! An arrow that spans several columns gets a waypoint in each, which takes up room there as a box does. The library
//! orders each column for few crossings, and chooses the heights. It returns no waypoints of its own.

use std::{collections::VecDeque, sync::Arc};

use parking_lot::Mutex;
use rust_sugiyama::configure::{Config, RankingType};

pub const BOX_WIDTH: f64 = 200.0;
pub const BOX_HEIGHT: f64 = 56.0;
pub const COLUMN_GAP: f64 = 56.0;
const COLUMN: f64 = BOX_WIDTH + COLUMN_GAP;
const SPACING: f64 = 10.0;
const MARGIN: f64 = 12.0;
const LOOSE_BOXES_ACROSS: usize = 5;
const REMEMBERED_LAYOUTS: usize = 8;

/// From the number of a blocker's box to that of its dependent's.
pub type Edge = (usize, usize);

/// The middle of the left side of a box or a waypoint.
#[derive(Clone, Copy, Default, Debug, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Debug, PartialEq)]
pub struct Layout {
    pub boxes: Vec<Point>,
    /// For each edge, the waypoints between its ends.
    pub routes: Vec<Vec<Point>>,
    pub width: f64,
    pub height: f64,
}

struct Remembered {
    boxes: usize,
    edges: Vec<Edge>,
    layout: Arc<Layout>,
}

/// An open page asks for the same graph again each time that a task changes its state.
pub fn of(boxes: usize, edges: &[Edge]) -> Arc<Layout> {
    static RECENT: Mutex<VecDeque<Remembered>> = Mutex::new(VecDeque::new());
    if let Some(known) = RECENT.lock().iter().find(|known| known.boxes == boxes && known.edges == edges) {
        return known.layout.clone();
    }
    let (layout, mut recent) = (Arc::new(compute(boxes, edges)), RECENT.lock());
    recent.push_front(Remembered { boxes, edges: edges.to_vec(), layout: layout.clone() });
    recent.truncate(REMEMBERED_LAYOUTS);
    layout
}

/// Each box goes one column past its furthest blocker. A cycle, which reads made at different moments could show,
/// is cut wherever it is met.
fn columns_of(boxes: usize, edges: &[Edge]) -> Vec<usize> {
    let (mut dependents, mut blockers_left) = (vec![Vec::new(); boxes], vec![0; boxes]);
    for (from, to) in edges {
        dependents[*from].push(*to);
        blockers_left[*to] += 1;
    }
    let (mut columns, mut placed) = (vec![0; boxes], Vec::from_iter((0..boxes).filter(|it| blockers_left[*it] == 0)));
    while let Some(from) = placed.pop() {
        for to in &dependents[from] {
            columns[*to] = columns[*to].max(columns[from] + 1);
            blockers_left[*to] -= 1;
            placed.extend((blockers_left[*to] == 0).then_some(*to));
        }
    }
    columns
}

/// The time that a layout takes grows with this, which can be the square of the number of boxes.
pub fn count_waypoints(boxes: usize, edges: &[Edge]) -> usize {
    let columns = columns_of(boxes, edges);
    edges.iter().map(|(from, to)| columns[*to].saturating_sub(columns[*from] + 1)).sum()
}

fn compute(boxes: usize, edges: &[Edge]) -> Layout {
    // The boxes come first, and the waypoints are numbered after them.
    let (mut columns, mut steps, mut routes) = (columns_of(boxes, edges), Vec::new(), Vec::new());
    for (from, to) in edges {
        let first = columns.len();
        columns.extend(columns[*from] + 1..columns[*to]);
        let stops = Vec::from_iter([*from].into_iter().chain(first..columns.len()).chain([*to]));
        if columns[*from] < columns[*to] {
            steps.extend(stops.windows(2).map(|pair| (pair[0] as u32, pair[1] as u32)));
        }
        routes.push(first..columns.len());
    }
    let height_of = |vertex: usize| if vertex < boxes { BOX_HEIGHT } else { 0.0 };
    let sizes = Vec::from_iter((0..columns.len()).map(|vertex| (vertex as u32, (height_of(vertex), 1.0))));
    let config =
        Config { ranking_type: RankingType::Up, transpose: false, vertex_spacing: SPACING, ..Config::default() };
    let mut groups = Vec::from_iter(
        rust_sugiyama::from_vertices_and_edges(&sizes, &steps, &config).into_iter().map(|(placed, ..)| placed),
    );
    // The largest goes at the top, where the view opens.
    groups.sort_by_key(|placed| (std::cmp::Reverse(placed.len()), placed.iter().map(|(vertex, _)| *vertex).min()));

    let (mut points, mut top) = (vec![Point::default(); columns.len()], MARGIN);
    let (linked, loose) = groups.split_at(groups.partition_point(|placed| placed.len() > 1));
    for placed in linked {
        let mut order = Vec::from_iter(placed.iter().map(|(vertex, (along, _))| (*along, *vertex)));
        order.sort_by(|one, other| one.0.total_cmp(&other.0).then(one.1.cmp(&other.1)));
        let highest = order.iter().map(|(along, vertex)| along - height_of(*vertex) / 2.0).fold(f64::MAX, f64::min);
        let mut free_from = vec![top; placed.len()];
        for (along, vertex) in order {
            let (column, half) = (columns[vertex], height_of(vertex) / 2.0);
            let y = (top + along - highest).max(free_from[column] + half).round();
            points[vertex] = Point { x: MARGIN + column as f64 * COLUMN, y };
            free_from[column] = y + half + SPACING;
        }
        top = free_from.into_iter().fold(top, f64::max) + SPACING;
    }
    // Boxes with no arrows would make the first column endless, so they go in a grid below the others.
    for (position, (vertex, _)) in loose.iter().flatten().enumerate() {
        let (row, column) = (position / LOOSE_BOXES_ACROSS, position % LOOSE_BOXES_ACROSS);
        let y = top + row as f64 * (BOX_HEIGHT + SPACING) + BOX_HEIGHT / 2.0;
        points[*vertex] = Point { x: MARGIN + column as f64 * (BOX_WIDTH + SPACING), y };
    }
    Layout {
        width: points.iter().map(|point| point.x + BOX_WIDTH + MARGIN).fold(0.0, f64::max),
        height: points.iter().map(|point| point.y + BOX_HEIGHT / 2.0 + MARGIN).fold(0.0, f64::max),
        routes: routes.into_iter().map(|route| points[route].to_vec()).collect(),
        boxes: points[..boxes].to_vec(),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn arrows_point_right_and_nothing_passes_behind_a_box() {
        for seed in 0..40 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let boxes = rng.usize(2..60);
            let random_edge = |_| Some(rng.usize(1..boxes)).map(|to| (rng.usize(..to), to));
            let edges = Vec::from_iter(BTreeSet::from_iter((0..boxes * 3 / 2).filter_map(random_edge)));
            let layout = compute(boxes, &edges);
            assert_eq!(layout, compute(boxes, &edges), "seed {seed}");
            let covers = |it: &Point, point: &Point| {
                (it.x - point.x).abs() < BOX_WIDTH && (it.y - point.y).abs() <= BOX_HEIGHT / 2.0
            };
            for (point, own) in
                layout.boxes.iter().map(|it| (it, 1)).chain(layout.routes.iter().flatten().map(|it| (it, 0)))
            {
                assert_eq!(layout.boxes.iter().filter(|it| covers(it, point)).count(), own, "seed {seed}");
            }
            for ((from, to), route) in edges.iter().zip(&layout.routes) {
                assert_eq!(
                    layout.boxes[*to].x - layout.boxes[*from].x,
                    (route.len() + 1) as f64 * COLUMN,
                    "seed {seed}"
                );
            }
        }
    }
}
