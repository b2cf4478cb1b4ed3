use crate::{commands::prelude::*, features::runs};

/// End a run: completed, failed, cancelled or given up.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TerminateRun {
    pub run_id: RunId,
    /// How it ended. `reclaimed` and `superseded` are for admins.
    pub state: RunState,
    /// Why it ended.
    pub termination_reason: Option<Prose>,
    /// What was done. On completion it becomes the report of a run that has no primary delivery.
    pub summary: Option<Prose>,
    /// What the run has spent so far, in total.
    pub usage: Option<Usage>,
}

impl Command for TerminateRun {
    const SPEC: Spec = Spec::new(
        "runs.terminate",
        Post,
        "/runs/{run_id}/terminate",
        r#"$RUN --state completed --summary "Fixed the redirect""#,
    )
    .needs_transition_id()
    .open_to_its_own_run_key();
    type Outcome = MayUnblock<TaskAndRun>;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Self::Outcome> {
        let (mut change, attempt) = runs::open(tx, &self.run_id).await?;
        change.record_usage(attempt, self.usage.as_ref())?;
        let (reason, summary) = (self.termination_reason.as_ref(), self.summary.as_ref());
        if self.state == RunState::Completed && tx.caller.run.is_some() && change.is_supervised() {
            change.leave_hand_in_to_holder(summary)?;
        } else {
            change.terminate(&tx.caller, self.state, reason, summary, tx.engine.settings.entropy.fraction())?;
        }
        Ok(MayUnblock(TaskAndRun::save(tx, change, Some(attempt))))
    }
}
