//! Placing an acyclic graph in columns, each node to the right of all that it waits on.

const SWEEPS: usize = 6;

/// Each node's column and row. `edges` go from a blocker to its dependent.
pub fn place(nodes: usize, edges: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let (mut before, mut after) = (vec![Vec::new(); nodes], vec![Vec::new(); nodes]);
    for &(blocker, dependent) in edges {
        before[dependent].push(blocker);
        after[blocker].push(dependent);
    }
    let column_of = columns(&before, &after);
    let mut columns = vec![Vec::new(); column_of.iter().max().map_or(0, |last| last + 1)];
    (0..nodes).for_each(|node| columns[column_of[node]].push(node));

    let mut row_of = vec![0; nodes];
    for sweep in 0..=SWEEPS {
        let is_forward = sweep % 2 == 0;
        for step in 0..columns.len() {
            let position = if is_forward { step } else { columns.len() - 1 - step };
            settle(&mut columns[position], if is_forward { &before } else { &after }, &mut row_of);
        }
    }
    let top = row_of.iter().copied().min().unwrap_or(0);
    column_of.into_iter().zip(row_of.into_iter().map(|row| row - top)).collect()
}

fn columns(before: &[Vec<usize>], after: &[Vec<usize>]) -> Vec<usize> {
    let mut waiting: Vec<_> = before.iter().map(Vec::len).collect();
    let (mut column_of, mut free) =
        (vec![0_usize; before.len()], Vec::from_iter((0..before.len()).filter(|node| waiting[*node] == 0)));
    while let Some(node) = free.pop() {
        for &next in &after[node] {
            column_of[next] = column_of[next].max(column_of[node] + 1);
            waiting[next] -= 1;
            free.extend((waiting[next] == 0).then_some(next));
        }
    }
    // A node that waits on nothing moves up to its first dependent, which shortens its edges.
    for node in (0..before.len()).filter(|node| before[*node].is_empty()) {
        column_of[node] = after[node].iter().map(|next| column_of[*next].saturating_sub(1)).min().unwrap_or(0);
    }
    column_of
}

/// Orders a column by where its nodes' neighbours are, which undoes most crossings, and moves each as near them as it
/// can.
fn settle(column: &mut [usize], neighbours: &[Vec<usize>], row_of: &mut [usize]) {
    let pull = |node: usize| match &neighbours[node][..] {
        [] => row_of[node] as f64,
        others => others.iter().map(|other| row_of[*other] as f64).sum::<f64>() / others.len() as f64,
    };
    let mut wanted: Vec<_> = column.iter().map(|node| (pull(*node), *node)).collect();
    wanted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut next_free = 0;
    let rows: Vec<_> = wanted
        .iter()
        .map(|(row, _)| {
            next_free = next_free.max(*row as usize) + 1;
            next_free - 1
        })
        .collect();
    // Crowded nodes only ever get pushed down, so the column is lifted by its average push.
    let push =
        rows.iter().zip(&wanted).map(|(row, (wanted, _))| row - *wanted as usize).sum::<usize>() / rows.len().max(1);
    let mut lowest = 0;
    for ((slot, (_, node)), row) in column.iter_mut().zip(wanted).zip(rows) {
        (*slot, row_of[node]) = (node, row.saturating_sub(push).max(lowest));
        lowest = row_of[node] + 1;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_two_nodes_share_a_place_and_every_edge_points_right() {
        for seed in 0..50 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let edges: Vec<_> = (0..300).map(|_| (rng.usize(..200), rng.usize(..200))).filter(|(a, b)| a < b).collect();
            let places = super::place(200, &edges);
            assert_eq!(std::collections::HashSet::<_>::from_iter(&places).len(), 200);
            assert!(edges.iter().all(|(a, b)| places[*a].0 < places[*b].0));
        }
    }
}
