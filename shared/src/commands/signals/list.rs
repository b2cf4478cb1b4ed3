use crate::{
    commands::prelude::*,
    store::{Range, Row, mail::LOGS},
};

/// List the signals that you sent or that reach you, oldest first. An admin sees all.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListSignals {
    #[serde(flatten)]
    pub filter: SignalFilter,
    /// Only those of this type.
    pub signal_type: Option<SignalType>,
    /// Only those in this state.
    pub delivery_state: Option<Routing>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Query for ListSignals {
    const SPEC: Spec = Spec::new("signals.list", Get, "/signals/list", "--signal-type alert --reverse");
    type View = SignalPage;

    async fn read(self, reader: &Reader<'_>) -> Result<SignalPage> {
        self.filter.check(reader).await?;
        let caller = reader.caller;
        let sources = if caller.is_admin {
            (0..LOGS).map(|log| (Index::Feed, ranges::signal_feed(log))).collect()
        } else {
            let received = caller.mailboxes().into_iter().map(|mailbox| (Index::Feed, ranges::signals_to(&mailbox)));
            received.chain([(Index::Status, ranges::signals_from(&caller.name))]).collect()
        };
        let admits = |signal: &Signal| {
            self.filter.admits(signal)
                && self.signal_type.is_none_or(|wanted| wanted == signal.signal_type)
                && self.delivery_state.is_none_or(|wanted| wanted == signal.routing)
        };
        page(reader, &self.paging, sources, admits).await
    }
}

pub(super) async fn page(
    reader: &Reader<'_>,
    paging: &Paging,
    sources: Vec<(Index, Range)>,
    admits: impl Fn(&Signal) -> bool + Sync,
) -> Result<SignalPage> {
    let view = |row: &Row| {
        let mut signal: Signal = row.decode()?;
        signal.age(reader.engine.now());
        Ok((signal.is_visible_to(reader.caller) && admits(&signal)).then(|| SignalView::from(signal)))
    };
    let (signals, end) = paging.scan(&reader.engine.store, "signals", Source::Signals(sources), view).await?;
    Ok(SignalPage { signals, end })
}
