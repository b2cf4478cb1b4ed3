//! Calls the server for a model, and sends the heartbeats that models forget, for as long as this process lives.

use std::{collections::HashMap, sync::Arc, time::Duration};

use async_trait::async_trait;
use chorus_shared::{
    commands::Entry,
    transport::mcp::{Backend, ToolError},
};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use crate::client::{self, Client};

const LONGEST_GAP: Duration = Duration::from_secs(60);

struct Kept {
    lease: Duration,
    /// Comments that a background heartbeat was told of, and the model hasn't been.
    unheard_comments: u64,
    changed: Arc<tokio::sync::Notify>,
}

#[derive(Clone)]
pub struct Keeper {
    client: Client,
    runs: Arc<Mutex<HashMap<String, Kept>>>,
}

impl Keeper {
    pub fn new(client: Client) -> Self {
        Self { client, runs: Arc::default() }
    }

    /// Takes note of the run in a write's result. It starts to keep one only when that result is its claim.
    fn observe(&self, result: &mut Value) {
        let Some(id) = result["run"]["id"].as_str().map(str::to_owned) else { return };
        let lease = Duration::from_secs(result["run"]["lease_seconds"].as_u64().unwrap_or(1));
        let mut runs = self.runs.lock();
        if let Some(kept) = runs.get_mut(&id) {
            if let Some(count) = result["new_comments"].as_u64() {
                result["new_comments"] = (count + std::mem::take(&mut kept.unheard_comments)).into();
            }
            kept.lease = lease;
            kept.changed.notify_one();
        } else if result["context"].is_object() {
            runs.insert(id.clone(), Kept { lease, unheard_comments: 0, changed: Arc::default() });
            tokio::spawn(self.clone().keep_alive(id.clone()));
        }
        if result["run"]["claim_expires_at"].is_null() || !result["run"]["ended_at"].is_null() {
            runs.remove(&id);
        }
    }

    async fn keep_alive(self, id: String) {
        let schedule =
            || self.runs.lock().get(&id).map(|kept| ((kept.lease / 3).min(LONGEST_GAP), kept.changed.clone()));
        while let Some((gap, changed)) = schedule() {
            if tokio::time::timeout(gap, changed.notified()).await.is_ok() {
                continue;
            }
            match self.client.call_by_name("runs.heartbeat", json!({"run_id": id})).await {
                Ok(renewed) => self
                    .runs
                    .lock()
                    .get_mut(&id)
                    .into_iter()
                    .for_each(|kept| kept.unheard_comments += renewed["new_comments"].as_u64().unwrap_or(0)),
                Err(error) if client::may_pass(&error) => {}
                // The model learns why at its next call for this run.
                Err(_) => drop(self.runs.lock().remove(&id)),
            }
        }
    }
}

#[async_trait]
impl Backend for Keeper {
    async fn call(&self, entry: &'static Entry, input: Map<String, Value>) -> Result<Value, ToolError> {
        let call = self.client.call_to_the_end(entry.spec.name, input.into());
        let mut result = call.await.map_err(|error| ToolError(format!("{error:#}")))?;
        self.observe(&mut result);
        Ok(result)
    }
}
