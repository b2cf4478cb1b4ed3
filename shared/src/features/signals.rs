//! Committing signals, and changing them afterwards.

use async_trait::async_trait;

use crate::{
    domain::{Result, Signal, SignalId},
    engine::{Engine, Tx, TxResult, UnitOfWork},
    store::{Record, keys, mail::InboxEntry},
};

/// A signal as time has left it, and the row that lists it in an inbox.
pub struct OpenSignal {
    pub signal: Signal,
    entry: Option<InboxEntry>,
    has_aged: bool,
}

/// Stores what time alone has done to a signal: an expired claim, or a week unresolved.
pub async fn store_timeouts(engine: &Engine, id: &SignalId) -> Result<()> {
    engine.transact(&StoreTimeouts(id)).await
}

/// Opens a signal whether or not the caller may see it.
pub(crate) async fn open_any(tx: &mut Tx<'_>, id: &SignalId) -> TxResult<Option<OpenSignal>> {
    let Some(mut signal) = tx.get::<Signal>(keys::signal(id)).await? else { return Ok(None) };
    let entry = InboxEntry::of(&signal);
    let has_aged = signal.age(tx.engine.now());
    Ok(Some(OpenSignal { signal, entry, has_aged }))
}

pub async fn open(tx: &mut Tx<'_>, id: &SignalId) -> TxResult<OpenSignal> {
    let open = open_any(tx, id).await?.filter(|open| open.signal.is_visible_to(&tx.caller));
    Ok(open.ok_or_else(|| id.not_found())?)
}

pub fn save(tx: &mut Tx<'_>, OpenSignal { signal, entry: before, .. }: OpenSignal) -> Signal {
    let after = InboxEntry::of(&signal);
    if after != before {
        // The row of a pulse may belong to a later one by now.
        if let Some(entry) = before.filter(|entry| entry.pulse_of.is_none()) {
            tx.delete_unchecked(entry.key());
        }
        if let Some(entry) = &after {
            tx.put_unchecked(entry);
        }
    }
    tx.put(&signal);
    signal
}

struct StoreTimeouts<'a>(&'a SignalId);

#[async_trait]
impl UnitOfWork for StoreTimeouts<'_> {
    type Output = ();

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<()> {
        if let Some(open) = open_any(tx, self.0).await?.filter(|open| open.has_aged) {
            save(tx, open);
        }
        tx.commit().await
    }
}
