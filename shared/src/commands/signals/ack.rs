use crate::{commands::prelude::*, features::signals};

/// Mark a signal as dealt with, for all its recipients.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AckSignal {
    pub signal_id: SignalId,
}

impl Command for AckSignal {
    const SPEC: Spec = Spec::new("signals.ack", Post, "/ack", "$SIGNAL");
    type Outcome = SavedSignal;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<SavedSignal> {
        let mut open = signals::open(tx, &self.signal_id).await?;
        open.signal.ack(&tx.caller)?;
        Ok(signals::save(tx, open).into())
    }
}
