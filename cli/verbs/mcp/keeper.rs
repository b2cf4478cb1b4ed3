//! Calls the server for a model, and sends the heartbeats that models forget, for as long as this process lives.

use std::{collections::HashMap, sync::Arc, time::Duration};

use async_trait::async_trait;
use chorus_shared::{
    catalog::Entry,
    commands::runs::heartbeat::{HeartbeatFields, HeartbeatRun},
    domain::RunId,
    transport::mcp::{Backend, ToolError},
    views::{ClaimedView, RenewedView},
};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use crate::client::{self, Client};

const LONGEST_GAP: Duration = Duration::from_secs(60);

struct Kept {
    lease: Duration,
    /// Comments that a background heartbeat was told of, and the model hasn't been.
    unheard_comments: u32,
    changed: Arc<tokio::sync::Notify>,
}

#[derive(Clone)]
pub struct Keeper {
    client: Client,
    runs: Arc<Mutex<HashMap<RunId, Kept>>>,
}

impl Keeper {
    pub fn new(client: Client) -> Self {
        Self { client, runs: Arc::default() }
    }

    /// Takes note of the run in a write's result. It starts to keep one only when that result is its claim.
    fn observe(&self, result: &mut Value) {
        // Every result that has a task and a run fits this type, whose fields are all optional.
        let Ok(ClaimedView { run: Some(run), context, .. }) = client::typed(result) else { return };
        let lease = Duration::from_secs(run.lease_seconds.into());
        let mut runs = self.runs.lock();
        if let Some(kept) = runs.get_mut(&run.id) {
            if let Ok(RenewedView { new_comments, .. }) = client::typed(result) {
                result["new_comments"] = json!(new_comments + kept.unheard_comments);
                kept.unheard_comments = 0;
            }
            kept.lease = lease;
            kept.changed.notify_one();
        } else if context.is_some() {
            runs.insert(run.id.clone(), Kept { lease, unheard_comments: 0, changed: Arc::default() });
            tokio::spawn(self.clone().keep_alive(run.id.clone()));
        }
        if run.claim_expires_at.is_none() || run.ended_at.is_some() {
            runs.remove(&run.id);
        }
    }

    async fn keep_alive(self, id: RunId) {
        let schedule =
            || self.runs.lock().get(&id).map(|kept| ((kept.lease / 3).min(LONGEST_GAP), kept.changed.clone()));
        while let Some((gap, changed)) = schedule() {
            if tokio::time::timeout(gap, changed.notified()).await.is_ok() {
                continue;
            }
            let heartbeat = HeartbeatFields { lease_seconds: None, note: None, usage: None };
            match self.client.call(HeartbeatRun { run_id: id.clone(), heartbeat }).await {
                Ok(renewed) => {
                    if let Some(kept) = self.runs.lock().get_mut(&id) {
                        kept.unheard_comments += renewed.new_comments;
                    }
                }
                Err(error) if client::may_pass(&error) => {}
                // The model learns why at its next call for this run.
                Err(_) => {
                    self.runs.lock().remove(&id);
                }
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
