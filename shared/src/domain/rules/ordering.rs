//! The order in which a plan's tasks are written.

/// Orders the tasks `0..blockers.len()` so that each comes before all of its blockers.
///
/// Written in that order, no blocker can finish before its dependents exist to hear of it.
/// The error is a cycle: each task waits on the next, and the last is the first again.
pub fn dependents_first(blockers: &[Vec<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    let mut unplaced_dependents = vec![0usize; blockers.len()];
    for &blocker in blockers.iter().flatten() {
        unplaced_dependents[blocker] += 1;
    }
    let mut order: Vec<_> = (0..blockers.len()).filter(|&task| unplaced_dependents[task] == 0).collect();
    let mut next = 0;
    while let Some(&task) = order.get(next) {
        next += 1;
        for &blocker in &blockers[task] {
            unplaced_dependents[blocker] -= 1;
            if unplaced_dependents[blocker] == 0 {
                order.push(blocker);
            }
        }
    }

    // Every task that is left has a dependent that is left, so following those must come round.
    let is_left = |task: &usize| unplaced_dependents[*task] > 0;
    let Some(mut task) = (0..blockers.len()).find(is_left) else { return Ok(order) };
    let mut trail = Vec::new();
    while !trail.contains(&task) {
        trail.push(task);
        task = (0..blockers.len()).filter(is_left).find(|&other| blockers[other].contains(&task)).unwrap_or(task);
    }
    let mut cycle: Vec<_> = trail.into_iter().skip_while(|&earlier| earlier != task).chain([task]).collect();
    cycle.reverse();
    Err(cycle)
}

#[cfg(test)]
mod tests {
    use super::dependents_first;

    #[test]
    fn each_task_comes_before_its_blockers() {
        assert_eq!(dependents_first(&[vec![], vec![0], vec![0], vec![1, 2]]), Ok(vec![3, 1, 2, 0]));
    }

    #[test]
    fn a_cycle_is_reported_without_the_tasks_that_hang_off_it() {
        assert_eq!(dependents_first(&[vec![], vec![0, 2], vec![3], vec![1], vec![1]]), Err(vec![1, 2, 3, 1]));
    }
}
