use std::{collections::BTreeSet, time::Duration};

use futures_util::future::try_join_all;

use crate::{
    commands::prelude::*,
    features::{pruning, tasks, upgrade},
};

/// Delete a ring's old finished tasks for good, as `tasks.delete` does.
///
/// A task is kept while anything that depends on it, however indirectly, is unfinished or too recent.
/// One call looks at 100 tasks, newest first; the CLI goes on to the end.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PruneTasks {
    /// The ring to prune.
    pub ring: Name,
    /// Delete only tasks that have not changed for this long.
    pub older_than_seconds: u32,
    /// Count what would be deleted, but delete nothing.
    pub dry_run: Option<bool>,
    /// The `cursor` of the call before.
    pub after: Option<Label>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Pruned {
    /// How many this call deleted, or would have.
    pub deleted: usize,
    /// How many were old and finished, but are still needed.
    pub kept: usize,
    pub dry_run: bool,
    #[serde(flatten)]
    pub end: PageEnd,
}

shown_as_stored!(Pruned);

const LIST: &str = "tasks to prune";
const DELETED_AT_ONCE: usize = 16;
/// No deletion starts later than this, which leaves it time to finish inside the gateway's 30 s.
const WORKING_TIME: Duration = Duration::from_secs(10);

impl Command for PruneTasks {
    const SPEC: Spec = Spec::new("tasks.prune", Post, "/tasks/prune", "--ring dev --older-than 90d --dry-run")
        .admin_only()
        .destructive();
    type Outcome = Pruned;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Pruned> {
        // The deletions commit by themselves, so a repeat has to be noticed before them.
        tx.load([]).await?;
        tasks::enter_ring(tx, &self.ring).await?;
        let (engine, started) = (tx.engine, tx.started);
        upgrade::require_finished(engine).await?;
        let reader = Reader::new(engine, &tx.caller);

        let mut range = ranges::tasks(&self.ring).reversed_if(true).first(limits::PRUNED_TASKS);
        if let Some((sort, _)) = (PageStart { limit: None, after: self.after.clone() }).place(LIST)? {
            range = range.after(&sort);
        }
        let index_entries = engine.store.seek(Index::Feed, &range).await?;
        let cutoff = engine.now().plus_millis(-1000 * i64::from(self.older_than_seconds));
        let is_old = |task: &Task| task.is_terminal() && task.dispute.is_none() && task.updated_at <= cutoff;
        let mut old = reader.tasks(index_entries.iter().map(|index_entry| index_entry.key.clone()).collect()).await?;
        old.retain(is_old);
        let needed = still_needed(&reader, &old, is_old).await?;

        let mut pruned = Pruned { dry_run: self.dry_run == Some(true), ..Pruned::default() };
        let resuming_after = |sort: &str| PageEnd::resuming_at(LIST, (sort.to_owned(), 0));
        for tasks in old.chunks(DELETED_AT_ONCE) {
            let prune = async |task: &Task| -> Result<bool> {
                Ok(!needed.contains(&task.id) && (pruned.dry_run || pruning::prune_task(engine, task, started).await?))
            };
            let deleted = try_join_all(tasks.iter().map(prune)).await?.into_iter().filter(|is_gone| *is_gone).count();
            pruned.deleted += deleted;
            pruned.kept += tasks.len() - deleted;
            if let Some(last) = tasks.last().filter(|_| started.elapsed() > WORKING_TIME) {
                return Ok(Pruned { end: resuming_after(last.id.suffix()), ..pruned });
            }
        }
        let last = index_entries.last().filter(|_| index_entries.len() == limits::PRUNED_TASKS);
        Ok(Pruned { end: last.map(|last| resuming_after(&last.sort)).unwrap_or_default(), ..pruned })
    }
}

/// Those of `old` that a task which stays depends on. Such a task's context, and its checkout, are built from them.
async fn still_needed(
    reader: &Reader<'_>,
    old: &[Task],
    is_old: impl Fn(&Task) -> bool + Sync,
) -> Result<BTreeSet<TaskId>> {
    let mut walk = Walk::from(old.iter().cloned());
    let dependents_of = |task: &Task| task.dependents.iter().filter(|_| is_old(task)).cloned().collect();
    walk.follow(reader, walk.tasks.keys().cloned().collect(), dependents_of).await?;
    let has_unread_dependent = |task: &Task| task.dependents.iter().any(|id| !walk.tasks.contains_key(id));
    let stays = |task: &&Task| !is_old(task) || (walk.is_cut_short && has_unread_dependent(task));
    let mut unvisited = Vec::from_iter(walk.tasks.values().filter(stays));
    let mut needed = BTreeSet::new();
    while let Some(task) = unvisited.pop() {
        if needed.insert(task.id.clone()) {
            unvisited.extend(task.blockers().filter_map(|id| walk.tasks.get(id)));
        }
    }
    Ok(needed)
}
