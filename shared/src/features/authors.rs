//! Finding out whether the caller has worked on a task, for the rules that keep an author from skipping a review.

use std::collections::BTreeSet;

use crate::{
    domain::{Dependency, Task, limits::CYCLE_CHECK_TASKS, rules::Change},
    engine::{Tx, TxResult},
    features::runs,
    store::keys,
};

pub async fn has_held_a_run(tx: &mut Tx<'_>, change: &Change) -> TxResult<bool> {
    let caller = tx.caller.clone();
    Ok(runs::find(tx, change, |run| run.was_held_by(&caller.name)).await?.is_some())
}

/// Refuses an author that would, by doing `action` to this task, free other tasks that wait for a review of its
/// work. That work is this task, or one that this task waits on, however indirectly.
pub async fn require_no_shortcut(tx: &mut Tx<'_>, change: &Change, action: &str) -> TxResult<()> {
    let task = &change.task;
    if tx.caller.is_admin || task.is_terminal() || task.dependents.is_empty() {
        return Ok(());
    }
    let (mut level, mut seen) = (vec![task.clone()], BTreeSet::new());
    while !level.is_empty() && seen.len() < CYCLE_CHECK_TASKS {
        for work in level.iter().filter(|work| work.guards_dependents() && work.attempts > 0) {
            let opened = tx.engine.open_task(work.clone(), tx.caller.name.clone());
            if has_held_a_run(tx, &opened).await? {
                return Err(work.refuse_author(action).into());
            }
        }
        let blockers = level.iter().flat_map(Task::unsatisfied).filter_map(Dependency::blocker);
        let unseen: BTreeSet<_> = blockers.filter(|id| !seen.contains(*id)).cloned().collect();
        let wanted = unseen.iter().map(keys::task).collect();
        seen.extend(unseen);
        level = tx.engine.store.get_readable(wanted).await?;
    }
    Ok(())
}
