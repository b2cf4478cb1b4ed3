//! Deleting one old task for `tasks.prune`, in a commit of its own.

use async_trait::async_trait;
use tokio::time::Instant;

use crate::{
    domain::{JobId, Result, Task, rules::Change},
    engine::{Engine, Tx, TxResult, UnitOfWork},
    features::{deletion, job_steps, tasks},
};

/// Deletes a finished task, unless it has changed since it was read or has gained a dependent. Returns whether it did.
pub async fn prune_task(engine: &Engine, seen: &Task, started: Instant) -> Result<bool> {
    let Some(job) = engine.transact(&Prune(seen)).await? else { return Ok(false) };
    job_steps::finish(engine, &job, started).await?;
    Ok(true)
}

struct Prune<'a>(&'a Task);

#[async_trait]
impl UnitOfWork for Prune<'_> {
    type Output = Option<JobId>;

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<Option<JobId>> {
        let seen = self.0;
        let is_as_seen =
            |Change { task, .. }: &Change| task.version == seen.version && task.dependents.is_subset(&seen.dependents);
        if let Some(change) = tasks::open_any(tx, &seen.id).await?.filter(is_as_seen) {
            deletion::delete_task(tx, &change)?;
            tx.commit().await?;
        }
        Ok(tx.job.clone())
    }
}
