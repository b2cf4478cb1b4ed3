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

/// How many of the most urgent things that ask the caller for action are searched for requests.
const SEARCHED_FOR_GATES: usize = 500;

/// Others' undecided requests to the caller, and whether its inbox had more to search.
pub async fn open_gates(reader: &Reader<'_>) -> Result<(Vec<Signal>, bool)> {
    let store = &reader.engine.store;
    let window = crate::store::Range::all("").reversed_if(true).first(SEARCHED_FOR_GATES + 1);
    let mut shelves = shelves::Shelves::open(store, reader.caller, &[InboxView::Now], &window).await?;
    let entries = shelves.take(SEARCHED_FOR_GATES + 1).await?;
    let mut gates: Vec<Signal> =
        store.get_readable(entries.iter().map(|entry| keys::signal(&entry.signal)).collect()).await?;
    gates.retain(|gate| gate.is_open_gate() && gate.reaches(reader.caller) && gate.from_identity != reader.caller.name);
    Ok((gates, entries.len() > SEARCHED_FOR_GATES))
}
