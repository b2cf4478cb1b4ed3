use crate::{
    commands::prelude::*,
    features::{runs, tasks},
};

/// Add to a run that you held what you could not report while it lasted.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AmendRun {
    pub run_id: RunId,
    /// What the run spent, in total.
    pub usage: Option<Usage>,
    /// Why its lease expired, if that was not the task's fault. The failure that it counted is taken back.
    pub excuse: Option<Excuse>,
}

impl Command for AmendRun {
    const SPEC: Spec = Spec::new("runs.amend", Patch, "/runs/{run_id}", r#"$RUN --usage '{"output_tokens": 1200}'"#);
    type Outcome = TaskAndRun;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<TaskAndRun> {
        let (mut change, attempt) = runs::open_with_run(tx, &self.run_id, || self.run_id.not_found()).await?;
        change.run(attempt).ok_or_else(|| self.run_id.not_found())?.require_holder(&tx.caller)?;
        change.record_usage(attempt, self.usage.as_ref())?;
        if let Some(excuse) = self.excuse {
            let is_hold_lifted = change.excuse_expiry(attempt, excuse)?;
            if is_hold_lifted {
                tasks::withdraw_alert(tx, &mut change).await?;
            }
        }
        Ok(TaskAndRun::save(tx, change, Some(attempt)))
    }
}
