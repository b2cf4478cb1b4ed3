use futures_util::future::try_join_all;
use serde_json::{Map, Value};

use super::emit::{Emit, refuse_task};
use crate::{commands::prelude::*, features::additions};

/// Send several signals, all or none.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct BatchEmit {
    /// Up to 25, each as `signals.emit` takes it.
    #[schemars(length(min = 1, max = limits::SIGNALS_PER_BATCH))]
    pub signals: Vec<Emit>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Emitted {
    pub signals: Vec<SignalView>,
}

impl Outcome for Vec<SavedSignal> {
    type View = Emitted;

    async fn show(self, reader: &Reader<'_>) -> Result<Emitted> {
        Ok(Emitted { signals: try_join_all(self.into_iter().map(|signal| signal.show(reader))).await? })
    }
}

impl Command for BatchEmit {
    const SPEC: Spec = Spec::new(
        "signals.batch_emit",
        Post,
        "/signals/batch",
        r#"--signals '[{"signal_type": "sense", "content": "Tests are slow", "from_role": "agent"}]'"#,
    )
    .open_to_run_keys();
    type Outcome = Vec<SavedSignal>;

    fn refuse_early(input: &Map<String, Value>) -> Result<()> {
        input
            .get("signals")
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .try_for_each(|signal| refuse_task(signal.get("signal_type")))
    }

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Self::Outcome> {
        if self.signals.is_empty() {
            return Err(Error::invalid("signals", "is empty").into());
        }
        additions::count(tx, Addition::Signals, self.signals.len()).await?;
        let mut saved = Vec::new();
        for (position, emit) in self.signals.iter().enumerate() {
            let signal = emit.draft(tx).await.map_err(|error| error.within(format_args!("`signals[{position}]`")))?;
            // The list may have come as JSON text, which the screen doesn't look into.
            refuse_task(Some(&signal.signal_type.to_string().into()))?;
            saved.push(SavedSignal::emit(tx, signal)?);
        }
        Ok(saved)
    }
}
