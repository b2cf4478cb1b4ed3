//! Keeping one run's lease, and making calls for it that outlast an outage.

use std::{cell::Cell, time::Duration};

use anyhow::{Result, anyhow};
use chorus_shared::random_token;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout_at};

use crate::client::{self, Client, Refusal};

/// Also how soon a cancel or a comment is noticed.
const LONGEST_GAP: Duration = Duration::from_secs(10);

pub struct Lease<'a> {
    client: &'a Client,
    pub run_id: &'a Value,
    length: Duration,
    /// By this machine's clock, and never later than the server's view.
    expires_at: Cell<Instant>,
}

pub struct Lost {
    pub why: String,
    /// The run ended in a way that its own worker may have asked for.
    pub may_be_its_own_doing: bool,
}

impl<'a> Lease<'a> {
    pub fn of(client: &'a Client, run: &'a Value) -> Self {
        let length = Duration::from_secs(run["lease_seconds"].as_u64().unwrap_or(1));
        Self { client, run_id: &run["id"], length, expires_at: Cell::new(Instant::now() + length) }
    }

    /// Tries under one `transition_id` until the server answers or the lease has run out.
    pub async fn call(&self, command: &str, mut input: Value) -> Result<Value> {
        if chorus_shared::commands::find(command).is_some_and(|entry| entry.writes()) {
            input["transition_id"] = random_token().into();
        }
        loop {
            match self.client.call(command, input.clone()).await {
                Err(error) if client::may_pass(&error) && Instant::now() < self.expires_at.get() => {
                    sleep(Duration::from_millis(500)).await
                }
                answered => return answered,
            }
        }
    }

    pub async fn call_for_run(&self, command: &str, mut input: Value) -> Result<Value> {
        input["run_id"] = self.run_id.clone();
        self.call(command, input).await
    }

    /// Heartbeats until the lease is lost, and gives `on_renewal` the task each time.
    pub async fn keep(&self, on_renewal: impl Fn(Value)) -> Lost {
        loop {
            sleep((self.length / 4).min(LONGEST_GAP)).await;
            let sent = Instant::now();
            let renewal =
                timeout_at(self.expires_at.get(), self.client.call("runs.heartbeat", json!({"run_id": self.run_id})))
                    .await;
            match renewal.unwrap_or_else(|_| Err(anyhow!("the server didn't answer"))) {
                Ok(mut renewed) => {
                    self.expires_at.set(sent + self.length);
                    on_renewal(renewed["task"].take());
                }
                Err(error) if client::may_pass(&error) && Instant::now() < self.expires_at.get() => {}
                Err(error) => {
                    let state =
                        error.downcast_ref::<Refusal>().and_then(|refusal| refusal.0["details"]["run_state"].as_str());
                    let may_be_its_own_doing = state
                        .is_some_and(|state| !["cancelled", "reclaimed", "timed_out", "superseded"].contains(&state));
                    return Lost { why: format!("{error:#}"), may_be_its_own_doing };
                }
            }
        }
    }
}
