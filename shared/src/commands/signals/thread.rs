use crate::commands::prelude::*;

/// List the thread that a signal is part of, from its start, as far as you may see it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetThread {
    pub signal_id: SignalId,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Query for GetThread {
    const SPEC: Spec = Spec::new("signals.thread", Get, "/thread/{signal_id}", "$SIGNAL");
    type View = SignalPage;

    async fn read(self, reader: &Reader<'_>) -> Result<SignalPage> {
        let thread = ranges::thread(read_signal(reader, &self.signal_id).await?.thread());
        super::list::page(reader, &self.paging, vec![(Index::Status, thread)], |_| true).await
    }
}
