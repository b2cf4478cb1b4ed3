//! A subscription to events, and one event's journey to it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    EventBatch, EventKind, EventView, Location, Name, Signal, Time, Urgency, WebhookDeliveryId, WebhookId, digest,
    display_as_wire_name, is_default, limits,
};

/// The waits between ten tries, which together take a little over three days.
const RETRY_SECONDS: [u32; 9] = [5, 300, 1800, 2 * 3600, 5 * 3600, 10 * 3600, 14 * 3600, 20 * 3600, 24 * 3600];
const REMEMBERED_PERIODS: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WebhookFilter {
    pub enabled: bool,
    /// Empty takes every ring.
    pub rings: BTreeSet<Name>,
    /// Empty takes every kind but heartbeats.
    pub kinds: BTreeSet<EventKind>,
    /// For signals.
    pub min_urgency: Option<Urgency>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Webhook {
    pub id: WebhookId,
    pub url: Location,
    pub filter: WebhookFilter,
    /// Earlier filters, each with the time that it ended. An event that is relayed late meets the one of its own time.
    pub earlier: Vec<(WebhookFilter, Time)>,
    pub disabled_reason: Option<String>,
    pub secret: String,
    /// The secret before the last rotation, and when it stops signing.
    pub previous_secret: Option<(String, Time)>,
    pub created_at: Time,
}

/// Something that has happened, as far as subscriptions care.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    pub id: String,
    pub kind: EventKind,
    pub ring: Option<Name>,
    pub at: Time,
    /// Orders the delivery log.
    pub position: String,
    pub urgency: Option<Urgency>,
    /// None for a signal, which may be large and so is read when it is sent.
    pub data: Option<serde_json::Value>,
    /// An event's `reason` is a user's text. It is read when it is sent, so that deleting the task leaves no copy here.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_reason: bool,
}

impl Notice {
    /// Takes the reason out of its event, and returns whether there was one.
    pub fn drop_reason(&mut self) -> bool {
        let reason = self.data.as_mut().and_then(|event| event.get_mut("reason")).map(serde_json::Value::take);
        let had_one = reason.is_some_and(|reason| !reason.is_null());
        self.has_reason |= had_one;
        had_one
    }
}

impl From<Signal> for Notice {
    fn from(signal: Signal) -> Self {
        Self {
            id: signal.id.to_string(),
            kind: EventKind::SignalEmitted,
            ring: signal.to.to_ring,
            at: signal.created_at,
            position: signal.position,
            urgency: Some(signal.urgency),
            data: None,
            has_reason: false,
        }
    }
}

impl Webhook {
    pub fn wants(&self, notice: &Notice) -> bool {
        let then = self.earlier.iter().find(|(_, until)| notice.at < *until);
        let WebhookFilter { enabled, rings, kinds, min_urgency } = then.map_or(&self.filter, |(filter, _)| filter);
        *enabled
            && notice.at >= self.created_at
            && notice.urgency.is_none_or(|urgency| Some(urgency) >= *min_urgency)
            && (rings.is_empty() || notice.ring.as_ref().is_some_and(|ring| rings.contains(ring)))
            && if kinds.is_empty() { notice.kind != EventKind::RunHeartbeat } else { kinds.contains(&notice.kind) }
    }

    pub fn has_wanted_heartbeats(&self) -> bool {
        let mut filters = self.earlier.iter().map(|(filter, _)| filter).chain([&self.filter]);
        filters.any(|filter| filter.kinds.contains(&EventKind::RunHeartbeat))
    }

    pub fn set_filter(&mut self, filter: WebhookFilter, now: Time) {
        if filter != self.filter {
            self.earlier.push((std::mem::replace(&mut self.filter, filter), now));
            self.earlier.drain(..self.earlier.len().saturating_sub(REMEMBERED_PERIODS));
        }
        self.disabled_reason.take_if(|_| self.filter.enabled);
    }

    pub fn signing_secrets(&self, now: Time) -> impl Iterator<Item = &String> {
        let previous = self.previous_secret.iter().filter(move |(_, until)| now < *until);
        [&self.secret].into_iter().chain(previous.map(|(secret, _)| secret))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WebhookStatus {
    Pending,
    Delivered,
    DeadLetter,
}
display_as_wire_name!(WebhookStatus);

/// What came of one try.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "WebhookAnswer")]
pub struct ReceiverAnswer {
    /// The HTTP status. Null if there was no reply.
    pub status: Option<u16>,
    /// The start of the reply, or why there was none.
    pub text: String,
    pub at: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WebhookDelivery {
    pub id: WebhookDeliveryId,
    pub webhook: WebhookId,
    pub notice: Notice,
    pub status: WebhookStatus,
    #[serde(rename = "attempts")]
    pub tries: u32,
    /// Tries made before the last replay, which don't count against the ten.
    pub forgiven: u32,
    pub due_at: Time,
    pub last_answer: Option<ReceiverAnswer>,
}

impl WebhookDelivery {
    /// The id comes from the event and the subscription, so relaying an event twice makes one delivery.
    pub fn new(webhook: &WebhookId, notice: &Notice, now: Time) -> Self {
        Self {
            id: WebhookDeliveryId::new(digest(format!("{webhook} {}", notice.id))),
            webhook: webhook.clone(),
            notice: notice.clone(),
            status: WebhookStatus::Pending,
            tries: 0,
            forgiven: 0,
            due_at: now,
            last_answer: None,
        }
    }

    pub fn is_due(&self, now: Time) -> bool {
        self.status == WebhookStatus::Pending && self.due_at <= now
    }

    /// `asked_seconds` is the receiver's `Retry-After`. `jitter` in 0..1 lengthens the wait by up to a tenth.
    pub fn record(&mut self, answer: ReceiverAnswer, asked_seconds: u32, jitter: f64) {
        let wait = RETRY_SECONDS.get((self.tries - self.forgiven) as usize);
        self.tries += 1;
        self.status = match (answer.status, wait) {
            (Some(200..300), _) => WebhookStatus::Delivered,
            (Some(410), _) | (_, None) => WebhookStatus::DeadLetter,
            (_, Some(seconds)) => {
                let seconds = asked_seconds.min(limits::RETRY_AFTER_SECONDS).max(*seconds);
                self.due_at = answer.at.plus_millis((f64::from(seconds) * (1000.0 + 100.0 * jitter)) as i64);
                WebhookStatus::Pending
            }
        };
        self.last_answer = Some(answer);
    }

    pub fn replay(&mut self, now: Time) {
        self.status = WebhookStatus::Pending;
        self.forgiven = self.tries;
        self.due_at = now;
    }

    pub fn kept_seconds(&self) -> u32 {
        match self.status {
            WebhookStatus::Delivered => limits::DELIVERED_WEBHOOK_SECONDS,
            WebhookStatus::Pending | WebhookStatus::DeadLetter => limits::UNDELIVERED_WEBHOOK_SECONDS,
        }
    }
}

impl EventBatch {
    pub fn notices(self) -> Vec<Notice> {
        let position = self.position.clone();
        let notice = |event: EventView| Notice {
            id: event.id.to_string(),
            kind: event.kind,
            ring: Some(event.ring.clone()),
            at: event.at,
            position: format!("{position}.{:010}", event.version),
            urgency: None,
            has_reason: false,
            data: Some(serde_json::json!(event)),
        };
        let mut notices = Vec::from_iter(self.views().into_iter().map(notice));
        for notice in &mut notices {
            notice.drop_reason();
        }
        notices
    }
}
