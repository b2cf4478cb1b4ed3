use super::Deleted;
use crate::commands::prelude::*;

/// Delete an unclaimed task for good, with its runs, logs, comments, history and the signals about it.
///
/// Its edges are removed. A task that was still waiting on it is held as `quarantined_dependency`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DeleteTask {
    task_id: TaskId,
}

impl Command for DeleteTask {
    const SPEC: Spec = Spec::new("tasks.delete", Delete, "/tasks/{task_id}", "$TASK").admin_only().destructive();
    type Outcome = Deleted;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<Deleted> {
        tx.engine.require_upgraded().await?;
        let change = tx.open(&self.task_id).await?;
        tx.delete_task(&change)?;
        Ok(Deleted { deleted: self.task_id.to_string() })
    }
}
