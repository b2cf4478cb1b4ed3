//! One try at one delivery. It sends first and records afterwards, so a crash between the two sends again.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Courier, Message, Queue};
use crate::{
    domain::{
        EventBatch, EventId, Notice, ReceiverAnswer, Result, Signal, SignalId, SignalView, Webhook, WebhookDelivery,
        WebhookFilter, WebhookStatus, to_json,
    },
    engine::{Engine, Tx, TxResult, UnitOfWork},
    store::{Row, keys, ranges},
};

/// An error means that the store failed, and the message should come again. A receiver's failure is not one.
pub async fn dispatch(engine: &Engine, courier: &dyn Courier, queue: &dyn Queue, message: &Message) -> Result<()> {
    if engine.is_paused().await? {
        return Ok(());
    }
    let keys = [keys::webhook(&message.webhook), keys::webhook_delivery(&message.delivery)];
    let rows = engine.store.rows(keys.to_vec()).await?;
    let webhook: Option<Webhook> = rows.get(&keys[0]).map(Row::decode).transpose()?;
    let delivery: Option<WebhookDelivery> = rows.get(&keys[1]).map(Row::decode).transpose()?;
    let now = engine.now();
    let (Some(webhook), Some(sent)) = (webhook, delivery.filter(|delivery| delivery.is_due(now))) else {
        return Ok(());
    };

    let (mut answer, mut asked_seconds) = (None, 0);
    if webhook.filter.enabled {
        let data = data_of(engine, &sent.notice).await?;
        let body = to_json(&json!({"type": sent.notice.kind, "timestamp": sent.notice.at, "data": data}));
        let posted = courier.post(&webhook, &sent.id, body, now).await;
        answer = Some(ReceiverAnswer { status: posted.status, text: posted.text, at: engine.now() });
        asked_seconds = posted.retry_after_seconds;
    }
    let Some(delivery) = engine.transact(&Record { webhook: &webhook, sent: &sent, answer, asked_seconds }).await?
    else {
        return Ok(());
    };

    let (id, now) = (delivery.id.as_str(), engine.now());
    match delivery.status {
        WebhookStatus::Delivered => {
            tracing::info!(id, webhook_lag_ms = now.millis() - delivery.notice.at.millis(), "delivered")
        }
        WebhookStatus::DeadLetter => tracing::warn!(id, webhook_failures = 1, dead_letters = 1, "given up"),
        WebhookStatus::Pending => {
            tracing::info!(id, webhook_failures = 1, "to be retried");
            // A second over, or a slower clock would find the message early and drop it.
            let wait = Duration::from_secs(delivery.due_at.seconds_since(now).max(0).cast_unsigned() + 2);
            queue.send(vec![message.clone()], wait).await;
        }
    }
    Ok(())
}

/// Users' text is read only now, so a delivery's row never holds any.
async fn data_of(engine: &Engine, notice: &Notice) -> Result<Value> {
    let Some(mut event) = notice.data.clone() else {
        let signal = engine.store.get::<Signal>(keys::signal(&SignalId::from_text(&notice.id))).await?;
        return Ok(json!(signal.map(SignalView::from)));
    };
    if let Some((task, version)) = EventId::from_text(&notice.id).parts().filter(|_| notice.has_reason) {
        let batches: Vec<EventBatch> =
            engine.store.query(&ranges::task_events_from(&task, version.into()).first(1)).await?;
        let stored =
            batches.into_iter().flat_map(|batch| batch.events).find(|event| event.version == u64::from(version));
        event["reason"] = stored.and_then(|stored| stored.reason).into();
    }
    Ok(event)
}

struct Record<'a> {
    webhook: &'a Webhook,
    sent: &'a WebhookDelivery,
    /// None if the subscription is disabled, so that nothing was sent.
    answer: Option<ReceiverAnswer>,
    asked_seconds: u32,
}

#[async_trait]
impl UnitOfWork for Record<'_> {
    type Output = Option<WebhookDelivery>;

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<Self::Output> {
        let Some(mut delivery) = tx.get::<WebhookDelivery>(keys::webhook_delivery(&self.sent.id)).await? else {
            return Ok(None);
        };
        let status = self.answer.as_ref().and_then(|answer| answer.status);
        let was_overtaken =
            (delivery.status, delivery.tries, delivery.due_at) != (self.sent.status, self.sent.tries, self.sent.due_at);
        if was_overtaken && !matches!(status, Some(200..300)) {
            return Ok(None);
        }
        match self.answer.clone() {
            Some(answer) => delivery.record(answer, self.asked_seconds, tx.engine.settings.entropy.fraction()),
            None => delivery.status = WebhookStatus::DeadLetter,
        }
        if status == Some(410)
            && let Some(mut webhook) = tx.get::<Webhook>(keys::webhook(&self.webhook.id)).await?
            && webhook.url == self.webhook.url
        {
            webhook.set_filter(WebhookFilter { enabled: false, ..webhook.filter.clone() }, tx.engine.now());
            webhook.disabled_reason = Some("the receiver answered 410 Gone".into());
            tx.put(&webhook);
        }
        tx.put(&delivery);
        tx.commit().await?;
        Ok(Some(delivery))
    }
}
