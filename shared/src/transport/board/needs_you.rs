//! What is waiting for a person, each with the control that moves it on.

use std::ops::Add;

use futures_util::future::join_all;
use maud::{Html, html};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Visit, actions,
    widgets::{each, task_link, text, time},
};
use crate::store::Count;

const SHOWN_OF_EACH: usize = 5;

fn row(colour: &str, kind: &str, title: Html, detail: &str, since: &Value, action: Html) -> Html {
    html! { li { span.pill.(colour) { (kind) } div.what { (title) p.quiet { (detail) " · " (time(since)) } } (action) } }
}

pub async fn section(visit: &Visit<'_>, status: &Value) -> Html {
    let shown = |list: &'static str| each(&status[list]).take(SHOWN_OF_EACH);
    let title = |item: &Value| html! { @if item["task_id"].is_null() { "Approval request" } @else { a href=(task_link(&item["task_id"])) { (text(&item["title"])) } } };
    let mut rows = Vec::new();

    // The status has only the start of a question. Whoever can answer it can read it all.
    let gates =
        join_all(shown("questions").map(|item| visit.call("signals.get", json!({"signal_id": item["subject_id"]}))))
            .await;
    for (item, gate) in shown("questions").zip(gates) {
        let (detail, action) = match gate {
            Ok(gate) => (
                format!("{} asks: {}", text(&gate["from_identity"]), text(&gate["content"])),
                actions::answer(visit, &gate["id"]),
            ),
            Err(_) => (format!("{} (for someone else to answer)", text(&item["detail"])), html! {}),
        };
        rows.push(row("blocked", "Question", title(item), &detail, &item["since"], action));
    }
    let reviews: Vec<_> = each(&status["submitted"]).filter(|item| item["subject_id"].is_string()).collect();
    for item in reviews.iter().take(SHOWN_OF_EACH) {
        let action = if item["changed_under_review"] == true {
            html! { a.button href=(task_link(&item["task_id"])) { "Read it" } }
        } else {
            actions::review(visit, &item["subject_id"], &item["revision"], false)
        };
        rows.push(row("review", "Review", title(item), text(&item["detail"]), &item["since"], action));
    }
    for item in shown("holds") {
        let retry = actions::button(visit, "tasks.retry", &[("task_id", text(&item["task_id"]))], "Retry");
        rows.push(row("held", "Held", title(item), text(&item["detail"]), &item["since"], retry));
    }
    for item in shown("disputed") {
        let reopen = actions::button(visit, "tasks.reopen", &[("task_id", text(&item["task_id"]))], "Reopen");
        rows.push(row("held", "Disputed", title(item), text(&item["detail"]), &item["since"], reopen));
    }
    rows.extend(
        shown("unstaffed")
            .map(|item| row("todo", "No taker", title(item), text(&item["detail"]), &item["since"], html! {})),
    );

    let count = |list: &str| Count::deserialize(&status["counts"][list]).unwrap_or_default();
    // Submitted work that is not listed may be waiting for checks, and not for a review.
    let reviews = Count { value: reviews.len(), at_least: count("submitted").value > each(&status["submitted"]).len() };
    let total = ["questions", "holds", "disputed", "unstaffed"].map(count).into_iter().fold(reviews, Count::add);
    let hidden = Count { value: total.value.saturating_sub(rows.len()), ..total };
    html! {
        section #needs-you .panel data-live aria-labelledby="needs-you-title" {
            h2 #needs-you-title { "Needs you" @if !rows.is_empty() { span.count { (total) } } }
            @if rows.is_empty() { p.quiet.empty { @if total.at_least { "Nothing in the first of a long list is waiting for you." } @else { "Nothing is waiting for you." } } } @else { ul.rows { @for row in rows { (row) } } }
            @if hidden.value > 0 { p.quiet { (hidden) " more come up as you clear these." } }
        }
    }
}
