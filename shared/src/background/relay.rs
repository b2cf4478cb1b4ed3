//! Turns committed events into a delivery row for each subscription that wants them.

use std::{collections::BTreeMap, time::Duration};

use async_trait::async_trait;
use futures_util::future::try_join;

use super::{Message, Queue};
use crate::{
    domain::{EventBatch, Notice, Result, Signal, Time, Webhook, WebhookDelivery, limits},
    engine::{Engine, Tx, TxResult, UnitOfWork},
    store::{Key, Record, keys, mail::LogEntry, ranges},
};

/// Past this, a delivered row may have expired, and the event would look as if it had never been relayed.
const OLDEST_STREAMED_SECONDS: u32 = limits::DELIVERED_WEBHOOK_SECONDS - 3600;

/// `outbox` names rows that have just been committed. It may repeat some, or name old ones.
pub async fn relay(engine: &Engine, queue: &dyn Queue, outbox: Vec<Key>) -> Result<()> {
    let webhooks: Vec<Webhook> = engine.store.query(&ranges::webhooks()).await?;
    // During a pause the sweep's cursor stands still, so it gets to these later.
    if webhooks.is_empty() || engine.is_paused().await? {
        return Ok(());
    }
    let since = engine.now().plus_millis(-1000 * i64::from(OLDEST_STREAMED_SECONDS));
    relay_to(engine, queue, &webhooks, outbox, since).await
}

pub(super) async fn relay_to(
    engine: &Engine,
    queue: &dyn Queue,
    webhooks: &[Webhook],
    outbox: Vec<Key>,
    since: Time,
) -> Result<()> {
    let now = engine.now();
    let mut wanted = BTreeMap::new();
    for notice in notices(engine, outbox).await?.iter().filter(|notice| notice.at >= since) {
        let deliveries = webhooks
            .iter()
            .filter(|webhook| webhook.wants(notice))
            .map(|webhook| WebhookDelivery::new(&webhook.id, notice, now));
        wanted.extend(deliveries.map(|delivery| ((delivery.notice.position.clone(), delivery.key()), delivery)));
    }
    for deliveries in Vec::from_iter(wanted.into_values()).chunks(limits::COMMIT_ACTIONS) {
        let made = engine.transact(&Enter(deliveries)).await?;
        queue.send(made, Duration::ZERO).await;
    }
    Ok(())
}

async fn notices(engine: &Engine, outbox: Vec<Key>) -> Result<Vec<Notice>> {
    let (entries, batches) = outbox.into_iter().filter(keys::is_in_outbox).partition(keys::is_in_signal_log);
    let (entries, batches): (Vec<LogEntry>, Vec<EventBatch>) =
        try_join(engine.store.get_readable(entries), engine.store.get_readable(batches)).await?;
    let signals: Vec<Signal> =
        engine.store.get_readable(entries.iter().map(|entry| keys::signal(&entry.signal)).collect()).await?;
    let news = signals.into_iter().filter(|signal| !signal.is_imported && !signal.is_deleted).map(Notice::from);
    Ok(batches.into_iter().flat_map(EventBatch::notices).chain(news).collect())
}

/// Writes the deliveries that don't exist yet.
struct Enter<'a>(&'a [WebhookDelivery]);

#[async_trait]
impl UnitOfWork for Enter<'_> {
    type Output = Vec<Message>;

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<Vec<Message>> {
        // Read past the transaction: asserting the rows that exist would cost a write each.
        let existing = tx.engine.store.rows(self.0.iter().map(Record::key).collect()).await?;
        let mut made = Vec::new();
        for delivery in self.0.iter().filter(|delivery| !existing.contains_key(&delivery.key())) {
            tx.put(delivery);
            made.push(Message { webhook: delivery.webhook.clone(), delivery: delivery.id.clone() });
        }
        tx.commit().await?;
        Ok(made)
    }
}
