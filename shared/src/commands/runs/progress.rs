use crate::{commands::prelude::*, features::runs};

/// Report a run's state, which also renews its lease.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ProgressRun {
    pub run_id: RunId,
    /// The new state. Endings go to `runs.terminate`.
    pub state: RunState,
    /// What is going on. The next attempt sees the last ten notes.
    pub note: Option<Prose>,
    /// What the run has spent so far, in total.
    pub usage: Option<Usage>,
}

impl Command for ProgressRun {
    const SPEC: Spec = Spec::new("runs.progress", Post, "/runs/{run_id}/progress", "$RUN --state running")
        .needs_transition_id()
        .open_to_its_own_run_key();
    type Outcome = Renewed;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Renewed> {
        let (mut change, attempt) = runs::open(tx, &self.run_id).await?;
        change.record_usage(attempt, self.usage.as_ref())?;
        let new_comments = change.progress(self.state, self.note.as_ref())?;
        Ok(Renewed::save(tx, change, new_comments))
    }
}
