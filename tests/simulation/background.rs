//! The table's stream, the queue, the schedule and a webhook receiver, none of them reliable.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use chorus_shared::{
    background::{
        Courier, Message, Posted, Queue,
        dispatch::dispatch,
        reaper::reap,
        relay::relay,
        sweep::{Until, queue_due, sweep_outbox},
    },
    domain::{Result, Time, Webhook, WebhookDeliveryId},
    engine::Engine,
    store::{Write, keys},
};
use serde_json::Value;
use tokio::time::sleep;

use crate::{cluster::Cluster, dice::Fault};

const ALLOWANCE: Duration = Duration::from_secs(45);

#[derive(Clone)]
struct Network(Arc<Cluster>);

impl Network {
    /// Hands a message to a function none, one or two times, and again after a failure.
    fn carry<Handling: Future<Output = Result<()>> + Send>(
        &self,
        delay: Duration,
        handle: impl Fn(Arc<Engine>, Network) -> Handling + Clone + Send + Sync + 'static,
    ) {
        let dice = &self.0.dice;
        let copies =
            if dice.strikes(Fault::LostMessage) { 0 } else { 1 + u8::from(dice.strikes(Fault::RepeatedMessage)) };
        for _ in 0..copies {
            let (network, handle) = (self.clone(), handle.clone());
            self.0.spawn(async move {
                sleep(delay + network.0.dice.millis(500)).await;
                while network.0.on_any_server(|engine| handle(engine, network.clone())).await != Some(Ok(())) {
                    network.0.dice.pause(5000).await;
                }
            });
        }
    }
}

pub fn stream(cluster: &Arc<Cluster>, writes: &[Write]) {
    let records: Vec<_> = writes.iter().map(|write| write.key.clone()).filter(keys::is_in_outbox).collect();
    if !records.is_empty() {
        Network(cluster.clone()).carry(Duration::ZERO, move |engine, network| {
            let records = records.clone();
            async move { relay(&engine, &network, records).await }
        });
    }
}

#[async_trait]
impl Queue for Network {
    async fn send(&self, messages: Vec<Message>, delay: Duration) {
        for message in messages {
            self.carry(delay, move |engine, network| {
                let message = message.clone();
                async move { dispatch(&engine, &network, &network, &message).await }
            });
        }
    }
}

#[async_trait]
impl Courier for Network {
    async fn post(&self, _: &Webhook, id: &WebhookDeliveryId, body: String, _: Time) -> Posted {
        self.0.dice.pause(200).await;
        if self.0.dice.strikes(Fault::ReceiverDown) {
            return Posted { status: Some(503), ..Posted::default() };
        }
        self.0.model.lock().receive_webhook(id.as_str(), &serde_json::from_str::<Value>(&body).unwrap()["data"]);
        Posted { status: Some(200), ..Posted::default() }
    }
}

pub async fn schedule(cluster: Arc<Cluster>) {
    let (network, dice) = (&Network(cluster.clone()), &cluster.dice);
    loop {
        dice.pause(if dice.is_stormy() { 10_000 } else { 60_000 }).await;
        let pass = |engine: Arc<Engine>| async move {
            tokio::join!(
                reap(&engine, ALLOWANCE),
                sweep_outbox(&engine, network, Until::Settled, ALLOWANCE),
                queue_due(&engine, network, Duration::from_secs(20)),
            )
        };
        cluster.on_any_server(pass).await;
    }
}
