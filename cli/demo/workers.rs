//! The demo's cast. Their work is a pause; every call that they make is real.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::client::Client;

const LEASE_SECONDS: u32 = 2;
const BEAT: Duration = Duration::from_millis(450);

/// `ids` has the plan's tasks by key.
pub async fn build(client: &Client, ids: &Value) -> Result<()> {
    loop {
        let claim = client
            .call_by_name(
                "tasks.claim_next",
                json!({"ring": "dev", "wait_seconds": 20, "lease_seconds": LEASE_SECONDS}),
            )
            .await?;
        let (task, run_id) = (&claim["task"], &claim["run"]["id"]);
        if task.is_null() {
            continue;
        }
        client
            .call_by_name(
                "runs.progress",
                json!({"run_id": run_id, "state": "running", "note": "Read the task and its context"}),
            )
            .await?;
        sleep(BEAT).await;
        match task["attempt_count"] == 1 {
            true if task["id"] == ids["sign-in"] => return Ok(()),
            true if task["id"] == ids["screens"] => {
                let question = "Should the sign-in screen still offer passwords?";
                client
                    .call_by_name(
                        "tasks.ask",
                        json!({"task_id": task["id"], "claim_lock": task["claim_lock"], "question": question}),
                    )
                    .await?;
                continue;
            }
            _ => client.call_by_name("runs.heartbeat", json!({"run_id": run_id})).await?,
        };
        sleep(BEAT).await;
        if task["expects"] == "pr" {
            let pr =
                json!({"repo": task["base_repo"], "number": task["title"].to_string().len(), "branch": "passkeys"});
            let commit = &chorus_shared::random_token()[..7];
            client.call_by_name("deliveries.create", json!({"run_id": run_id, "kind": "pr", "pr": pr, "commits": [commit], "checks": [{"name": "ci", "status": "passed"}]})).await?;
        }
        client.call_by_name("runs.submit", json!({"run_id": run_id, "summary": "Done as described"})).await?;
    }
}

/// Plays the person: reviews, merges, answers, and reports the outside sign-off.
pub async fn supervise(admin: &Client, ids: &Value) -> Result<()> {
    loop {
        let status = admin.call_by_name("rings.status", json!({"name": "dev"})).await?;
        sleep(BEAT).await;
        for question in status["questions"].as_array().into_iter().flatten() {
            admin.call_by_name("approvals.decide", json!({"signal_id": question["subject_id"], "decision": "approved", "reason": "Yes, below the passkey button"})).await?;
        }
        for waiting in status["submitted"].as_array().into_iter().flatten() {
            let run = admin.call_by_name("runs.list", json!({"task_id": waiting["task_id"], "reverse": true})).await?;
            let state = if waiting["subject_id"].is_string() { "approved" } else { "merged" };
            admin
                .call_by_name(
                    "deliveries.update",
                    json!({"delivery_id": run["runs"][0]["primary_delivery"], "state": state}),
                )
                .await?;
        }
        let last = admin.call_by_name("tasks.graph.get", json!({"task_id": ids["roll-out"]})).await?;
        let mut edges = last["dependencies"].as_array().into_iter().flatten();
        if let Some(edge) = edges
            .find(|edge| edge["external"].is_object() && edge["satisfied"] == false && last["unsatisfied_count"] == 1)
        {
            admin
                .call_by_name(
                    "tasks.dependencies.update",
                    json!({"task_id": edge["task_id"], "dependency_id": edge["id"], "state": "resolved"}),
                )
                .await?;
        }
    }
}
