//! Refusing an edge that would close a cycle.

use std::collections::HashMap;

use crate::{
    domain::{
        Error, Task, TaskId,
        limits::CYCLE_CHECK_TASKS,
        rules::{cycle_through, graph_limit},
    },
    engine::{Tx, TxError, TxResult},
    store::{keys, ranges},
};

#[derive(Clone, Copy, PartialEq)]
enum Toward {
    Blockers,
    Dependents,
}

enum Search {
    /// The path, from one of the starts to one of the goals.
    Found(Vec<TaskId>),
    NoPath,
    GaveUp,
}

/// `blockers` are those that `dependent` is being given.
pub(crate) async fn refuse(tx: &Tx<'_>, dependent: &Task, blockers: Vec<TaskId>) -> TxResult<()> {
    let is_awaited = !dependent.dependents.is_empty() || dependent.has_unlisted_dependents;
    if blockers.is_empty() || (!is_awaited && all_edges_are_listed(tx, dependent).await?) {
        return Ok(());
    }
    let own = vec![dependent.id.clone()];
    let mut found = search(tx, blockers.clone(), &own, Toward::Blockers).await?;
    // The blockers may have a long history behind them, while little waits on the task.
    if matches!(found, Search::GaveUp) && all_edges_are_listed(tx, dependent).await? {
        found = search(tx, own, &blockers, Toward::Dependents).await?;
        if let Search::Found(path) = &mut found {
            path.reverse();
        }
    }
    match found {
        Search::NoPath => Ok(()),
        Search::Found(path) => Err(cycle_through(&[vec![dependent.id.clone()], path].concat()).into()),
        Search::GaveUp => Err(too_long().into()),
    }
}

/// Whether no job is still to enter a task of the ring with its blockers.
async fn all_edges_are_listed(tx: &Tx<'_>, task: &Task) -> TxResult<bool> {
    Ok(tx.engine.store.query_rows(&ranges::pending_links(&task.ring).first(1)).await?.is_empty())
}

/// Reads a level at a time, and each task once.
async fn search(tx: &Tx<'_>, starts: Vec<TaskId>, goals: &[TaskId], toward: Toward) -> TxResult<Search> {
    let mut reached_from: HashMap<_, Option<TaskId>> = starts.iter().map(|id| (id.clone(), None)).collect();
    let (mut level, mut room) = (starts, CYCLE_CHECK_TASKS);
    while !level.is_empty() {
        // Look at as many as the limit allows, since the cycle may be among them.
        let wanted = Vec::from_iter(level.iter().take(room).map(keys::task));
        let (wanted_count, mut is_cut_short) = (wanted.len(), level.len() > room);
        let tasks: Vec<Task> = tx.engine.store.find_many(wanted).await?;
        if tasks.len() < wanted_count && toward == Toward::Blockers {
            // Part of a plan that is still being written, so its edges can't be known yet.
            return Err(TxError::LostRace);
        }
        room -= wanted_count;
        level = Vec::new();
        for task in &tasks {
            is_cut_short |= toward == Toward::Dependents && task.has_unlisted_dependents;
            for next in toward.from(task) {
                if goals.contains(next) {
                    let back = std::iter::successors(Some(&task.id), |id| reached_from[*id].as_ref());
                    let mut path = Vec::from_iter([next].into_iter().chain(back).cloned());
                    path.reverse();
                    return Ok(Search::Found(path));
                }
                if !reached_from.contains_key(next) {
                    reached_from.insert(next.clone(), Some(task.id.clone()));
                    level.push(next.clone());
                }
            }
        }
        if is_cut_short {
            return Ok(Search::GaveUp);
        }
    }
    Ok(Search::NoPath)
}

impl Toward {
    fn from(self, task: &Task) -> Vec<&TaskId> {
        match self {
            Toward::Blockers => task.blockers().collect(),
            Toward::Dependents => task.dependents.iter().collect(),
        }
    }
}

fn too_long() -> Error {
    let what = "tasks visited by a cycle check, and more stand both behind the blocker and after the task; \
        no cycle was found";
    graph_limit(CYCLE_CHECK_TASKS, what)
}
