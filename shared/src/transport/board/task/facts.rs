//! A task's state with its buttons, its fields, and its history.

use maud::{Html, html};

use crate::{
    commands::tasks::list_events::ListEvents,
    domain::{EventKind, Result, TaskState, UsageTotal},
    paging::Paging,
    transport::board::{
        forms::Form,
        visit::{Visit, link},
        widgets::{Standing, time, words},
    },
    views::TaskView,
};

const SHOWN_EVENTS: usize = 100;

pub fn controls(visit: &Visit<'_>, task: &TaskView) -> Html {
    let (id, this) = (task.id.as_str(), [("task_id", task.id.as_str())]);
    let moving_to = |state, label| Form::new(visit, "tasks.update", &[this[0], ("state", state)]).button(label);
    html! {
        div.inline #controls tabindex="-1" {
            (Standing::of(task).pill())
            @if task.hold.is_some() || task.retry_at.is_some() { (Form::new(visit, "tasks.retry", &this).button("Retry")) }
            @if matches!(task.state, TaskState::Triage | TaskState::Todo) { (moving_to("ready", "Make ready")) }
            @if task.state == TaskState::Ready && task.run_id.is_none() { (moving_to("todo", "Move to To do")) }
            @if task.state.is_terminal() {
                (Form::new(visit, "tasks.reopen", &this).button("Reopen"))
                @if task.state != TaskState::Archived { (Form::new(visit, "tasks.archive", &this).button("Archive")) }
            } @else {
                a.button.end #cancel href=(link(&[("task", id), ("view", "cancel")])) { "Cancel task…" }
            }
        }
    }
}

pub fn list(task: &TaskView) -> Html {
    let named = [
        ("Agent", task.claimed_by.as_ref().or(task.last_worker.as_ref()).map(ToString::to_string)),
        ("Spent", task.usage.as_ref().map(UsageTotal::in_words)),
        ("Assignee", task.assignee.as_ref().map(ToString::to_string)),
        ("Repository", task.base_repo.as_ref().map(ToString::to_string)),
        ("Branch", task.base_branch.as_ref().map(ToString::to_string)),
        ("Plan", task.plan.as_ref().map(ToString::to_string)),
        ("Expects", task.expects.as_ref().map(ToString::to_string)),
        ("Done when", Some(task.done_when.to_string())),
        ("Priority", Some(task.priority.to_string())),
        ("Failures", Some(format!("{} of {}", task.failure_count, task.max_failures))),
        ("Created by", Some(task.created_by.to_string())),
    ];
    html! {
        dl {
            @if let Some(end) = task.claim_expires { dt { "Lease ends" } dd { (time(end)) } }
            @for (label, value) in named { @if let Some(value) = value { dt { (label) } dd { (value) } } }
            @if !task.capabilities.is_empty() {
                dt { "Needs" } dd { @for need in &task.capabilities { span.tag { (need.as_str()) } " " } }
            }
            dt { "Id" } dd { code { (task.id) } }
        }
    }
}

pub async fn history(visit: &Visit<'_>, task: &TaskView) -> Result<Html> {
    let paging = Paging::last(SHOWN_EVENTS);
    let page =
        visit.call(ListEvents { task_id: Some(task.id.clone()), ring: None, heartbeats: Some(false), paging }).await?;
    Ok(html! {
        h2 { "History" }
        ol.history {
            @for event in &page.events {
                @let ending = event.to_state.as_ref().filter(|_| event.kind == EventKind::RunTerminated);
                @let reason = event.reason.as_ref().filter(|_| event.kind == EventKind::TaskCancelled);
                li id=(event.id) {
                    span {
                        (words(event.kind).replace('.', " "))
                        @if let Some(ending) = ending { ": " (words(ending)) }
                        @if let Some(reason) = reason { ": " (reason) }
                    }
                    span.quiet { (event.actor) " · " (time(event.at)) }
                }
            }
        }
        @if page.end.has_more { p.quiet { "These are the latest " (page.events.len()) "." } }
    })
}
