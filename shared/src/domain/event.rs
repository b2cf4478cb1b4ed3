//! The audit history, which is also the webhook outbox.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{EventId, Name, RunId, TaskId, Time, display_as_wire_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum EventKind {
    #[serde(rename = "task.created")]
    TaskCreated,
    #[serde(rename = "task.updated")]
    TaskUpdated,
    #[serde(rename = "task.claimed")]
    TaskClaimed,
    #[serde(rename = "task.blocked")]
    TaskBlocked,
    #[serde(rename = "task.unblocked")]
    TaskUnblocked,
    #[serde(rename = "task.completed")]
    TaskCompleted,
    #[serde(rename = "task.cancelled")]
    TaskCancelled,
    #[serde(rename = "task.retried")]
    TaskRetried,
    #[serde(rename = "task.reopened")]
    TaskReopened,
    #[serde(rename = "task.archived")]
    TaskArchived,
    #[serde(rename = "task.commented")]
    TaskCommented,
    #[serde(rename = "task.disputed")]
    TaskDisputed,
    #[serde(rename = "run.heartbeat")]
    RunHeartbeat,
    #[serde(rename = "run.progressed")]
    RunProgressed,
    #[serde(rename = "run.submitted")]
    RunSubmitted,
    #[serde(rename = "run.terminated")]
    RunTerminated,
    #[serde(rename = "delivery.created")]
    DeliveryCreated,
    #[serde(rename = "delivery.updated")]
    DeliveryUpdated,
    #[serde(rename = "delivery.reviewed")]
    DeliveryReviewed,
    #[serde(rename = "checkout.created")]
    CheckoutCreated,
    #[serde(rename = "checkout.updated")]
    CheckoutUpdated,
    #[serde(rename = "dependency.added")]
    DependencyAdded,
    #[serde(rename = "dependency.updated")]
    DependencyUpdated,
    #[serde(rename = "dependency.removed")]
    DependencyRemoved,
    #[serde(rename = "signal.emitted")]
    SignalEmitted,
}
display_as_wire_name!(EventKind);

#[serde_with::apply(Option => #[serde(default, skip_serializing_if = "Option::is_none")])]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// The task's version once this had happened.
    pub version: u64,
    pub kind: EventKind,
    pub actor: Name,
    pub attempt: Option<u32>,
    /// The id of the delivery, checkout, dependency or comment concerned.
    pub subject: Option<String>,
    pub from: Option<String>,
    pub to: Option<String>,
    pub reason: Option<String>,
}

/// The events of one task in one commit. They share a row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventBatch {
    pub task: TaskId,
    pub ring: Name,
    pub at: Time,
    /// Orders the batch among its ring's.
    pub position: String,
    pub events: Vec<Event>,
    /// The name of the receipt that was committed with it, which may hold a copy of the task's text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub receipt: Option<String>,
}

/// One change to a task, as lists and webhooks show it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Event")]
pub struct EventView {
    pub id: EventId,
    pub kind: EventKind,
    pub ring: Name,
    pub task_id: TaskId,
    pub run_id: Option<RunId>,
    /// The delivery, checkout, dependency or comment concerned.
    pub subject_id: Option<String>,
    /// The states are those of the thing that `kind` names.
    pub from_state: Option<String>,
    pub to_state: Option<String>,
    pub reason: Option<String>,
    pub actor: Name,
    /// The task's version once this had happened. It orders a task's events.
    pub version: u64,
    pub at: Time,
}

impl EventBatch {
    /// Whether it completes its task or fails a run.
    pub fn is_an_ending(&self) -> bool {
        self.events.iter().any(|event| event.kind == EventKind::TaskCompleted || event.is_failure())
    }

    pub fn views(self) -> Vec<EventView> {
        let Self { task, ring, at, events, .. } = self;
        let view = |event: Event| EventView {
            id: EventId::of(&task, event.version),
            kind: event.kind,
            ring: ring.clone(),
            task_id: task.clone(),
            run_id: event.attempt.map(|attempt| RunId::of(&task, attempt)),
            subject_id: event.subject,
            from_state: event.from,
            to_state: event.to,
            reason: event.reason,
            actor: event.actor,
            version: event.version,
            at,
        };
        events.into_iter().map(view).collect()
    }
}
