use crate::commands::prelude::*;

/// Mark a signal as dealt with, for all its recipients.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AckSignal {
    signal_id: SignalId,
}

impl Command for AckSignal {
    const SPEC: Spec = Spec::new("signals.ack", Post, "/ack", "$SIGNAL");
    type Outcome = SavedSignal;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<SavedSignal> {
        let mut open = tx.open_signal(&self.signal_id).await?;
        open.signal.ack(&tx.caller)?;
        Ok(tx.save_signal(open).into())
    }
}
