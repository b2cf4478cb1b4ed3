//! Plays the person, who answers the question and reviews each patch.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use chorus_shared::{
    commands::{
        deliveries::{diff::GetDiff, review::ReviewDelivery},
        rings::status::{GetRingStatus, Item},
        signals::decide::DecideApproval,
        tasks::list::ListTasks,
    },
    domain::{
        ChangedFile, DeliveryId, LineComment, Name, Prose, ReviewDecision, SignalId, Verdict, limits,
        rules::{ReviewFields, Seen},
    },
    paging::Paging,
};
use tokio::time::sleep;

use crate::{client::Client, machine::display::Display};

const LOOK_EVERY: Duration = Duration::from_millis(100);
const TIME_TO_WATCH: Duration = Duration::from_secs(4);
const ANSWER: &str = "Euros.";
const FEEDBACK: &str = "Please add a test.";

/// Returns once every task has ended. If someone `is_watching`, it takes its time, and lets them act in its place.
pub async fn supervise(client: &Client, display: &Display, is_watching: bool) -> Result<()> {
    let pause = if is_watching { TIME_TO_WATCH } else { Duration::ZERO };
    while !has_all_ended(client).await? {
        sleep(LOOK_EVERY).await;
        match decide_what_waits(client, display, pause).await {
            Err(error) if !is_watching => return Err(error),
            // Whoever is watching has got there first, or has put a task on hold.
            Err(_) | Ok(()) => {}
        }
    }
    Ok(())
}

async fn decide_what_waits(client: &Client, display: &Display, pause: Duration) -> Result<()> {
    let status = client.call(GetRingStatus { name: Name::first_ring(), brief: Some(true) }).await?;
    // Nothing lands while agents work, so the first tasks all start from the same commit, and have to clash.
    if status.counts.live_runs.value + status.counts.waiting.value > 0 {
        return Ok(());
    }
    for item in status.submitted.iter().filter(|item| item.subject_id.is_some()) {
        sleep(pause).await;
        review(client, item, display).await?;
    }
    for id in status.questions.into_iter().filter_map(|question| question.subject_id) {
        sleep(pause).await;
        let (signal_id, reason) = (SignalId::from_text(id), Some(Prose(ANSWER.into())));
        client.call(DecideApproval { signal_id, decision: Verdict::Approved, reason }).await?;
        display.say(&format!("You answer: {ANSWER}"));
    }
    ensure!(status.holds.is_empty(), "a task of the demo is {}", status.holds[0].detail);
    Ok(())
}

async fn has_all_ended(client: &Client) -> Result<bool> {
    let (ring, paging) = (Name::first_ring(), Paging::first(limits::PAGE_ROWS));
    let all = ListTasks { ring, state: None, execution_state: None, assignee: None, search: None, paging };
    let tasks = client.call(all).await?.tasks;
    Ok(!tasks.is_empty() && tasks.iter().all(|task| task.state.is_terminal()))
}

/// It wants a test with any new code.
async fn review(client: &Client, item: &Item, display: &Display) -> Result<()> {
    let delivery_id = DeliveryId::from_text(item.subject_id.clone().unwrap_or_default());
    let view = client.call(GetDiff { delivery_id: delivery_id.clone() }).await?;
    let files = view.diff.context("the runner gave no diff")?.files;
    let under = |folder| files.iter().find(|file: &&ChangedFile| file.path.0.starts_with(folder));
    let untested = under("lib/").filter(|_| under("tests/").is_none());

    let comment = untested.map(|file| LineComment { path: file.path.clone(), line: Some(1), text: FEEDBACK.into() });
    let (decision, words) = match &comment {
        Some(comment) => (
            ReviewDecision::ChangesRequested,
            format!("ask for changes to {:?}: {}: {FEEDBACK}", item.title.0, comment.place()),
        ),
        None => (ReviewDecision::Approved, format!("approve {:?}", item.title.0)),
    };
    let seen = Seen { commit: None, revision: Some(view.revision) };
    let review = ReviewFields { decision, text: None, comments: Some(Vec::from_iter(comment)), seen };
    client.call(ReviewDelivery { delivery_id, review }).await?;
    display.say(&format!("You {words}"));
    Ok(())
}
