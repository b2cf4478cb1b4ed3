//! One attempt at one delivery. It sends first and records afterwards, so a crash between the two sends again.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::json;

use super::{Courier, Message, Queue};
use crate::{
    domain::{
        ReceiverAnswer, Result, Signal, SignalId, SignalView, Webhook, WebhookDelivery, WebhookFilter, WebhookStatus,
        to_json,
    },
    engine::{Attempt, Engine, Step, Tx},
    store::{Row, keys},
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

    let mut answer = None;
    if webhook.filter.enabled {
        let data = match &sent.notice.data {
            Some(event) => event.clone(),
            None => json!(
                engine
                    .store
                    .get::<Signal>(keys::signal(&SignalId::from_text(&sent.notice.id)))
                    .await?
                    .map(SignalView::from)
            ),
        };
        let body = to_json(&json!({"type": sent.notice.kind, "timestamp": sent.notice.at, "data": data}));
        let (status, text) = courier.post(&webhook, &sent.id, body, now).await;
        answer = Some(ReceiverAnswer { status, text, at: engine.now() });
    }
    let Some(delivery) = engine.transact(&Record { webhook: &webhook, sent: &sent, answer }).await? else {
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

struct Record<'a> {
    webhook: &'a Webhook,
    sent: &'a WebhookDelivery,
    /// None if the subscription is disabled, so that nothing was sent.
    answer: Option<ReceiverAnswer>,
}

#[async_trait]
impl Attempt for Record<'_> {
    type Done = Option<WebhookDelivery>;

    async fn attempt(&self, tx: &mut Tx<'_>) -> Step<Self::Done> {
        let Some(mut delivery) = tx.get::<WebhookDelivery>(keys::webhook_delivery(&self.sent.id)).await? else {
            return Ok(None);
        };
        let status = self.answer.as_ref().and_then(|answer| answer.status);
        let was_overtaken = (delivery.status, delivery.attempts, delivery.due_at)
            != (self.sent.status, self.sent.attempts, self.sent.due_at);
        if was_overtaken && !matches!(status, Some(200..300)) {
            return Ok(None);
        }
        match self.answer.clone() {
            Some(answer) => delivery.record(answer, tx.engine.settings.entropy.fraction()),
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
