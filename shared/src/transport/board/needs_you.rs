//! What is waiting for a person, each with the control that moves it on.

use futures_util::future::join_all;
use maud::{Html, html};

use super::{
    actions,
    visit::Visit,
    widgets::{task_link, time},
};
use crate::{
    commands::{
        rings::status::{Item, RingStatus},
        signals::get::GetSignal,
    },
    domain::{LandingStage, SignalId, TaskId},
    store::Count,
};

const SHOWN_OF_EACH: usize = 5;

pub async fn section(visit: &Visit<'_>, status: &RingStatus) -> Html {
    let reviews = Vec::from_iter(status.submitted.iter().filter(|item| item.subject_id.is_some()));
    let mut rows = join_all(shown(&status.questions).map(|item| question(visit, item))).await;
    rows.extend(reviews.iter().take(SHOWN_OF_EACH).map(|item| review(visit, item)));
    for item in shown(&status.holds) {
        rows.push(row("held", "Held", item, &item.detail, task_button(visit, item, "tasks.retry", "Retry")));
    }
    for item in shown(&status.disputed) {
        rows.push(row("held", "Disputed", item, &item.detail, task_button(visit, item, "tasks.reopen", "Reopen")));
    }
    let is_stuck = |item: &&Item| matches!(item.landing, Some(LandingStage::NoLander | LandingStage::Obstructed));
    let unlanded = Vec::from_iter(status.submitted.iter().filter(is_stuck));
    rows.extend(
        unlanded.iter().take(SHOWN_OF_EACH).map(|item| row("held", "Not landing", item, &item.detail, html! {})),
    );
    rows.extend(shown(&status.unstaffed).map(|item| row("todo", "No taker", item, &item.detail, html! {})));

    let counts = &status.counts;
    // Submitted work that is not listed may be waiting for checks, and not for a review.
    let reviews = Count { value: reviews.len(), at_least: counts.submitted.value > status.submitted.len() };
    let total =
        reviews + Count::exactly(unlanded.len()) + counts.questions + counts.holds + counts.disputed + counts.unstaffed;
    let hidden = Count { value: total.value.saturating_sub(rows.len()), ..total };
    html! {
        section #needs-you .panel data-live aria-labelledby="needs-you-title" {
            h2 #needs-you-title { "Needs you" @if !rows.is_empty() { span.count { (total) } } }
            @if !rows.is_empty() {
                ul.rows { @for row in rows { (row) } }
            } @else if total.at_least {
                p.quiet.empty { "Nothing in the first of a long list is waiting for you." }
            } @else {
                p.quiet.empty { "Nothing is waiting for you." }
            }
            @if hidden.value > 0 { p.quiet { (hidden) " more come up as you clear these." } }
        }
    }
}

fn shown(items: &[Item]) -> impl Iterator<Item = &Item> {
    items.iter().take(SHOWN_OF_EACH)
}

fn row(colour: &str, kind: &str, item: &Item, detail: &str, action: Html) -> Html {
    html! {
        li {
            span.pill.(colour) { (kind) }
            div.what {
                @if let Some(id) = &item.task_id { a href=(task_link(id)) { (item.title) } }
                @else { "Approval request" }
                p.quiet { (detail) " · " (time(item.since)) }
            }
            (action)
        }
    }
}

/// The status has only the start of a question. Whoever can answer it can read it all.
async fn question(visit: &Visit<'_>, item: &Item) -> Html {
    let signal_id = SignalId::from_text(item.subject_id.clone().unwrap_or_default());
    match visit.call(GetSignal { signal_id }).await {
        Ok(signal) => {
            let detail = format!("{} asks: {}", signal.from_identity, signal.content);
            row("blocked", "Question", item, &detail, actions::answer(visit, signal.id.as_str()))
        }
        Err(_) => row("blocked", "Question", item, &format!("{} (for someone else to answer)", item.detail), html! {}),
    }
}

fn review(visit: &Visit<'_>, item: &Item) -> Html {
    let action = match (&item.task_id, &item.subject_id, item.revision) {
        (Some(task), ..) if item.changed_under_review => html! { a.button href=(task_link(task)) { "Read it" } },
        (_, Some(delivery), Some(revision)) => actions::review(visit, delivery, revision, false),
        _ => html! {},
    };
    row("review", "Review", item, &item.detail, action)
}

fn task_button(visit: &Visit<'_>, item: &Item, command: &str, label: &str) -> Html {
    actions::button(visit, command, &[("task_id", item.task_id.as_ref().map_or("", TaskId::as_str))], label)
}
