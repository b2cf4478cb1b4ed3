//! The webhook queue of a single process. Each subscription has a lane, so a slow receiver fills only its own.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use chorus_shared::{
    background::{Message, Queue, dispatch::dispatch, sender::Sender},
    domain,
    domain::{WebhookDeliveryId, WebhookId},
    engine::Engine,
};
use parking_lot::Mutex;

const SENT_AT_ONCE: usize = 16;
const WAITING: usize = 10_000;

#[derive(Clone)]
pub struct LocalQueue(Arc<Shared>);

struct Shared {
    engine: Arc<Engine>,
    sender: Sender,
    lanes: Mutex<HashMap<WebhookId, Lane>>,
}

#[derive(Default)]
struct Lane {
    waiting: VecDeque<WebhookDeliveryId>,
    /// Those waiting and those being sent, which stay due until their try is recorded.
    known: HashSet<WebhookDeliveryId>,
    senders: usize,
}

impl LocalQueue {
    pub fn new(engine: Arc<Engine>, sender: Sender) -> Self {
        Self(Arc::new(Shared { engine, sender, lanes: Mutex::default() }))
    }

    async fn drain(self, mut message: Message) {
        loop {
            note_failure("dispatch", dispatch(&self.0.engine, &self.0.sender, &self, &message).await);
            let mut lanes = self.0.lanes.lock();
            let lane = lanes.entry(message.webhook.clone()).or_default();
            lane.known.remove(&message.delivery);
            let Some(next) = lane.waiting.pop_front() else {
                lane.senders -= 1;
                return lanes.retain(|_, lane| lane.senders > 0);
            };
            message.delivery = next;
        }
    }
}

#[async_trait]
impl Queue for LocalQueue {
    /// A delayed message is dropped: due deliveries are queued every second anyway.
    async fn send(&self, messages: Vec<Message>, delay: Duration) {
        let mut lanes = self.0.lanes.lock();
        for message in messages.into_iter().filter(|_| delay.is_zero()) {
            let lane = lanes.entry(message.webhook.clone()).or_default();
            if lane.waiting.len() >= WAITING || !lane.known.insert(message.delivery.clone()) {
                continue;
            }
            if lane.senders < SENT_AT_ONCE {
                lane.senders += 1;
                tokio::spawn(self.clone().drain(message));
            } else {
                lane.waiting.push_back(message.delivery);
            }
        }
    }
}

pub fn note_failure<T>(work: &str, outcome: domain::Result<T>) {
    if let Err(error) = outcome {
        tracing::warn!(work, %error, "left for a later pass");
    }
}
