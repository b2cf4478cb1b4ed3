//! Small pieces that several pages show. Maud escapes every value, so users' text stays text.

use std::fmt::Display;

use maud::{Html, html};

use super::visit::link;
use crate::{
    domain::{DeliveryId, ExecutionState, Hold, Location, TaskId, TaskState, Time},
    views::{Node, TaskView},
};

/// A state or a kind, with spaces in place of its underscores.
pub fn words(name: impl Display) -> String {
    name.to_string().replace('_', " ")
}

pub fn task_link(id: &TaskId) -> String {
    link(&[("task", id.as_str())])
}

pub fn review_link(id: &DeliveryId) -> String {
    link(&[("review", id.as_str())])
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// How a task is shown.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Held,
    Submitted,
    Running,
    Plain(TaskState),
}

impl Standing {
    fn new(state: TaskState, execution_state: ExecutionState, hold: Option<Hold>, is_submitted: bool) -> Self {
        match (hold, execution_state) {
            (Some(_), _) => Self::Held,
            (None, ExecutionState::InFlight) if is_submitted => Self::Submitted,
            (None, ExecutionState::InFlight) => Self::Running,
            (None, ExecutionState::Idle | ExecutionState::Degraded) => Self::Plain(state),
        }
    }

    pub fn of(task: &TaskView) -> Self {
        Self::new(task.state, task.execution_state, task.hold, task.claim_expires.is_none())
    }

    pub fn of_node(node: &Node) -> Self {
        Self::new(node.state, node.execution_state, node.hold, node.submitted)
    }

    /// The CSS class that gives it its colour.
    pub fn class(self) -> String {
        if self == Self::Submitted { "review".into() } else { self.to_string() }
    }

    pub fn pill(self) -> Html {
        html! { span.pill.(self.class()) { (self) } }
    }
}

impl Display for Standing {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Held => formatter.write_str("held"),
            Self::Submitted => formatter.write_str("in review"),
            Self::Running => formatter.write_str("running"),
            Self::Plain(state) => state.fmt(formatter),
        }
    }
}

/// A coloured badge for the state of a run, a delivery, a check or a checkout, or for a signal's type.
pub fn pill(state: impl Display) -> Html {
    let colour = match state.to_string().as_str() {
        "completed" | "approved" | "merged" | "passed" | "checks_passed" => "done",
        "queued" | "testing" | "claimed" | "running" | "awaiting_report" | "pending" | "checks_pending" => "running",
        "crashed" | "timed_out" | "reclaimed" | "gave_up" | "protocol_violation" | "spawn_failed" | "failed"
        | "checks_failed" | "rejected" | "alert" => "held",
        "obstructed" | "no_lander" | "changes_requested" | "stalled" | "heartbeat_stale" | "orphaned"
        | "approval_request" | "query" => "blocked",
        _ => "todo",
    };
    html! { span.pill.(colour) { (words(state)) } }
}

/// The script turns it into "3m ago" or a countdown, with the local time as its tooltip.
pub fn time(at: Time) -> Html {
    let full = at.to_string();
    let hour_and_minute = full.get(11..16).unwrap_or_default();
    html! { time datetime=(full) title=(full) { (hour_and_minute) " UTC" } }
}

pub fn is_on_the_web(place: &str) -> bool {
    place.contains("://") && url::Url::parse(place).is_ok_and(|url| ["http", "https"].contains(&url.scheme()))
}

/// A link only if it is to the web.
pub fn location(Location(place): &Location) -> Html {
    html! {
        @if is_on_the_web(place) {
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

/// A message on its own. A name in backticks at its start keeps its case.
pub fn sentence(message: &str) -> Html {
    let (first, rest) = message.split_at(message.ceil_char_boundary(1));
    html! { p { (with_code(&(first.to_uppercase() + rest))) } }
}

/// A program's output, without its colour codes.
pub fn plain_output(text: &str) -> String {
    // A progress bar redraws its line with a carriage return.
    anstream::adapter::strip_str(text).to_string().replace("\r\n", "\n").replace('\r', "\n")
}
