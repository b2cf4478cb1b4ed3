//! A task as a card.

use futures_util::future::join_all;
use maud::{Html, html};

use super::{
    transcript,
    visit::Visit,
    widgets::{Standing, task_link, time, words},
};
use crate::{
    domain::{Capability, TaskState},
    views::TaskView,
};

const TAGS_PER_CARD: usize = 3;
const ID_CHARS: usize = 6;

/// `name` tells this list from the page's others.
pub async fn list(visit: &Visit<'_>, name: &str, tasks: &[TaskView], shows_state: bool) -> Html {
    let doings = join_all(tasks.iter().map(|task| transcript::doing_now(visit, task))).await;
    html! {
        div.cards id={ "cards-" (name) } data-rows {
            @for (task, doing) in tasks.iter().zip(doings) { (card(name, task, doing, shows_state)) }
        }
    }
}

fn card(list: &str, task: &TaskView, doing: Option<String>, shows_state: bool) -> Html {
    let (id, standing) = (task.id.as_str(), Standing::of(task));
    // A path or a URL is known by its end.
    let repo = task.base_repo.iter().filter_map(|repo| repo.0.trim_end_matches('/').rsplit('/').next());
    let tags = task.capabilities.iter().map(Capability::as_str).chain(repo);
    let ended_by = task.last_worker.as_ref().filter(|_| task.state.is_terminal());
    html! {
        a.card id={ (list) "-" (id) } href=(task_link(&task.id)) {
            span.meta {
                code { (id[id.ceil_char_boundary(id.len().saturating_sub(ID_CHARS))..]) }
                @if task.priority != 0 { span { "priority " (task.priority) } }
                @if task.attempt_count > 1 { span { "attempt " (task.attempt_count) } }
                @if let Some(cost) = task.usage.as_ref().and_then(|usage| usage.cost_usd) { span.end { (cost) } }
            }
            span.title { (task.title) }
            @if let Some(doing) = doing { span.doing { (doing) } }
            span.meta {
                @if let Some(agent) = task.claimed_by.as_ref().or(ended_by).or(task.assignee.as_ref()) { span.agent { (agent) } }
                @if shows_state && !matches!(standing, Standing::Held | Standing::Submitted) { (standing.pill()) }
                (status(task, standing))
                @for tag in tags.take(TAGS_PER_CARD) { span.tag { (tag) } }
            }
        }
    }
}

fn status(task: &TaskView, standing: Standing) -> Html {
    match standing {
        Standing::Held => html! { @if let Some(hold) = task.hold { span.pill.held { (words(hold.reason)) } } },
        Standing::Submitted => standing.pill(),
        Standing::Running => html! { @if let Some(end) = task.claim_expires { span.lease { "lease " (time(end)) } } },
        Standing::Plain(TaskState::Blocked) => html! { span { "waits on " (task.unsatisfied_count) } },
        Standing::Plain(TaskState::Done) => html! { @if let Some(at) = task.completed_at { (time(at)) } },
        Standing::Plain(_) => {
            html! { @if let Some(at) = task.retry_at.or(task.not_before) { span { "due " (time(at)) } } }
        }
    }
}
