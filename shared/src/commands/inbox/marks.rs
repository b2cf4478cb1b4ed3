//! What one recipient does about a signal. None of it changes the signal for anyone else.

use futures_util::future::try_join_all;

use super::InboxItem;
use crate::{
    commands::prelude::*,
    engine::position_at,
    features::{signals, signals::OpenSignal},
    store::mail::{InboxEntry, ResolvedSpans},
};

#[derive(Serialize, Deserialize)]
pub struct Marked {
    signal: SavedSignal,
    #[serde(rename = "receipt")]
    mark: InboxMark,
}

impl Outcome for Marked {
    type View = InboxItem;

    async fn show(self, reader: &Reader<'_>) -> Result<InboxItem> {
        Ok(InboxItem::new(self.signal.show(reader).await?, &self.mark))
    }
}

/// A resolved signal stays resolved, so `change` is for the others.
async fn change_mark(tx: &mut Tx<'_>, id: &SignalId, change: impl FnOnce(&mut InboxMark) + Send) -> TxResult<Marked> {
    let key = keys::inbox_mark(&tx.caller.name, id);
    tx.load([keys::signal(id), key.clone()]).await?;
    let open = signals::open(tx, id).await?;
    if !open.signal.reaches(&tx.caller) {
        return Err(Code::Forbidden
            .because("that signal is not in your inbox, since it isn't addressed to you")
            .into());
    }
    let mut mark = tx.get(key).await?.unwrap_or_else(|| InboxMark::unread(&tx.caller.name, id)).at(tx.engine.now());
    let signal = open.signal.clone().into();
    if open.signal.to.to_identity.is_none() {
        // Or every recipient's mark would race on the signal's row.
        tx.forget(&keys::signal(id));
    }
    if mark.state != MarkState::Resolved {
        change(&mut mark);
        tx.put(&mark);
        if mark.state == MarkState::Resolved {
            move_to_history(tx, open).await?;
        }
    }
    Ok(Marked { signal, mark })
}

/// Files a resolved signal in the caller's history, and keeps it from lengthening later reads of the inbox.
async fn move_to_history(tx: &mut Tx<'_>, mut open: OpenSignal) -> TxResult<()> {
    let (identity, signal) = (tx.caller.name.clone(), &open.signal);
    tx.put_unchecked(&InboxEntry::on(ranges::inbox(&own_mailbox(&identity), InboxView::History), signal));
    if signal.to.to_identity.is_some() {
        open.signal.is_cleared = true;
        signals::save(tx, open);
    } else if let Some(entry) =
        InboxEntry::of(signal).filter(|entry| entry.pulse_of.is_none() && signal.routing.is_active())
    {
        let sides = [false, true].map(|descending| entry.level().first(1).reversed_if(descending).after(&entry.rank));
        let mut neighbours =
            try_join_all(sides.iter().map(|side| tx.engine.store.query::<InboxEntry>(side))).await?.concat();
        // Between old entries of a fresh partition there may have been others, which are now on the stale one.
        let old = position_at(tx.engine.now().plus_millis(1000 * (3600 - i64::from(limits::STALE_SECONDS))));
        neighbours.retain(|neighbour| signal.is_stale || *neighbour.position().min(entry.position()) > *old);
        let known = tx.get(keys::resolved_spans(&identity, &entry.partition)).await?;
        let mut spans = known.unwrap_or(ResolvedSpans { identity, partition: entry.partition, spans: Vec::new() });
        spans.add(&entry.rank, &Vec::from_iter(neighbours.into_iter().map(|neighbour| neighbour.rank)));
        tx.put(&spans);
    }
    Ok(())
}

/// Note that you have seen a signal. It stays in your inbox.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Acknowledge {
    pub signal_id: SignalId,
}

impl Command for Acknowledge {
    const SPEC: Spec = Spec::new("inbox.acknowledge", Post, "/inbox/acknowledge", "$SIGNAL");
    type Outcome = Marked;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Marked> {
        change_mark(tx, &self.signal_id, |mark| {
            mark.state = MarkState::Acknowledged;
            mark.snoozed_until = None;
            mark.was_acknowledged = true;
        })
        .await
    }
}

/// Move a signal from your inbox to your history, for good.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Resolve {
    pub signal_id: SignalId,
}

impl Command for Resolve {
    const SPEC: Spec = Spec::new("inbox.resolve", Post, "/inbox/resolve", "$SIGNAL");
    type Outcome = Marked;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Marked> {
        change_mark(tx, &self.signal_id, |mark| {
            mark.state = MarkState::Resolved;
            mark.snoozed_until = None;
        })
        .await
    }
}

/// Hide a signal from your inbox for a while.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Snooze {
    pub signal_id: SignalId,
    /// When it comes back.
    pub until: Time,
}

impl Command for Snooze {
    const SPEC: Spec = Spec::new("inbox.snooze", Post, "/inbox/snooze", "$SIGNAL --until 2h");
    type Outcome = Marked;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Marked> {
        if self.until <= tx.engine.now() {
            return Err(Error::invalid("until", "is in the past").into());
        }
        change_mark(tx, &self.signal_id, |mark| {
            mark.state = MarkState::Snoozed;
            mark.snoozed_until = Some(self.until);
        })
        .await
    }
}

/// Bring a snoozed signal back now.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Unsnooze {
    pub signal_id: SignalId,
}

impl Command for Unsnooze {
    const SPEC: Spec = Spec::new("inbox.unsnooze", Post, "/inbox/unsnooze", "$SIGNAL");
    type Outcome = Marked;

    async fn decide(&self, tx: &mut Tx<'_>) -> TxResult<Marked> {
        change_mark(tx, &self.signal_id, InboxMark::unsnooze).await
    }
}
