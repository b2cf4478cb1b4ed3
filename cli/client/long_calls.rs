//! Calls that a person or a model makes once, and that take the server more than one request.

use std::time::Duration;

use anyhow::Result;
use chorus_shared::{
    catalog::{self, TRANSITION_ID},
    commands::{
        deletion::prune::{PruneTasks, Pruned},
        tasks::{claim_next::ClaimNext, release::ReleaseTask},
    },
    contract::Command,
    domain::{Excuse, limits},
    paging::PageEnd,
    views::{ClaimedView, RunView},
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    sync::oneshot,
    time::{Instant, sleep},
};

use crate::client::Client;

const FIRST_POLL: Duration = Duration::from_millis(50);
const LONGEST_POLL: Duration = Duration::from_millis(500);

/// The server also takes a number that comes as text, as it does from a command line.
fn whole_number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.trim().parse().ok())
}

fn run_in(claim: &Value) -> Option<RunView> {
    super::typed::<ClaimedView>(claim).ok()?.run
}

impl Client {
    pub async fn call_to_the_end(&self, command: &str, input: Value) -> Result<Value> {
        let is_list =
            catalog::find(command).is_some_and(|entry| !entry.writes() && entry.shape().field("limit").is_some());
        match command {
            _ if command == ClaimNext::SPEC.name => self.poll_for_a_task(input).await,
            _ if command == PruneTasks::SPEC.name => self.prune_whole_ring(input).await,
            _ if is_list => self.fill_a_page(command, input).await,
            _ => self.call_by_name(command, input).await,
        }
    }

    /// A function on Lambda never hears that its caller has gone, and would go on to claim a task for no one. So a
    /// wait that can be interrupted is done here, between requests that don't wait.
    async fn poll_for_a_task(&self, mut input: Value) -> Result<Value> {
        let wait = whole_number(&input["wait_seconds"]).filter(|seconds| *seconds <= limits::WAIT_SECONDS.into());
        let Some(seconds) = wait else { return self.claim_unless_dropped(input).await };
        input["wait_seconds"] = 0.into();
        let (until, mut pause) = (Instant::now() + Duration::from_secs(seconds), FIRST_POLL);
        loop {
            let claim = self.claim_unless_dropped(input.clone()).await?;
            let left = until.saturating_duration_since(Instant::now());
            if run_in(&claim).is_some() || left.is_zero() {
                return Ok(claim);
            }
            sleep(pause.min(left)).await;
            pause = (pause * 2).min(LONGEST_POLL);
        }
    }

    /// If this future is dropped while its request is out, a task that the request wins is given straight back.
    async fn claim_unless_dropped(&self, input: Value) -> Result<Value> {
        let (client, (reply, claim)) = (self.clone(), oneshot::channel());
        tokio::spawn(async move {
            let Err(Ok(unheard)) = reply.send(client.call_by_name(ClaimNext::SPEC.name, input).await) else { return };
            let Some(run) = run_in(&unheard) else { return };
            let release = ReleaseTask {
                task_id: run.task_id,
                claim_lock: run.claim_lock,
                excuse: Some(Excuse::RunnerStopped),
                reason: None,
                summary: None,
                retry_after_seconds: None,
                blocked_by: None,
                usage: None,
            };
            // If this fails too, the lease expires.
            let _ = client.call(release).await;
        });
        claim.await?
    }

    /// A filter that few rows match makes the server stop early, with a page that is short or empty.
    async fn fill_a_page(&self, command: &str, mut input: Value) -> Result<Value> {
        let limit = whole_number(&input["limit"]).map_or(limits::DEFAULT_PAGE_ROWS, |limit| limit as usize);
        let mut earlier = Vec::new();
        loop {
            let mut page = self.call_by_name(command, input.clone()).await?;
            let Some(rows) = page.as_object_mut().and_then(|fields| fields.values_mut().find_map(Value::as_array_mut))
            else {
                return Ok(page);
            };
            rows.splice(..0, earlier);
            earlier = rows.clone();
            let end = PageEnd::deserialize(&page).unwrap_or_default();
            if !end.has_more || earlier.len() >= limit {
                return Ok(page);
            }
            input["after"] = end.cursor.into();
            input["limit"] = (limit - earlier.len()).into();
        }
    }

    async fn prune_whole_ring(&self, mut input: Value) -> Result<Value> {
        let mut total = Pruned::default();
        loop {
            let part = Pruned::deserialize(self.call_by_name(PruneTasks::SPEC.name, input.clone()).await?)?;
            total = Pruned { deleted: total.deleted + part.deleted, kept: total.kept + part.kept, ..part };
            let Some(cursor) = &total.end.cursor else { return Ok(json!(total)) };
            input["after"] = cursor.as_str().into();
            if let Some(fields) = input.as_object_mut() {
                fields.remove(TRANSITION_ID);
            }
        }
    }
}
