//! Work that no request waits for.
//!
//! For webhooks the rows are the truth. Stream records and queue messages are only wake-ups: lose, repeat
//! or reorder any of them, and each delivery still happens.

pub mod dispatch;
pub mod reaper;
pub mod relay;
pub mod sender;
pub mod sweep;

use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::domain::{Time, Webhook, WebhookDeliveryId, WebhookId};

/// Word that a delivery may be due.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Message {
    pub webhook: WebhookId,
    pub delivery: WebhookDeliveryId,
}

#[async_trait]
pub trait Queue: Send + Sync {
    /// Does its best, and may drop what it can't hold or can't delay for that long.
    async fn send(&self, messages: Vec<Message>, delay: Duration);
}

#[async_trait]
pub trait Courier: Send + Sync {
    async fn post(&self, webhook: &Webhook, id: &WebhookDeliveryId, body: String, now: Time) -> Posted;
}

#[derive(Default)]
pub struct Posted {
    /// None if there was no reply.
    pub status: Option<u16>,
    /// The start of the reply, or why there was none.
    pub text: String,
    /// What its `Retry-After` came to.
    pub retry_after_seconds: u32,
}
