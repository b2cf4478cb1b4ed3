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
