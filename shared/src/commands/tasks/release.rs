use crate::commands::graph::add::Blocker;
use crate::commands::prelude::*;

/// Give a task back without counting a failure.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReleaseTask {
    task_id: TaskId,
    /// The lock that the claim returned.
    claim_lock: ClaimLock,
    /// Why. It is kept as the run's last note.
    reason: Option<Prose>,
    /// What was done, for the next attempt.
    summary: Option<Prose>,
    /// Keep the task from `claim_next` for this long.
    #[schemars(range(max = limits::DELAY_SECONDS))]
    retry_after_seconds: Option<u32>,
    /// What it turned out to need first, up to 25. These edges are added in the same write.
    blocked_by: Option<Vec<Blocker>>,
}

impl Command for ReleaseTask {
    const SPEC: Spec = Spec::new(
        "tasks.release",
        Post,
        "/tasks/{task_id}/release",
        r#"$TASK --claim-lock $LOCK --reason "rate limited" --retry-after-seconds 5m"#,
    )
    .needs_transition_id();
    type Outcome = TaskAndRun;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<TaskAndRun> {
        let edges = Blocker::edges(&self.blocked_by, limits::BLOCKERS_PER_RELEASE)?;
        let (mut change, attempt) = tx.open_locked(&self.task_id, &self.claim_lock).await?;
        let retry_after_seconds = self.retry_after_seconds.unwrap_or(0);
        change.release(Release {
            reason: self.reason.as_ref(),
            summary: self.summary.as_ref(),
            retry_after_seconds,
        })?;
        tx.add_edges(&mut change, &edges).await?;
        Ok(TaskAndRun::save(tx, change, Some(attempt)))
    }
}
