use serde_json::json;

use super::emit::{Envelope, confine};
use crate::{
    commands::prelude::*,
    contract::raw,
    features::{additions, tasks},
};

/// Hand work over to whoever comes next, as a `shift` signal.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CreateHandoff {
    /// Where things stand.
    pub summary: Prose,
    #[serde(flatten)]
    pub envelope: Envelope,
    /// The task that is being handed over. Only members of its ring can then read the signal.
    pub task_id: Option<TaskId>,
    /// What is left to do, in order. It goes in the signal's `payload`.
    #[schemars(length(max = limits::HANDOFF_STEPS))]
    pub next_steps: Option<Vec<Location>>,
}

impl Command for CreateHandoff {
    const SPEC: Spec = Spec::new(
        "workflow.create_handoff",
        Post,
        "/handoffs",
        r#"--to-role agent --summary "Half done" --next-steps "Run the migration""#,
    )
    .open_to_run_keys();
    type Outcome = SavedSignal;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<SavedSignal> {
        let mut shift = self.envelope.to_signal(tx, SignalType::Shift, "summary", &self.summary).await?;
        if let Some(id) = &self.task_id {
            let ring = tasks::open(tx, id).await?.task.ring;
            tx.forget(&keys::task(id));
            confine(tx, &mut shift, &ring).await?;
        }
        additions::count(tx, Addition::Signals, 1).await?;
        let payload =
            raw(&json!({"task_id": self.task_id, "next_steps": self.next_steps.as_deref().unwrap_or_default()}));
        Ok(SavedSignal::emit(tx, Signal { task: self.task_id.clone(), payload: Some(payload), ..shift })?)
    }
}
