//! Tells the demo's story from the server's own events.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use chorus_shared::{
    commands::{
        runs::get::GetRun,
        tasks::{context::GetContext, get::GetTask, list_events::ListEvents},
    },
    domain::{EventKind, EventView, Name, limits},
    paging::Paging,
};

use crate::{
    client::Client,
    terminal::{cell, print},
};

/// Returns once `total` tasks are done.
pub async fn narrate(admin: &Client, total: usize) -> Result<()> {
    let started = Instant::now();
    let (mut told, mut done, mut attempts) = (HashSet::new(), 0, 0);
    while done < total {
        tokio::time::sleep(Duration::from_millis(100)).await;
        let paging = Paging::last(limits::PAGE_ROWS);
        let latest = ListEvents { task_id: None, ring: Some(Name::first_ring()), heartbeats: None, paging };
        for event in admin.call(latest).await?.events.iter().rev() {
            let is_new = told.insert(event.id.clone());
            if !is_new {
                continue;
            }
            done += usize::from(event.kind == EventKind::TaskCompleted);
            attempts += usize::from(event.kind == EventKind::TaskClaimed);
            if let Some(line) = line_for(admin, event).await? {
                print(&format!("{:>5.1}s  {line}", started.elapsed().as_secs_f64()))?;
            }
        }
    }
    print(&format!("\nAll {done} tasks are done, in {attempts} attempts."))
}

async fn line_for(admin: &Client, event: &EventView) -> Result<Option<String>> {
    let task = admin.call(GetTask { task_id: event.task_id.clone() }).await?;
    let (title, actor) = (format!("\"{}\"", cell(&task.title)), cell(&event.actor));
    let run = async || admin.call(GetRun { run_id: event.run_id.clone().context("the event names no run")? }).await;
    Ok(Some(match (event.kind, event.to_state.as_deref()) {
        (EventKind::TaskClaimed, _) if run().await?.attempt_number == 1 => format!("{actor} takes {title}"),
        (EventKind::TaskClaimed, _) => format!("{actor} picks up {title}, with what the last attempt left"),
        (EventKind::RunTerminated, Some("reclaimed")) => {
            let holder = run().await?.claimed_by_identity;
            format!("{holder} has died. Its lease on {title} ran out, so the task is reclaimed")
        }
        (EventKind::RunTerminated, Some("interrupted")) => {
            let question = cell(&run().await?.notes.first().map(|note| &note.text));
            format!("{actor} asks \"{question}\" and moves on")
        }
        (EventKind::DependencyUpdated, _) => match admin.call(GetContext { task_id: task.id }).await?.answers.first() {
            Some(answer) => format!("{actor} answers \"{}\"", cell(&answer.decision.reason)),
            None => format!("{actor} records the security sign-off that {title} was waiting for"),
        },
        (EventKind::DeliveryReviewed, _) => format!("{actor} approves {title}, which its author couldn't do"),
        (EventKind::DeliveryUpdated, Some("merged")) => format!("{actor} merges the pull request for {title}"),
        (EventKind::TaskCompleted, _) => format!("done: {title}"),
        _ => return Ok(None),
    }))
}
