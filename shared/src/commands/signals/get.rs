use crate::commands::prelude::*;

/// Show a signal.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetSignal {
    pub signal_id: SignalId,
}

impl Query for GetSignal {
    const SPEC: Spec = Spec::new("signals.get", Get, "/signals/{signal_id}", "$SIGNAL");
    type View = SignalView;

    async fn read(self, reader: &Reader<'_>) -> Result<SignalView> {
        Ok(read_signal(reader, &self.signal_id).await?.into())
    }
}
