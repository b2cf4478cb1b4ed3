use crate::commands::prelude::*;

/// Report a run's state, which also renews its lease.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ProgressRun {
    run_id: RunId,
    /// The new state. Endings go to `runs.terminate`.
    state: RunState,
    /// What is going on. The next attempt sees the last ten notes.
    note: Option<Prose>,
}

impl Command for ProgressRun {
    const SPEC: Spec =
        Spec::new("runs.progress", Post, "/runs/{run_id}/progress", "$RUN --state running").needs_transition_id();
    type Outcome = Renewed;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<Renewed> {
        let (mut change, _) = tx.open_run(&self.run_id).await?;
        let new_comments = change.progress(self.state, self.note.as_ref())?;
        Ok(Renewed::save(tx, change, new_comments))
    }
}
