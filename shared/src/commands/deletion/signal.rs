use super::Deleted;
use crate::commands::prelude::*;

/// Delete a signal for good. A request that is still open counts as rejected, so the tasks that wait on it are held.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DeleteSignal {
    signal_id: SignalId,
}

impl Command for DeleteSignal {
    const SPEC: Spec =
        Spec::new("signals.delete", Delete, "/signals/{signal_id}", "$SIGNAL").admin_only().destructive();
    type Outcome = Deleted;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<Deleted> {
        tx.engine.require_upgraded().await?;
        let signal = tx.open_signal(&self.signal_id).await?;
        tx.delete_signal(signal).await?;
        Ok(Deleted { deleted: self.signal_id.to_string() })
    }
}
