use std::collections::BTreeSet;

use serde_json::value::RawValue;

use crate::contract::prelude::*;

/// A signal as it is now.
pub async fn read_signal(reader: &Reader<'_>, id: &SignalId) -> Result<Signal> {
    let signal = reader.engine.store.get::<Signal>(keys::signal(id)).await?;
    let mut signal = signal.filter(|signal| signal.is_visible_to(reader.caller)).ok_or_else(|| id.not_found())?;
    signal.age(reader.engine.now());
    Ok(signal)
}

/// A signal as a command left it. A receipt keeps only what can change, and a replay reads the rest.
#[derive(Serialize, Deserialize)]
pub struct SavedSignal {
    id: SignalId,
    state: SignalState,
    #[serde(skip)]
    unsaved: Option<Box<Signal>>,
}

impl From<Signal> for SavedSignal {
    fn from(signal: Signal) -> Self {
        Self { id: signal.id.clone(), state: SignalState::of(&signal), unsaved: Some(Box::new(signal)) }
    }
}

impl SavedSignal {
    pub fn emit(tx: &mut Tx<'_>, signal: Signal) -> Result<Self> {
        signal.require_room()?;
        tx.emit(signal.clone());
        Ok(signal.into())
    }
}

impl Outcome for SavedSignal {
    type View = SignalView;

    async fn show(self, reader: &Reader<'_>) -> Result<SignalView> {
        let signal = match self.unsaved {
            Some(signal) => *signal,
            None => {
                // The receipt may have shown before the signal's change did.
                reader.engine.store.settled(&[keys::signal(&self.id)]).await?;
                read_signal(reader, &self.id).await?
            }
        };
        Ok(SignalView::as_it_was(signal, self.state))
    }
}

/// Which signals a reader wants.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SignalFilter {
    /// Only those addressed to this ring.
    pub ring: Option<Name>,
    /// Only those that have all of these tags.
    #[schemars(length(max = limits::SIGNAL_TAGS))]
    pub tags: Option<BTreeSet<Label>>,
    /// Only those at least this urgent.
    pub min_urgency: Option<Urgency>,
}

impl SignalFilter {
    pub async fn check(&self, reader: &Reader<'_>) -> Result<()> {
        if let Some(ring) = &self.ring {
            reader.ring(ring).await?;
        }
        Ok(())
    }

    pub fn admits(&self, signal: &Signal) -> bool {
        (self.ring.is_none() || self.ring == signal.to.to_ring)
            && self.tags.as_ref().is_none_or(|tags| tags.is_subset(&signal.tags))
            && self.min_urgency.is_none_or(|least| signal.urgency >= least)
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SignalPage {
    pub signals: Vec<SignalView>,
    #[serde(flatten)]
    pub end: PageEnd,
}

pub fn raw_json(json: &Option<Metadata>) -> Option<Box<RawValue>> {
    json.as_ref().map(crate::contract::raw)
}
