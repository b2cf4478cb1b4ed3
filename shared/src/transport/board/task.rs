//! One task: why it isn't running, its attempts, and its history.

use futures_util::future::try_join5;
use maud::{Html, html};

use super::{
    actions, attempts, graph,
    visit::{Page, Visit},
    widgets::{Standing, prose, time, with_code, words},
};
use crate::{
    commands::{
        graph::get::GetGraph,
        tasks::{
            explain::{ExplainTask, Explanation},
            list_comments::ListComments,
            list_events::ListEvents,
        },
    },
    domain::{EventKind, EventView, Result, TaskState},
    paging::Paging,
    views::{DependencyView, TaskView},
};

const SHOWN_COMMENTS: usize = 50;
const SHOWN_EVENTS: usize = 100;

pub async fn page(visit: &Visit<'_>, task: &TaskView) -> Result<Page> {
    let id = || task.id.clone();
    let paging = Paging::last(SHOWN_EVENTS);
    let (explanation, attempts, comments, events, edges) = try_join5(
        visit.call(ExplainTask { task_id: id() }),
        attempts::section(visit, task),
        visit.call(ListComments { task_id: id(), paging: Paging::last(SHOWN_COMMENTS) }),
        visit.call(ListEvents { task_id: Some(id()), ring: None, heartbeats: Some(false), paging }),
        visit.call(GetGraph { task_id: id(), whole: Some(true) }),
    )
    .await?;
    let drawing = edges.drawing.as_ref().filter(|drawing| !drawing.edges.is_empty());

    let content = html! {
        div.task {
            article {
                div #summary data-live {
                    h1 { (task.title) }
                    (prose(task.body()))
                    details.edit { summary.button { "Edit" } (actions::edit_task(visit, task)) }
                }
                div #reasons data-live { (reasons(visit, task, &explanation, &edges.dependencies)) }
                (attempts)
                section #neighbours data-live {
                    @if let Some(drawing) = drawing { h2 { "Dependencies" } (graph::picture(drawing)) }
                }
                section #comments data-live {
                    h2 { "Comments" span.count { (task.comment_count) } }
                    @for comment in comments.comments.iter().rev() {
                        div.panel {
                            p.quiet { strong { (comment.author) } " · " (time(comment.created_at)) }
                            (prose(Some(&comment.text)))
                        }
                    }
                }
                div #comment-form data-live { (actions::comment(visit, task)) }
            }
            aside #facts data-live { (facts(task)) (buttons(visit, task)) (history(&events.events)) }
        }
    };
    Ok(Page { title: task.title.to_string(), content })
}

fn has_ended(task: &TaskView) -> bool {
    matches!(task.state, TaskState::Done | TaskState::Cancelled | TaskState::Archived)
}

fn reasons(visit: &Visit<'_>, task: &TaskView, explanation: &Explanation, edges: &[DependencyView]) -> Html {
    let externals = edges.iter().flat_map(|edge| &edge.external);
    let questions = externals.filter(|external| external.state.is_none()).filter_map(|external| external.approval_id());
    html! {
        @if let Some(dispute) = &task.dispute {
            section.panel { h2 { "Disputed" } p { "It was done, but then " (with_code(&dispute.objection)) "." } }
        }
        @if !has_ended(task) && task.claim_expires.is_none() {
            section.panel {
                h2 { "Why it isn't running" }
                @if explanation.claimable { p { "Nothing stands in its way. It is waiting for a worker." } }
                @for reason in &explanation.reasons { p { (with_code(&reason.message)) } }
                @for question in questions { (actions::answer(visit, question.as_str())) }
            }
        }
    }
}

fn facts(task: &TaskView) -> Html {
    let named = [
        ("Agent", task.claimed_by.as_ref().map(ToString::to_string)),
        ("Assignee", task.assignee.as_ref().map(ToString::to_string)),
        ("Repository", task.base_repo.as_ref().map(ToString::to_string)),
        ("Branch", task.base_branch.as_ref().map(ToString::to_string)),
        ("Expects", task.expects.as_ref().map(ToString::to_string)),
        ("Done when", Some(task.done_when.to_string())),
        ("Created by", Some(task.created_by.to_string())),
    ];
    html! {
        dl {
            dt { "State" } dd { span.pill.(Standing::of(task)) { (Standing::of(task)) } }
            @if let Some(end) = task.claim_expires { dt { "Lease ends" } dd { (time(end)) } }
            dt { "Priority" } dd { (task.priority) }
            dt { "Failures" } dd { (task.failure_count) " of " (task.max_failures) }
            @for (label, value) in named { @if let Some(value) = value { dt { (label) } dd { (value) } } }
            @if !task.capabilities.is_empty() {
                dt { "Needs" } dd { @for need in &task.capabilities { span.tag { (need.as_str()) } " " } }
            }
            dt { "Id" } dd { code { (task.id) } }
        }
    }
}

fn buttons(visit: &Visit<'_>, task: &TaskView) -> Html {
    let this = ("task_id", task.id.as_str());
    html! {
        div.inline {
            @if task.hold.is_some() || task.retry_at.is_some() {
                (actions::button(visit, "tasks.retry", &[this], "Retry"))
            }
            @if matches!(task.state, TaskState::Triage | TaskState::Todo) {
                (actions::button(visit, "tasks.update", &[this, ("state", "ready")], "Make ready"))
            }
            @if has_ended(task) { (actions::button(visit, "tasks.reopen", &[this], "Reopen")) }
            @else { (actions::button(visit, "tasks.cancel", &[this], "Cancel task")) }
        }
    }
}

fn history(events: &[EventView]) -> Html {
    html! {
        h2 { "History" }
        ol.history {
            @for event in events {
                @let ending = event.to_state.as_ref().filter(|_| event.kind == EventKind::RunTerminated);
                li {
                    span {
                        (event.kind.to_string().replace('.', " "))
                        @if let Some(ending) = ending { ": " (words(ending)) }
                    }
                    span.quiet { (event.actor) " · " (time(event.at)) }
                }
            }
        }
    }
}
