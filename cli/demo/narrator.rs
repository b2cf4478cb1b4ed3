//! Tells the demo's story from the server's own events.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    client::Client,
    render::{cell, print},
};

/// Returns once every task of `ids` is done.
pub async fn narrate(admin: &Client, ids: &Value) -> Result<()> {
    let (started, total) = (Instant::now(), ids.as_object().map_or(0, |ids| ids.len()));
    let (mut told, mut done, mut attempts) = (std::collections::HashSet::new(), 0, 0);
    while done < total {
        tokio::time::sleep(Duration::from_millis(100)).await;
        let page = admin.call_by_name("events.list", json!({"ring": "dev", "reverse": true, "limit": 100})).await?;
        for event in
            page["events"].as_array().into_iter().flatten().rev().filter(|event| told.insert(cell(&event["id"])))
        {
            done += usize::from(event["kind"] == "task.completed");
            attempts += usize::from(event["kind"] == "task.claimed");
            if let Some(line) = line_for(admin, event).await? {
                print(&format!("{:>5.1}s  {line}", started.elapsed().as_secs_f64()))?;
            }
        }
    }
    print(&format!("\nAll {done} tasks are done, in {attempts} attempts."))
}

async fn line_for(admin: &Client, event: &Value) -> Result<Option<String>> {
    let of_task = json!({"task_id": event["task_id"]});
    let title =
        async || anyhow::Ok(format!("\"{}\"", cell(&admin.call_by_name("tasks.get", of_task.clone()).await?["title"])));
    let run = async || admin.call_by_name("runs.get", json!({"run_id": event["run_id"]})).await;
    let actor = cell(&event["actor"]);
    Ok(Some(match (&*cell(&event["kind"]), &*cell(&event["to_state"])) {
        ("task.claimed", _) if run().await?["attempt_number"] == 1 => format!("{actor} takes {}", title().await?),
        ("task.claimed", _) => format!("{actor} picks up {}, with what the last attempt left", title().await?),
        ("run.terminated", "reclaimed") => {
            format!(
                "{} has died. Its lease on {} ran out, so the task is reclaimed",
                cell(&run().await?["claimed_by_identity"]),
                title().await?
            )
        }
        ("run.terminated", "interrupted") => {
            format!("{actor} asks \"{}\" and moves on", cell(&run().await?["notes"][0]["text"]))
        }
        ("dependency.updated", _) => {
            match &admin.call_by_name("tasks.context", of_task.clone()).await?["answers"][0]["reason"] {
                Value::Null => format!("{actor} records the security sign-off that {} was waiting for", title().await?),
                answer => format!("{actor} answers \"{}\"", cell(answer)),
            }
        }
        ("delivery.reviewed", _) => format!("{actor} approves {}, which its author couldn't do", title().await?),
        ("delivery.updated", "merged") => format!("{actor} merges the pull request for {}", title().await?),
        ("task.completed", _) => format!("done: {}", title().await?),
        _ => return Ok(None),
    }))
}
