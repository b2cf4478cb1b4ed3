//! Why a task isn't running, with the link or the button that deals with each reason.

use maud::{Html, html};

use crate::{
    commands::{
        rings::status::{GetRingStatus, RunnerItem},
        signals::get::GetSignal,
        tasks::explain::ExplainTask,
    },
    domain::{HoldReason, Result, TaskState, rules::ObstacleCode},
    transport::board::{
        forms::Form,
        requests,
        visit::{Visit, link},
        widgets::{Standing, sentence, task_link, time, with_code},
    },
    views::{DependencyView, Drawing, TaskView},
};

pub async fn section(visit: &Visit<'_>, task: &TaskView, edges: &[DependencyView], drawing: &Drawing) -> Result<Html> {
    if let Some(dispute) = &task.dispute {
        let words = html! { "It was done, but then " (with_code(&dispute.objection)) ". Reopen it, or archive it if that doesn't matter." };
        return Ok(html! { section.panel #reasons { h2 { "Disputed" } p { (words) } } });
    }
    if task.state.is_terminal() || task.claim_expires.is_some() {
        return Ok(html! {});
    }
    let explanation = visit.call(ExplainTask { task_id: task.id.clone() }).await?;
    let mut reasons = Vec::new();
    for obstacle in &explanation.reasons {
        reasons.extend(plain_reason(visit, task, obstacle.code, &obstacle.message));
    }
    if explanation.claimable {
        reasons.push(want_of_a_worker(visit, task).await?);
    }
    let mut waits = Vec::new();
    for edge in edges.iter().filter(|edge| !edge.satisfied) {
        waits.push(wait(visit, edge, drawing).await);
    }
    Ok(html! {
        section.panel #reasons tabindex="-1" {
            h2 { @if task.run_id.is_some() { "What it waits for" } @else { "Why it isn't running" } }
            @for reason in reasons { div.inline { (reason) } }
            ul.rows #waits data-rows { @for wait in waits { (wait) } }
        }
    })
}

/// None for a dependency, each of which has a row of its own.
fn plain_reason(visit: &Visit<'_>, task: &TaskView, code: ObstacleCode, message: &str) -> Option<Html> {
    Some(match code {
        ObstacleCode::Blocked => return None,
        ObstacleCode::NotStarted => {
            let is_proposed = task.created_by_run_id.is_some() && task.state == TaskState::Todo;
            html! { p { @if is_proposed { "An agent proposes this task. " } "It won't start until you make it ready." } }
        }
        ObstacleCode::Held => {
            html! { p { "It is on hold, because " (task.hold.map_or("", |hold| cause_of(hold.reason))) ". Retry lifts that." } }
        }
        ObstacleCode::RetryDelay => {
            html! { p { "It is offered again after a delay: " @if let Some(at) = task.retry_at { (time(at)) } } }
        }
        ObstacleCode::NotBefore => {
            let start_now = [("task_id", task.id.as_str()), ("clear", "not_before")];
            html! {
                p { "It is set to start later: " @if let Some(at) = task.not_before { (time(at)) } }
                (Form::new(visit, "tasks.update", &start_now).button("Start now"))
            }
        }
        ObstacleCode::RingPaused => {
            html! { p { "The ring is paused. An admin can resume it, at the top of the page." } }
        }
        ObstacleCode::Submitted => {
            // Such a message starts with the id of a delivery, which is on this page.
            let message = message
                .split_once(' ')
                .filter(|(first, _)| first.starts_with("delivery:"))
                .map_or(message.to_owned(), |(_, rest)| format!("its work {rest}"));
            sentence(&message)
        }
        ObstacleCode::Finished
        | ObstacleCode::Claimed
        | ObstacleCode::Assigned
        | ObstacleCode::MissingCapability
        | ObstacleCode::TooLarge => sentence(message),
    })
}

fn cause_of(reason: HoldReason) -> &'static str {
    match reason {
        HoldReason::RetriesExhausted => "too many attempts have failed",
        HoldReason::GaveUp => "its worker gave up",
        HoldReason::ProtocolViolation => "its worker stopped without handing in what was asked for",
        HoldReason::ReleaseLoop => "workers kept giving it back",
        HoldReason::LandingFailed => "its work was sent back three times, for a conflict or a failing check",
        HoldReason::Rejected => "its work was dismissed, or a request that it waited on was rejected",
        HoldReason::QuarantinedDependency => "a task that it waited for is gone",
        HoldReason::Manual => "someone put it on hold",
    }
}

async fn want_of_a_worker(visit: &Visit<'_>, task: &TaskView) -> Result<Html> {
    let status = visit.call(GetRingStatus { name: task.ring.clone(), brief: Some(true) }).await?;
    let serves = |it: &&RunnerItem| {
        task.base_repo.as_ref().map_or(!it.presence.needs_repo, |repo| it.presence.repos.contains(repo))
    };
    let serving = Vec::from_iter(status.runners.iter().filter(serves));
    let able =
        Vec::from_iter(serving.iter().filter(|it| task.assignee.as_ref().is_none_or(|name| *name == it.identity)));
    // It is None if any of them has no pause.
    let pauses: Option<Vec<_>> = able.iter().map(|runner| status.pauses_of(runner).first().copied()).collect();
    Ok(html! {
        p {
            @if serving.is_empty() {
                @match &task.base_repo {
                    Some(repo) => { "It is ready, but no runner serves the repository " code { (repo) } ". " }
                    None => "It is ready, but no runner is taking tasks that have no repository. ",
                }
                "An agent that takes tasks by itself may still do so. "
            } @else if able.is_empty() {
                "It is ready, but no runner works as its assignee. "
            } @else if let Some(item) = pauses.iter().flatten().next() {
                "It is ready, but its runner has paused " (item.pause.subject) ": " (item.pause.detail) ". "
            } @else {
                "It is ready, and waits for a runner to be free. "
            }
            a href=(link(&[("ring", task.ring.as_str()), ("view", "fleet")])) { "See the runners" }
        }
    })
}

async fn wait(visit: &Visit<'_>, edge: &DependencyView, drawing: &Drawing) -> Html {
    let ids = [("task_id", edge.task_id.as_str()), ("dependency_id", edge.id.as_str())];
    let consequence = "This task starts as soon as nothing else is in its way.";
    let content = match (&edge.external, edge.external.as_ref().and_then(|external| external.approval_id())) {
        (_, Some(signal_id)) => match visit.call(GetSignal { signal_id }).await {
            Ok(signal) => html! {
                span.pill.blocked { "Question" }
                div.what { (requests::text(&signal)) @if let Some(decision) = &signal.approval { (requests::answer(decision)) } }
                @if requests::is_open(&signal) { (requests::controls(visit, &signal)) }
            },
            Err(_) => html! { span.pill.blocked { "Question" } div.what { "It waits for someone else's answer." } },
        },
        (Some(external), None) => html! {
            span.pill.todo { "Outside" }
            div.what { "It waits for " (external.system) " " (external.id) }
            (Form::new(visit, "tasks.dependencies.update", &[ids[0], ids[1], ("state", "resolved")]).confirmed("Mark resolved", consequence, "It is resolved"))
        },
        (None, None) => {
            let blocker = drawing.nodes.iter().find(|node| Some(&node.id) == edge.blocker_task_id.as_ref());
            html! {
                @if let Some(blocker) = blocker { (Standing::of_node(blocker).pill()) }
                div.what {
                    "It waits for "
                    @if let Some(id) = &edge.blocker_task_id { a href=(task_link(id)) { (blocker.map_or("another task", |it| &it.title)) } }
                    @if edge.must_succeed { ", which has to succeed" }
                }
                (Form::new(visit, "tasks.dependencies.remove", &ids).confirmed("Stop waiting", consequence, "Remove the dependency"))
            }
        }
    };
    html! { li id={ "wait-" (edge.id) } { (content) } }
}
