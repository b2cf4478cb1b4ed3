use std::collections::BTreeSet;

use crate::contract::prelude::*;

/// A subscription to events.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Webhook")]
pub struct WebhookView {
    pub id: WebhookId,
    pub url: Location,
    pub enabled: bool,
    pub disabled_reason: Option<String>,
    /// Empty means every ring.
    pub rings: BTreeSet<Name>,
    /// Empty means every kind but heartbeats.
    pub kinds: BTreeSet<EventKind>,
    pub min_urgency: Option<Urgency>,
    /// Until then, requests are signed with the secret before this one too.
    pub previous_secret_expires_at: Option<Time>,
    pub created_at: Time,
}

impl From<&Webhook> for WebhookView {
    fn from(webhook: &Webhook) -> Self {
        let WebhookFilter { enabled, rings, kinds, min_urgency } = webhook.filter.clone();
        Self {
            id: webhook.id.clone(),
            url: webhook.url.clone(),
            enabled,
            disabled_reason: webhook.disabled_reason.clone(),
            rings,
            kinds,
            min_urgency,
            previous_secret_expires_at: webhook.previous_secret.as_ref().map(|(_, until)| *until),
            created_at: webhook.created_at,
        }
    }
}

/// A subscription whose secret has just been made. The secret stays out of the receipt.
#[derive(Serialize, Deserialize)]
pub struct WebhookWithSecret {
    webhook: WebhookView,
    #[serde(skip)]
    secret: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "WebhookWithSecret")]
pub struct WebhookWithSecretView {
    #[serde(flatten)]
    pub webhook: WebhookView,
    /// Shown this once. Null in a replay.
    pub secret: Option<String>,
}

impl WebhookWithSecret {
    pub fn save(tx: &mut Tx<'_>, webhook: Webhook) -> Self {
        tx.put(&webhook);
        Self { webhook: (&webhook).into(), secret: Some(webhook.secret) }
    }
}

impl Outcome for WebhookWithSecret {
    type View = WebhookWithSecretView;

    async fn show(self, _: &Reader<'_>) -> Result<WebhookWithSecretView> {
        Ok(WebhookWithSecretView { webhook: self.webhook, secret: self.secret })
    }
}

/// One event's journey to one subscription.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "WebhookDelivery")]
pub struct WebhookDeliveryView {
    /// The `webhook-id` header of each attempt.
    pub id: WebhookDeliveryId,
    pub webhook_id: WebhookId,
    pub event_id: String,
    pub r#type: EventKind,
    pub status: WebhookStatus,
    pub attempts: u32,
    pub next_attempt_at: Option<Time>,
    pub last_answer: Option<ReceiverAnswer>,
    /// When the event happened.
    pub created_at: Time,
}

impl From<WebhookDelivery> for WebhookDeliveryView {
    fn from(delivery: WebhookDelivery) -> Self {
        Self {
            id: delivery.id,
            webhook_id: delivery.webhook,
            event_id: delivery.notice.id,
            r#type: delivery.notice.kind,
            status: delivery.status,
            attempts: delivery.tries,
            next_attempt_at: (delivery.status == WebhookStatus::Pending).then_some(delivery.due_at),
            last_answer: delivery.last_answer,
            created_at: delivery.notice.at,
        }
    }
}
