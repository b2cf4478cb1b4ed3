//! Small pieces that several pages show. Maud escapes every value, so users' text stays text.

use std::fmt::Display;

use maud::{Html, html};

use super::visit::link;
use crate::{
    domain::{ExecutionState, Hold, Location, TaskId, TaskState, Time},
    views::TaskView,
};

/// A state or a kind, with spaces in place of its underscores.
pub fn words(name: impl Display) -> String {
    name.to_string().replace('_', " ")
}

pub fn task_link(id: &TaskId) -> String {
    link(&[("task", id.as_str())])
}

/// How a task is shown. Its text is also the CSS class that gives the task its colour.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Held,
    InReview,
    Running,
    Plain(TaskState),
}

impl Standing {
    pub fn new(state: TaskState, execution_state: ExecutionState, hold: Option<Hold>) -> Self {
        match (hold, execution_state) {
            (Some(_), _) => Self::Held,
            (None, ExecutionState::InFlight) => Self::Running,
            (None, ExecutionState::Idle | ExecutionState::Degraded) => Self::Plain(state),
        }
    }

    pub fn of(task: &TaskView) -> Self {
        match Self::new(task.state, task.execution_state, task.hold) {
            Self::Running if task.claim_expires.is_none() => Self::InReview,
            standing => standing,
        }
    }
}

impl Display for Standing {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Held => formatter.write_str("held"),
            Self::InReview => formatter.write_str("review"),
            Self::Running => formatter.write_str("running"),
            Self::Plain(state) => state.fmt(formatter),
        }
    }
}

/// A coloured badge for the state of a run, a delivery, a check or a checkout, or for a signal's type.
pub fn pill(state: impl Display) -> Html {
    let colour = match state.to_string().as_str() {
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
pub fn time(at: Time) -> Html {
    let full = at.to_string();
    let hour_and_minute = full.get(11..16).unwrap_or_default();
    html! { time datetime=(full) title=(full) { (hour_and_minute) " UTC" } }
}

/// A link only if it is to the web.
pub fn location(Location(place): &Location) -> Html {
    let has_web_scheme = url::Url::parse(place).is_ok_and(|url| ["http", "https"].contains(&url.scheme()));
    html! {
        @if has_web_scheme && place.contains("://") {
            a href=(place) rel="noopener noreferrer" { (place) }
        } @else {
            code { (place) }
        }
    }
}

pub fn prose(text: Option<&str>) -> Html {
    html! { @if let Some(text) = text.filter(|text| !text.is_empty()) { p.prose { (text) } } }
}

/// A message from the server, in which backticks mark code.
pub fn with_code(message: &str) -> Html {
    html! {
        @for (position, part) in message.split('`').enumerate() {
            @if position % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}
