//! What is waiting for a person, each with the control that moves it on.

use futures_util::future::join_all;
use maud::{Markup, html};
use serde_json::{Value, json};

use super::{
    Visit, actions,
    widgets::{each, task_link, text, time},
};

const SHOWN_OF_EACH: usize = 5;

fn row(colour: &str, kind: &str, title: Markup, detail: &str, since: &Value, action: Markup) -> Markup {
    html! { li { span.pill.(colour) { (kind) } div.what { (title) p.quiet { (detail) " · " (time(since)) } } (action) } }
}

pub async fn section(visit: &Visit<'_>, status: &Value) -> Markup {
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
        rows.push(row(
            "review",
            "Review",
            title(item),
            text(&item["detail"]),
            &item["since"],
            actions::review(visit, &item["subject_id"], &item["commit"]),
        ));
    }
    for item in shown("holds") {
        let retry = actions::button(visit, "tasks.retry", &[("task_id", text(&item["task_id"]))], "Retry");
        rows.push(row("held", "Held", title(item), text(&item["detail"]), &item["since"], retry));
    }
    rows.extend(
        shown("unstaffed")
            .map(|item| row("todo", "No taker", title(item), text(&item["detail"]), &item["since"], html! {})),
    );

    let counts =
        ["questions", "holds", "unstaffed"].map(|list| each(&status[list]).len()).into_iter().chain([reviews.len()]);
    let hidden: usize = counts.map(|count| count.saturating_sub(SHOWN_OF_EACH)).sum();
    html! {
        section #needs-you .panel data-live aria-labelledby="needs-you-title" {
            h2 #needs-you-title { "Needs you" @if !rows.is_empty() { span.count { (rows.len() + hidden) } } }
            @if rows.is_empty() { p.quiet.empty { "Nothing is waiting for you." } } @else { ul.rows { @for row in rows { (row) } } }
            @if hidden > 0 { p.quiet { (hidden) " more come up as you clear these." } }
        }
    }
}
