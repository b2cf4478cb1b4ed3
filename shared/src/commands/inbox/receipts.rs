//! What one recipient does about a signal. None of it changes the signal for anyone else.

use futures_util::future::try_join_all;

use super::InboxItem;
use crate::{
    commands::prelude::*,
    engine::{OpenSignal, position_at},
    store::mail::{InboxEntry, ResolvedSpans},
};

#[derive(Serialize, Deserialize)]
pub struct Marked {
    signal: SavedSignal,
    receipt: InboxReceipt,
}

impl Outcome for Marked {
    type View = InboxItem;

    async fn show(self, reader: &Reader<'_>) -> Result<InboxItem> {
        Ok(InboxItem::new(self.signal.show(reader).await?, &self.receipt))
    }
}

/// A resolved signal stays resolved, so `change` is for the others.
async fn mark(tx: &mut Tx<'_>, id: &SignalId, change: impl FnOnce(&mut InboxReceipt) + Send) -> Step<Marked> {
    let key = keys::inbox_receipt(&tx.caller.name, id);
    tx.load([keys::signal(id), key.clone()]).await?;
    let open = tx.open_signal(id).await?;
    if !open.signal.reaches(&tx.caller) {
        return Err(Code::Forbidden
            .because("that signal is not in your inbox, since it isn't addressed to you")
            .into());
    }
    let mut receipt =
        tx.get(key).await?.unwrap_or_else(|| InboxReceipt::unread(&tx.caller.name, id)).at(tx.engine.now());
    let signal = open.signal.clone().into();
    if open.signal.to.to_identity.is_none() {
        // Or every recipient's receipt would race on the signal's row.
        tx.forget(&keys::signal(id));
    }
    if receipt.state != ReceiptState::Resolved {
        change(&mut receipt);
        tx.put(&receipt);
        if receipt.state == ReceiptState::Resolved {
            put_away(tx, open).await?;
        }
    }
    Ok(Marked { signal, receipt })
}

/// Files a resolved signal in the caller's history, and keeps it from lengthening later reads of the inbox.
async fn put_away(tx: &mut Tx<'_>, mut open: OpenSignal) -> Step<()> {
    let (identity, signal) = (tx.caller.name.clone(), &open.signal);
    tx.overwrite(&InboxEntry::on(ranges::shelf(&own_mailbox(&identity), InboxView::History), signal));
    if signal.to.to_identity.is_some() {
        open.signal.is_cleared = true;
        tx.save_signal(open);
    } else if let Some(entry) =
        InboxEntry::of(signal).filter(|entry| entry.pulse_of.is_none() && signal.routing.is_active())
    {
        let sides = [false, true].map(|descending| entry.level().first(1).reversed_if(descending).after(&entry.rank));
        let mut neighbours =
            try_join_all(sides.iter().map(|side| tx.engine.store.query::<InboxEntry>(side))).await?.concat();
        // Between old entries of a fresh shelf there may have been others, which are now on the stale one.
        let old = position_at(tx.engine.now().plus_millis(1000 * (3600 - i64::from(limits::STALE_SECONDS))));
        neighbours.retain(|neighbour| signal.is_stale || *neighbour.position().min(entry.position()) > *old);
        let known = tx.get(keys::resolved_spans(&identity, &entry.shelf)).await?;
        let mut spans = known.unwrap_or(ResolvedSpans { identity, shelf: entry.shelf, spans: Vec::new() });
        spans.add(&entry.rank, &Vec::from_iter(neighbours.into_iter().map(|neighbour| neighbour.rank)));
        tx.put(&spans);
    }
    Ok(())
}

/// Note that you have seen a signal. It stays in your inbox.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Acknowledge {
    signal_id: SignalId,
}

impl Command for Acknowledge {
    const SPEC: Spec = Spec::new("inbox.acknowledge", Post, "/inbox/acknowledge", "$SIGNAL");
    type Outcome = Marked;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<Marked> {
        mark(tx, &self.signal_id, |it| {
            (it.state, it.snoozed_until, it.was_acknowledged) = (ReceiptState::Acknowledged, None, true)
        })
        .await
    }
}

/// Move a signal from your inbox to your history, for good.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Resolve {
    signal_id: SignalId,
}

impl Command for Resolve {
    const SPEC: Spec = Spec::new("inbox.resolve", Post, "/inbox/resolve", "$SIGNAL");
    type Outcome = Marked;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<Marked> {
        mark(tx, &self.signal_id, |it| (it.state, it.snoozed_until) = (ReceiptState::Resolved, None)).await
    }
}

/// Hide a signal from your inbox for a while.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Snooze {
    signal_id: SignalId,
    /// When it comes back.
    until: Time,
}

impl Command for Snooze {
    const SPEC: Spec = Spec::new("inbox.snooze", Post, "/inbox/snooze", "$SIGNAL --until 2h");
    type Outcome = Marked;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<Marked> {
        if self.until <= tx.engine.now() {
            return Err(Error::invalid("until", "is in the past").into());
        }
        mark(tx, &self.signal_id, |it| (it.state, it.snoozed_until) = (ReceiptState::Snoozed, Some(self.until))).await
    }
}

/// Bring a snoozed signal back now.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Unsnooze {
    signal_id: SignalId,
}

impl Command for Unsnooze {
    const SPEC: Spec = Spec::new("inbox.unsnooze", Post, "/inbox/unsnooze", "$SIGNAL");
    type Outcome = Marked;

    async fn decide(&self, tx: &mut Tx<'_>) -> Step<Marked> {
        mark(tx, &self.signal_id, InboxReceipt::unsnooze).await
    }
}
