//! The DynamoDB adapter. Each method hides the partial replies that its call can give.

mod item;
pub mod schema;

use std::{collections::HashMap, time::Duration};

use async_trait::async_trait;
use aws_sdk_dynamodb::{
    Client,
    config::{retry::RetryConfig, timeout::TimeoutConfig},
    error::{BuildError, DisplayErrorContext, ProvideErrorMetadata},
    operation::{transact_get_items::TransactGetItemsError, transact_write_items::TransactWriteItemsError},
    types::{AttributeValue, CancellationReason, Get, KeysAndAttributes, TransactGetItem},
};
use aws_types::SdkConfig;

use self::item::Item;
use super::{
    Commit, Index, IndexEntry, Key, Range, Row, ScanPage, Table, TableError, TableResult, Timing, Transaction,
};
use crate::domain::Time;

/// How often a call is repeated for keys left unprocessed, or for a transaction still in progress.
const REPEATS: u32 = 8;
/// In a row, each saying that there is more.
const EMPTY_PAGES: u32 = 100;

pub struct DynamoTable {
    client: Client,
    name: String,
}

impl From<BuildError> for TableError {
    fn from(error: BuildError) -> Self {
        TableError::Unusable(error.to_string())
    }
}

fn failure(error: impl ProvideErrorMetadata + std::error::Error) -> TableError {
    const LASTING: [&str; 4] =
        ["ResourceNotFoundException", "AccessDeniedException", "UnrecognizedClientException", "ValidationException"];
    match error.code().filter(|code| LASTING.contains(code)) {
        Some(code) => TableError::Unusable(format!("{code}: {}", error.message().unwrap_or_default())),
        None => TableError::Unavailable(DisplayErrorContext(&error).to_string()),
    }
}

/// Anything but a malformed request is worth deciding again: a failed condition, a conflict, a throttle.
fn cancellation(reasons: &[CancellationReason]) -> TableResult<()> {
    match reasons.iter().find(|reason| reason.code() == Some("ValidationError")) {
        Some(reason) => Err(TableError::Unusable(reason.message().unwrap_or_default().to_owned())),
        None => Ok(()),
    }
}

async fn pause(repeat: u32) {
    tokio::time::sleep(Duration::from_millis(fastrand::u64(..=10 << repeat.min(5)))).await;
}

impl DynamoTable {
    pub fn new(aws: &SdkConfig, name: &str) -> Self {
        // The SDK's defaults would outlast the gateway's 30 s many times over.
        let timeouts = TimeoutConfig::builder()
            .connect_timeout(Duration::from_secs(2))
            .operation_attempt_timeout(Duration::from_secs(4))
            .operation_timeout(Duration::from_secs(9))
            .build();
        let retries = RetryConfig::standard().with_max_attempts(4).with_initial_backoff(Duration::from_millis(25));
        let config = aws_sdk_dynamodb::config::Builder::from(aws).timeout_config(timeouts).retry_config(retries);
        Self { client: Client::from_conf(config.build()), name: name.to_owned() }
    }

    async fn read_range(&self, index: Option<Index>, range: &Range) -> TableResult<Vec<Item>> {
        let (partition, sort) = item::key_attributes(index);
        let text = |value: &String| AttributeValue::S(value.clone());
        let query = self
            .client
            .query()
            .table_name(&self.name)
            .set_index_name(index.map(|index| index.name().to_owned()))
            .consistent_read(index.is_none())
            .key_condition_expression(format!("{partition} = :partition AND {sort} BETWEEN :from AND :to"))
            .expression_attribute_values(":partition", text(&range.partition))
            .expression_attribute_values(":from", text(&range.from))
            .expression_attribute_values(":to", text(&range.to))
            .scan_index_forward(!range.descending);
        let (mut items, mut start, mut empty_pages) = (Vec::new(), None, 0);
        while items.len() < range.limit {
            let limit = i32::try_from(range.limit - items.len()).ok();
            let page = query.clone().set_limit(limit).set_exclusive_start_key(start).send().await.map_err(failure)?;
            empty_pages = if page.items().is_empty() { empty_pages + 1 } else { 0 };
            if empty_pages > EMPTY_PAGES {
                return Err(TableError::Unavailable("Query kept giving empty pages".into()));
            }
            items.extend(page.items.unwrap_or_default());
            start = page.last_evaluated_key.filter(|key| !key.is_empty());
            if start.is_none() {
                break;
            }
        }
        Ok(items)
    }
}

#[async_trait]
impl Table for DynamoTable {
    fn timing(&self) -> Timing {
        // The delay is the 3 s cache and then a commit's timeout.
        Timing { index_lag: Duration::from_secs(300), pause_delay: Duration::from_secs(13) }
    }

    async fn get(&self, keys: &[Key]) -> TableResult<Vec<Row>> {
        let wanted =
            KeysAndAttributes::builder().consistent_read(true).set_keys(Some(keys.iter().map(item::key).collect()));
        let mut wanted = HashMap::from([(self.name.clone(), wanted.build()?)]);
        let (mut rows, mut stalls) = (Vec::new(), 0);
        while stalls < REPEATS {
            let reply = self.client.batch_get_item().set_request_items(Some(wanted)).send().await.map_err(failure)?;
            let had = rows.len();
            for found in reply.responses.into_iter().flat_map(HashMap::into_values).flatten() {
                rows.push(item::row(found)?);
            }
            wanted = reply.unprocessed_keys.unwrap_or_default();
            wanted.retain(|_, left| !left.keys.is_empty());
            if wanted.is_empty() {
                return Ok(rows);
            }
            if rows.len() == had {
                pause(stalls).await;
                stalls += 1;
            }
        }
        Err(TableError::Unavailable("BatchGetItem kept leaving keys unprocessed".into()))
    }

    async fn snapshot(&self, keys: &[Key]) -> TableResult<Option<Vec<Row>>> {
        let mut request = self.client.transact_get_items();
        for key in keys {
            let get = Get::builder().table_name(&self.name).set_key(Some(item::key(key))).build()?;
            request = request.transact_items(TransactGetItem::builder().get(get).build());
        }
        match request.send().await {
            Ok(reply) => {
                let found = reply.responses.into_iter().flatten().filter_map(|response| response.item);
                found.filter(|found| !found.is_empty()).map(item::row).collect::<TableResult<_>>().map(Some)
            }
            Err(error) => match error.as_service_error() {
                Some(TransactGetItemsError::TransactionCanceledException(cancelled)) => {
                    cancellation(cancelled.cancellation_reasons()).map(|()| None)
                }
                _ => Err(failure(error)),
            },
        }
    }

    async fn query(&self, range: &Range) -> TableResult<Vec<Row>> {
        self.read_range(None, range).await?.into_iter().map(item::row).collect()
    }

    async fn seek(&self, index: Index, range: &Range) -> TableResult<Vec<IndexEntry>> {
        self.read_range(Some(index), range).await?.into_iter().map(|found| item::index_entry(found, index)).collect()
    }

    async fn scan(&self, after: Option<&Key>) -> TableResult<ScanPage> {
        let request = self.client.scan().table_name(&self.name).consistent_read(true);
        let page = request.set_exclusive_start_key(after.map(item::key)).send().await.map_err(failure)?;
        let rows = page.items.into_iter().flatten().map(item::placed_row).collect::<TableResult<_>>()?;
        Ok((rows, page.last_evaluated_key.filter(|key| !key.is_empty()).as_mut().map(item::take_key).transpose()?))
    }

    async fn commit(&self, transaction: Transaction) -> TableResult<Commit> {
        let actions =
            transaction.writes().iter().map(|write| item::action(&self.name, write)).collect::<Result<_, _>>()?;
        // Even one write goes as a transaction, for the token: with it, a repeat after a lost reply
        // reports the first try's success and not a conflict with it.
        let token = crate::random_token();
        let request = self.client.transact_write_items().set_transact_items(Some(actions)).client_request_token(token);
        for repeat in 0..REPEATS {
            let Err(error) = request.clone().send().await else { return Ok(Commit::Committed) };
            match error.as_service_error() {
                Some(TransactWriteItemsError::TransactionCanceledException(cancelled)) => {
                    return cancellation(cancelled.cancellation_reasons()).map(|()| Commit::Conflict);
                }
                Some(TransactWriteItemsError::TransactionInProgressException(_)) => pause(repeat).await,
                _ => return Err(failure(error)),
            }
        }
        Err(TableError::Unavailable("a transaction stayed in progress".into()))
    }

    async fn sweep(&self, _now: Time) -> TableResult<()> {
        // The table's time-to-live setting does it.
        Ok(())
    }
}
