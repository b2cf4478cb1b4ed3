use crate::{
    commands::prelude::*,
    features::{edges, links, tasks},
    store::Link,
};

/// Return a done, cancelled or archived task to work. Its dependents wait on it again.
///
/// It becomes `ready`, unless it was still in `triage` or `todo` when it ended.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReopenTask {
    pub task_id: TaskId,
}

impl Command for ReopenTask {
    const SPEC: Spec = Spec::new("tasks.reopen", Post, "/tasks/{task_id}/reopen", "$TASK");
    type Outcome = SavedTask;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<SavedTask> {
        let mut change = tasks::open(tx, &self.task_id).await?;
        change.reopen()?;
        tasks::withdraw_alert(tx, &mut change).await?;
        links::shorten_dependents(tx, &change.task, limits::DEPENDENTS_ON_REOPEN).await?;
        let dependents = &change.task.dependents;
        if dependents.len() > limits::DEPENDENTS_ON_REOPEN {
            let what = "unfinished dependents on a task being reopened; create a new task";
            return Err(graph_limit(limits::DEPENDENTS_ON_REOPEN, what).into());
        }
        // In the same commit, or one of them could be claimed past an edge that no longer holds.
        tx.load(dependents.iter().map(keys::task)).await?;
        for id in dependents {
            let Some(mut dependent) = tasks::open_if_readable(tx, id).await? else { continue };
            dependent.follow(&change.task)?;
            tasks::save(tx, dependent);
        }
        let unlisted = change.task.dependencies.iter().filter(|edge| edge.is_unlisted).filter_map(Dependency::blocker);
        let link = |blocker: &TaskId| Link { dependent: self.task_id.clone(), blocker: blocker.clone() };
        let links = Vec::from_iter(unlisted.map(link));
        edges::check_links(tx, &change.task, &links).await?.map_err(|(_, error)| error)?;
        let (task, _) = tasks::save(tx, change);
        if !links.is_empty() {
            edges::link_later(tx, &task, links);
        }
        Ok(SavedTask::of(task))
    }
}
