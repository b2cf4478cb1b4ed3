//! Small pieces that several pages show. Maud escapes every value, so users' text stays text.

use maud::{Html, html};
use serde_json::Value;

use super::link;

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn each(list: &Value) -> std::slice::Iter<'_, Value> {
    list.as_array().map_or(&[][..], Vec::as_slice).iter()
}

/// A word of a vocabulary, for people.
pub fn words(value: &Value) -> String {
    text(value).replace('_', " ")
}

pub fn task_link(id: &Value) -> String {
    link(&[("task", text(id))])
}

/// The class that gives a task its colour.
pub fn standing(task: &Value) -> &str {
    match text(&task["state"]) {
        _ if task["hold"].is_object() => "held",
        _ if task["run_id"].is_string() && task["claim_expires"].is_null() => "review",
        _ if task["execution_state"] == "in_flight" => "running",
        state => state,
    }
}

pub fn pill(state: &Value) -> Html {
    let colour = match text(state) {
        "completed" | "approved" | "merged" | "passed" | "checks_passed" => "done",
        "claimed" | "running" | "awaiting_report" | "pending" | "checks_pending" => "running",
        "crashed" | "timed_out" | "reclaimed" | "gave_up" | "protocol_violation" | "spawn_failed" | "failed"
        | "checks_failed" | "rejected" | "alert" => "held",
        "changes_requested" | "stalled" | "heartbeat_stale" | "orphaned" | "approval_request" | "query" => "blocked",
        _ => "todo",
    };
    html! { span.pill.(colour) { (words(state)) } }
}

/// The script turns it into "3m ago", or into a countdown.
pub fn time(at: &Value) -> Html {
    html! { time datetime=(text(at)) title=(text(at)) { (text(at).get(11..16).unwrap_or_default()) " UTC" } }
}

/// A link only if it is to the web.
pub fn location(value: &Value) -> Html {
    let is_web = url::Url::parse(text(value)).is_ok_and(|url| ["http", "https"].contains(&url.scheme()))
        && text(value).contains("://");
    html! { @if is_web { a href=(text(value)) rel="noopener noreferrer" { (text(value)) } } @else { code { (text(value)) } } }
}

pub fn prose(value: &Value) -> Html {
    html! { @if !text(value).is_empty() { p.prose { (text(value)) } } }
}
