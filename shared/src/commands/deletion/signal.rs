use super::Deleted;
use crate::{
    commands::prelude::*,
    features::{redaction, signals, upgrade},
};

/// Delete a signal for good. A request that is still open counts as rejected, so the tasks that wait on it are held.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DeleteSignal {
    pub signal_id: SignalId,
}

impl Command for DeleteSignal {
    const SPEC: Spec =
        Spec::new("signals.delete", Delete, "/signals/{signal_id}", "$SIGNAL").admin_only().destructive();
    type Outcome = Deleted;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Deleted> {
        upgrade::require_finished(tx.engine).await?;
        let signal = signals::open(tx, &self.signal_id).await?;
        redaction::delete_signal(tx, signal).await?;
        Ok(Deleted { deleted: self.signal_id.to_string() })
    }
}
