//! The demo's cast. Their work is a pause; every call that they make is real.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result};
use chorus_shared::{
    commands::{
        deliveries::{create::CreateDelivery, update::UpdateDelivery},
        graph::{get::GetGraph, update::UpdateDependency},
        rings::status::{GetRingStatus, Item},
        runs::{
            heartbeat::{HeartbeatFields, HeartbeatRun},
            list::ListRuns,
            progress::ProgressRun,
            submit::SubmitRun,
        },
        signals::{ask::AskAboutTask, decide::DecideApproval},
        tasks::{claim::ClaimFields, claim_next::ClaimNext},
    },
    domain::{
        Check, CheckStatus, DeliveryKind, DeliveryState, Label, Name, Prose, PullRequest, RunState, SignalId, TaskId,
        Verdict, limits,
        rules::{DeliveryFields, Seen},
    },
    paging::Paging,
    views::{ClaimedView, RunView, TaskView},
};
use tokio::time::sleep;

use crate::client::Client;

const LEASE_SECONDS: u32 = 2;
const BEAT: Duration = Duration::from_millis(450);

/// The plan's tasks, by key.
type Ids = BTreeMap<String, TaskId>;

/// Plays a worker. The one that first takes the sign-in task dies, by returning.
pub async fn build(client: &Client, ids: &Ids) -> Result<()> {
    loop {
        let ClaimedView { task: Some(task), run: Some(run), .. } = claim_next(client).await? else { continue };
        let note = Some(Prose("Read the task and its context".into()));
        client.call(ProgressRun { run_id: run.id.clone(), state: RunState::Running, note, usage: None }).await?;
        sleep(BEAT).await;

        let is_first_try_at = |key: &str| task.attempt_count == 1 && ids.get(key) == Some(&task.id);
        if is_first_try_at("sign-in") {
            return Ok(());
        } else if is_first_try_at("screens") {
            let question = Prose("Should the sign-in screen still offer passwords?".into());
            let (task_id, claim_lock) = (task.id, run.claim_lock);
            client.call(AskAboutTask { task_id, claim_lock, question, to_identity: None, to_role: None }).await?;
        } else {
            finish(client, &task, run).await?;
        }
    }
}

async fn claim_next(client: &Client) -> Result<ClaimedView> {
    let claim = ClaimFields { claimed_by: None, executor_kind: None, lease_seconds: Some(LEASE_SECONDS), queued: None };
    let wait_seconds = Some(limits::WAIT_SECONDS);
    client.call(ClaimNext { ring: Name::first_ring(), claim, capabilities: None, repos: None, wait_seconds }).await
}

async fn finish(client: &Client, task: &TaskView, run: RunView) -> Result<()> {
    let heartbeat = HeartbeatFields { lease_seconds: None, note: None, usage: None };
    client.call(HeartbeatRun { run_id: run.id.clone(), heartbeat }).await?;
    sleep(BEAT).await;
    if task.expects == Some(DeliveryKind::Pr) {
        let pr = PullRequest {
            url: None,
            repo: task.base_repo.as_ref().map(|repo| Label(repo.to_string())),
            number: Some(task.title.0.len() as u32),
            branch: Some(Label("passkeys".into())),
        };
        let fields = DeliveryFields {
            pr: Some(pr),
            commits: Some(vec![Label(chorus_shared::random_token()[..7].into())]),
            checks: Some(vec![Check { name: Label("ci".into()), status: CheckStatus::Passed, commit: None }]),
            ..DeliveryFields::default()
        };
        client.call(CreateDelivery { run_id: run.id.clone(), kind: DeliveryKind::Pr, fields }).await?;
    }
    client.call(SubmitRun { run_id: run.id, summary: Some(Prose("Done as described".into())), usage: None }).await?;
    Ok(())
}

/// Plays the person: reviews, merges, answers, and reports the outside sign-off.
pub async fn supervise(admin: &Client, ids: &Ids) -> Result<()> {
    let last_task = ids.get("roll-out").context("the example plan has no `roll-out`")?;
    loop {
        let status = admin.call(GetRingStatus { name: Name::first_ring(), brief: Some(true) }).await?;
        sleep(BEAT).await;
        for id in status.questions.into_iter().filter_map(|question| question.subject_id) {
            let reason = Some(Prose("Yes, below the passkey button".into()));
            admin
                .call(DecideApproval { signal_id: SignalId::from_text(id), decision: Verdict::Approved, reason })
                .await?;
        }
        for waiting in status.submitted {
            approve_or_merge(admin, waiting).await?;
        }
        sign_off_once_nothing_else_blocks(admin, last_task).await?;
    }
}

async fn approve_or_merge(admin: &Client, waiting: Item) -> Result<()> {
    let task_id = waiting.task_id.context("submitted work has a task")?;
    let run = admin.call(ListRuns { task_id, paging: Paging::last(1) }).await?.runs.pop();
    let delivery_id = run.and_then(|run| run.primary_delivery).context("submitted work has a delivery")?;
    let state = if waiting.subject_id.is_some() { DeliveryState::Approved } else { DeliveryState::Merged };
    let fields = DeliveryFields { state: Some(state), ..DeliveryFields::default() };
    admin.call(UpdateDelivery { delivery_id, kind: None, seen: Seen::default(), fields }).await?;
    Ok(())
}

async fn sign_off_once_nothing_else_blocks(admin: &Client, task: &TaskId) -> Result<()> {
    let graph = admin.call(GetGraph { task_id: task.clone(), whole: None }).await?;
    let sign_off = graph.dependencies.into_iter().find(|edge| edge.external.is_some() && !edge.satisfied);
    if let Some(edge) = sign_off.filter(|_| graph.unsatisfied_count == 1) {
        let state = Label("resolved".into());
        admin.call(UpdateDependency { task_id: edge.task_id, dependency_id: edge.id, state }).await?;
    }
    Ok(())
}
