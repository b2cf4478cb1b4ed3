//! Each identity's own view of the signals that reach it.

pub mod list;
pub mod receipts;
mod shelves;

use super::prelude::*;

/// A signal, with what you have done about it.
#[derive(Serialize, JsonSchema)]
pub struct InboxItem {
    #[serde(flatten)]
    signal: SignalView,
    receipt_state: ReceiptState,
    snoozed_until: Option<Time>,
}

impl InboxItem {
    fn new(signal: SignalView, receipt: &InboxReceipt) -> Self {
        Self { signal, receipt_state: receipt.state, snoozed_until: receipt.snoozed_until }
    }
}

/// Others' undecided requests, among the hundred most urgent things that ask the caller for action.
pub async fn open_gates(reader: &Reader<'_>) -> Result<Vec<Signal>> {
    let (store, window) =
        (&reader.engine.store, crate::store::Range::all("").reversed_if(true).first(limits::PAGE_ROWS));
    let entries =
        shelves::Shelves::open(store, reader.caller, &[InboxView::Now], &window).await?.take(limits::PAGE_ROWS).await?;
    let mut gates: Vec<Signal> =
        store.get_many(entries.iter().map(|entry| keys::signal(&entry.signal)).collect()).await?;
    gates.retain(|gate| {
        gate.is_open_gate() && gate.to.reaches(reader.caller) && gate.from_identity != reader.caller.name
    });
    Ok(gates)
}
