//! Keeping a blocker's list of dependents, and their edges to it, in step.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;

use crate::{
    domain::{BlockerProgress, Task, TaskId},
    engine::{Tx, TxError, TxResult, UnitOfWork},
    features::tasks,
    store::{Job, Link, keys},
};

/// Each takes its row and a trace, and they all have to fit a commit at their largest.
const UNLISTED_PER_COMMIT: usize = 8;

/// Makes the first of `links` that fit in `width` tasks, and returns how many that was.
pub(crate) async fn make_links(tx: &mut Tx<'_>, job: &mut Job, links: &[Link], width: usize) -> TxResult<usize> {
    let mut ids = BTreeSet::new();
    let mut count = 0;
    while let Some(link) = links.get(count).filter(|_| ids.len() < width) {
        ids.extend([&link.dependent, &link.blocker]);
        count += 1;
    }
    tx.load(ids.iter().map(|id| keys::task(id))).await?;
    let mut changes = BTreeMap::new();
    for id in ids {
        changes.extend(tasks::open_if_readable(tx, id).await?.map(|change| (id, (change.task.clone(), change))));
    }

    for link in &links[..count] {
        let Some((before, mut dependent)) = changes.remove(&link.dependent) else { continue };
        match changes.get_mut(&link.blocker) {
            Some((_, blocker)) if dependent.waits_on(&link.blocker) => dependent.link_to(&mut blocker.task)?,
            Some(_) => {}
            // It was deleted before it could list this dependent.
            None => dependent.lose_blocker(&link.blocker, BlockerProgress::Unfinished),
        }
        changes.insert(&link.dependent, (before, dependent));
    }

    for (before, change) in changes.into_values() {
        if let Some(subject) = job.subject.as_mut().filter(|subject| subject.id == before.id) {
            subject.clone_from(&change.task);
        }
        if change.was_unblocked() {
            job.unblocked.push(before.id.clone());
        }
        if change.task != before {
            tasks::save(tx, change);
        }
    }
    Ok(count)
}

/// If `blocker` lists more than `most` dependents, and enough of them have finished, takes those off the list in
/// commits of their own. The request then starts again.
pub async fn shorten_dependents(tx: &mut Tx<'_>, blocker: &Task, most: usize) -> TxResult<()> {
    let Some(excess) = blocker.dependents.len().checked_sub(most).filter(|excess| *excess > 0) else {
        return Ok(());
    };
    let dependents: Vec<Task> =
        tx.engine.store.get_readable(blocker.dependents.iter().map(keys::task).collect()).await?;
    let finished = Vec::from_iter(dependents.into_iter().filter(Task::is_terminal).map(|task| task.id));
    if finished.len() < excess {
        return Ok(());
    }
    // Some to spare, so that the next few edges needn't read every dependent again.
    let taken = &finished[..finished.len().min(excess + most / 20)];
    for dependents in taken.chunks(UNLISTED_PER_COMMIT) {
        tx.engine.transact(&Unlist { blocker: &blocker.id, dependents }).await?;
    }
    Err(TxError::LostRace)
}

struct Unlist<'a> {
    blocker: &'a TaskId,
    dependents: &'a [TaskId],
}

#[async_trait]
impl UnitOfWork for Unlist<'_> {
    type Output = ();

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<()> {
        tx.load(self.dependents.iter().chain([self.blocker]).map(keys::task)).await?;
        let Some(mut blocker) = tasks::open_any(tx, self.blocker).await? else { return Ok(()) };
        for id in self.dependents {
            let Some(mut dependent) = tasks::open_any(tx, id).await?.filter(|change| change.task.is_terminal()) else {
                continue;
            };
            dependent.follow(&blocker.task)?;
            dependent.unlist_from(&mut blocker.task);
            tx.trace(self.blocker, keys::task(id));
            tasks::save(tx, dependent);
        }
        tasks::save(tx, blocker);
        tx.commit().await
    }
}
