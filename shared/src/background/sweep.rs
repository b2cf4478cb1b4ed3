//! What backs up the wake-ups: every event is relayed once more, and every due delivery is queued again.

use std::time::Duration;

use async_trait::async_trait;
use tokio::time::Instant;

use super::{Message, Queue, relay::relay_to};
use crate::{
    domain::{Result, Ring, Time, Webhook, WebhookDeliveryId},
    engine::{Engine, Tx, TxResult, UnitOfWork, position_at},
    store::{Index, Range, SweepCursor, keys, mail::LOGS, ranges},
};

const EVENTS_PER_STEP: usize = 200;
const QUEUED_PER_WEBHOOK: usize = 10_000;

/// Relays the events since the last sweep up to `until`, but for no longer than `allowance`.
/// Those too recent for the index to be sure of are left for a later sweep to see again.
pub async fn sweep_outbox(engine: &Engine, queue: &dyn Queue, until: Until, allowance: Duration) -> Result<()> {
    if engine.is_paused().await? {
        return Ok(());
    }
    let deadline = Instant::now() + allowance;
    let webhooks: Vec<Webhook> = engine.store.query(&ranges::webhooks()).await?;
    let Some(oldest) = webhooks.iter().map(|webhook| webhook.created_at).min() else { return Ok(()) };
    let now = engine.now();
    let settled = position_at(now.plus_millis(-(engine.store.table().timing().index_lag.as_millis() as i64)));
    let rings: Vec<Ring> = engine.store.query(&ranges::rings()).await?;
    let wants_heartbeats = webhooks.iter().any(Webhook::has_wanted_heartbeats);
    let heartbeats = rings.iter().filter(|_| wants_heartbeats).map(|ring| ranges::ring_heartbeats(&ring.name));
    let events = rings.iter().map(|ring| ranges::ring_events(&ring.name));
    let mut feeds: Vec<_> = events.chain(heartbeats).chain((0..LOGS).map(ranges::signal_feed)).collect();
    // So that a feed which uses up the allowance doesn't always do it at the same others' expense.
    let first = (engine.settings.entropy.fraction() * feeds.len() as f64) as usize;
    feeds.rotate_left(first);

    for feed in feeds {
        let cursor = engine.store.get::<SweepCursor>(keys::sweep_cursor(&feed.partition)).await?;
        let to = if until == Until::Settled { settled.clone() } else { feed.to.clone() };
        let mut range = Range { from: position_at(oldest), to, ..feed }.first(EVENTS_PER_STEP);
        if let Some(cursor) = cursor {
            range = range.after(&cursor.position);
        }
        while Instant::now() < deadline {
            let page = engine.store.seek(Index::Feed, &range).await?;
            let Some(last) = page.last() else { break };
            relay_to(
                engine,
                queue,
                &webhooks,
                page.iter().map(|index_entry| index_entry.key.clone()).collect(),
                Time::default(),
            )
            .await?;
            if last.sort <= settled {
                engine.transact(&SweepCursor { feed: range.partition.clone(), position: last.sort.clone() }).await?;
            }
            if page.len() < EVENTS_PER_STEP {
                break;
            }
            range = range.after(&last.sort);
        }
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    /// The events that the index must have listed by now.
    Settled,
    /// All of them: for a process that has just started, and so has missed its wake-ups.
    Latest,
}

#[async_trait]
impl UnitOfWork for SweepCursor {
    type Output = ();

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<()> {
        // A slower sweep may move it back, which only repeats work.
        tx.put_unchecked(self);
        tx.commit().await
    }
}

/// Queues the deliveries that have been due for `head_start`, the time that their own message gets.
pub async fn queue_due(engine: &Engine, queue: &dyn Queue, head_start: Duration) -> Result<()> {
    let due_by = engine.now().plus_millis(-(head_start.as_millis() as i64));
    for webhook in engine.store.query::<Webhook>(&ranges::webhooks()).await? {
        let due = engine
            .store
            .seek(Index::Work, &ranges::due_deliveries(&webhook.id).due_by(due_by).first(QUEUED_PER_WEBHOOK))
            .await?;
        let messages = due.into_iter().map(|index_entry| Message {
            webhook: webhook.id.clone(),
            delivery: WebhookDeliveryId::from_text(index_entry.key.partition),
        });
        queue.send(messages.collect(), Duration::ZERO).await;
    }
    Ok(())
}
