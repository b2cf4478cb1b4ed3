//! The webhook queue on SQS: sending to it, and answering a batch from it.

use std::time::Duration;

use async_trait::async_trait;
use aws_lambda_events::sqs::{SqsBatchResponse, SqsEvent, SqsMessage};
use aws_sdk_sqs::{
    Client, config::timeout::TimeoutConfig, error::DisplayErrorContext, types::SendMessageBatchRequestEntry,
};
use aws_types::SdkConfig;
use chorus_shared::{
    background::{Message, Queue, dispatch::dispatch, sender::Sender},
    domain::to_json,
    engine::Engine,
};
use futures_util::future::join_all;
use lambda_runtime::Error;

const BATCH: usize = 10;
const BATCHES_AT_ONCE: usize = 16;
const LONGEST_DELAY: Duration = Duration::from_secs(900);
const TRIES: usize = 3;

pub struct SqsQueue {
    client: Client,
    url: String,
}

impl SqsQueue {
    pub fn new(aws: &SdkConfig, url: String) -> Self {
        let timeouts = TimeoutConfig::builder().operation_timeout(Duration::from_secs(5)).build();
        Self {
            client: Client::from_conf(aws_sdk_sqs::config::Builder::from(aws).timeout_config(timeouts).build()),
            url,
        }
    }

    async fn send_batch(&self, messages: &[Message], delay: Duration) -> Result<(), Error> {
        let entry = |(position, message): (usize, &Message)| {
            let entry = SendMessageBatchRequestEntry::builder().id(position.to_string()).message_body(to_json(message));
            // On a standard queue a group is a tenant: one receiver's backlog doesn't hold up the others'.
            entry.message_group_id(message.webhook.as_str()).delay_seconds(delay.as_secs() as i32).build()
        };
        let mut entries = messages.iter().enumerate().map(entry).collect::<Result<Vec<_>, _>>()?;
        for _ in 0..TRIES {
            let request = self.client.send_message_batch().queue_url(&self.url).set_entries(Some(entries.clone()));
            let reply = request.send().await.map_err(|error| DisplayErrorContext(error).to_string())?;
            entries.retain(|entry| reply.failed().iter().any(|failed| failed.id() == entry.id()));
            if entries.is_empty() {
                return Ok(());
            }
        }
        Err(format!("SQS kept refusing {} messages", entries.len()).into())
    }
}

#[async_trait]
impl Queue for SqsQueue {
    async fn send(&self, messages: Vec<Message>, delay: Duration) {
        for wave in messages.chunks(BATCH * BATCHES_AT_ONCE).filter(|_| delay <= LONGEST_DELAY) {
            let sent = join_all(wave.chunks(BATCH).map(|batch| self.send_batch(batch, delay))).await;
            if let Some(error) = sent.into_iter().find_map(Result::err) {
                return tracing::error!(%error, "not queued; the reaper will queue them again");
            }
        }
    }
}

/// Sends the whole batch at once, and names the messages that have to come again.
pub async fn dispatch_batch(engine: &Engine, sender: &Sender, queue: &dyn Queue, batch: SqsEvent) -> SqsBatchResponse {
    let handle = async |record: &SqsMessage| -> Result<(), Error> {
        let message = serde_json::from_str(record.body.as_deref().unwrap_or_default())?;
        Ok(dispatch(engine, sender, queue, &message).await?)
    };
    let mut response = SqsBatchResponse::default();
    for (record, outcome) in batch.records.iter().zip(join_all(batch.records.iter().map(handle)).await) {
        if let Err(error) = outcome {
            tracing::warn!(%error, "the message will come again");
            response.add_failure(record.message_id.clone().unwrap_or_default());
        }
    }
    response
}
