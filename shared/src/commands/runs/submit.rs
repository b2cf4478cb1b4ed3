use crate::{commands::prelude::*, features::runs};

/// Hand a run over to CI and review, and walk away.
///
/// The run no longer expires. The server completes it once its deliveries are ready and the gate is met,
/// or starts the task again if a check fails or changes are requested.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SubmitRun {
    pub run_id: RunId,
    /// What was done. It becomes the report of a run that has no primary delivery.
    pub summary: Option<Prose>,
    /// What the run has spent so far, in total.
    pub usage: Option<Usage>,
}

impl Command for SubmitRun {
    const SPEC: Spec = Spec::new("runs.submit", Post, "/runs/{run_id}/submit", r#"$RUN --summary "Ready for review""#)
        .needs_transition_id()
        .open_to_its_own_run_key();
    type Outcome = MayUnblock<TaskAndRun>;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Self::Outcome> {
        let (mut change, attempt) = runs::open(tx, &self.run_id).await?;
        change.record_usage(attempt, self.usage.as_ref())?;
        if tx.caller.run.is_some() && change.is_supervised() {
            change.leave_hand_in_to_holder(self.summary.as_ref())?;
        } else {
            change.submit(self.summary.as_ref())?;
        }
        Ok(MayUnblock(TaskAndRun::save(tx, change, Some(attempt))))
    }
}
