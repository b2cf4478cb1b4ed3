//! Each identity's own view of the signals that reach it.

pub mod list;
pub mod marks;

use super::prelude::*;
use crate::features::mailboxes::MergedInbox;

/// A signal, with what you have done about it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct InboxItem {
    #[serde(flatten)]
    pub signal: SignalView,
    pub receipt_state: MarkState,
    pub snoozed_until: Option<Time>,
}

impl InboxItem {
    fn new(signal: SignalView, mark: &InboxMark) -> Self {
        Self { signal, receipt_state: mark.state, snoozed_until: mark.snoozed_until }
    }
}

/// How many of the most urgent things that ask the caller for action are searched for requests.
const SEARCHED_FOR_APPROVALS: usize = 500;

/// Others' undecided requests to the caller, and whether its inbox had more to search.
pub async fn open_approvals(reader: &Reader<'_>) -> Result<(Vec<Signal>, bool)> {
    let store = &reader.engine.store;
    let window = crate::store::Range::all("").reversed_if(true).first(SEARCHED_FOR_APPROVALS + 1);
    let mut inbox = MergedInbox::open(store, reader.caller, &[InboxView::Now], &window).await?;
    let entries = inbox.take(SEARCHED_FOR_APPROVALS + 1).await?;
    let mut requests: Vec<Signal> =
        store.get_readable(entries.iter().map(|entry| keys::signal(&entry.signal)).collect()).await?;
    requests.retain(|request| {
        request.is_open_approval() && request.reaches(reader.caller) && request.from_identity != reader.caller.name
    });
    Ok((requests, entries.len() > SEARCHED_FOR_APPROVALS))
}
