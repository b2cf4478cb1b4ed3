use super::Deleted;
use crate::{
    commands::prelude::*,
    features::{deletion, tasks, upgrade},
};

/// Delete an unclaimed task for good, with its runs, logs, comments, history and the signals about it.
///
/// Its edges are removed. A task that was still waiting on it is held as `quarantined_dependency`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DeleteTask {
    pub task_id: TaskId,
}

impl Command for DeleteTask {
    const SPEC: Spec = Spec::new("tasks.delete", Delete, "/tasks/{task_id}", "$TASK").admin_only().destructive();
    type Outcome = Deleted;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Deleted> {
        upgrade::require_finished(tx.engine).await?;
        let change = tasks::open(tx, &self.task_id).await?;
        deletion::delete_task(tx, &change)?;
        Ok(Deleted { deleted: self.task_id.to_string() })
    }
}
