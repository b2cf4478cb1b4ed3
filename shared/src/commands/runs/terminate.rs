use crate::commands::prelude::*;

/// End a run: completed, failed, cancelled or given up.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TerminateRun {
    run_id: RunId,
    /// How it ended. `reclaimed` and `superseded` are for admins.
    state: RunState,
    /// Why it ended.
    termination_reason: Option<Prose>,
    /// What was done. On completion it becomes the report of a run that has no primary delivery.
    summary: Option<Prose>,
}

impl Command for TerminateRun {
    const SPEC: Spec = Spec::new(
        "runs.terminate",
        Post,
        "/runs/{run_id}/terminate",
        r#"$RUN --state completed --summary "Fixed the redirect""#,
    )
    .needs_transition_id();
    type Outcome = MayUnblock<TaskAndRun>;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<Self::Outcome> {
        let (mut change, attempt) = tx.open_run(&self.run_id).await?;
        let jitter = tx.engine.settings.entropy.fraction();
        change.terminate(&tx.caller, self.state, self.termination_reason.as_ref(), self.summary.as_ref(), jitter)?;
        Ok(MayUnblock(TaskAndRun::save(tx, change, Some(attempt))))
    }
}
