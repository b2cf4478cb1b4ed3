use crate::{commands::prelude::*, store::Link};

/// Return a done, cancelled or archived task to work. Its dependents wait on it again.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReopenTask {
    task_id: TaskId,
}

impl Command for ReopenTask {
    const SPEC: Spec = Spec::new("tasks.reopen", Post, "/tasks/{task_id}/reopen", "$TASK");
    type Outcome = SavedTask;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<SavedTask> {
        let mut change = tx.open(&self.task_id).await?;
        change.reopen()?;
        tx.withdraw_alert(&mut change).await?;
        tx.shorten_dependents(&change.task, limits::DEPENDENTS_ON_REOPEN).await?;
        let dependents = &change.task.dependents;
        if dependents.len() > limits::DEPENDENTS_ON_REOPEN {
            let what = "unfinished dependents on a task being reopened; create a new task";
            return Err(graph_limit(limits::DEPENDENTS_ON_REOPEN, what).into());
        }
        // In the same commit, or one of them could be claimed past an edge that no longer holds.
        tx.load(dependents.iter().map(keys::task)).await?;
        for id in dependents {
            let Some(mut dependent) = tx.open_if_readable(id).await? else { continue };
            dependent.follow(&change.task)?;
            tx.save(dependent);
        }
        let unlisted = change.task.dependencies.iter().filter(|edge| edge.is_unlisted).filter_map(Dependency::blocker);
        let link = |blocker: &TaskId| Link { dependent: self.task_id.clone(), blocker: blocker.clone() };
        let links = Vec::from_iter(unlisted.map(link));
        tx.check_links(&change.task, &links).await?.map_err(|(_, error)| error)?;
        let (task, _) = tx.save(change);
        if !links.is_empty() {
            tx.link_later(&task, links);
        }
        Ok(SavedTask::of(task))
    }
}
