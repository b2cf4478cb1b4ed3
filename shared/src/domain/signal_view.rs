//! A signal as commands, streams and webhooks show it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{
    Decision, Label, Location, Metadata, Name, Routing, RunId, Signal, SignalId, SignalType, TaskId, TaskStatus, Time,
    Urgency,
};

/// What can change about a signal.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SignalState {
    delivery_state: Routing,
    acked_by: Option<Name>,
    /// This and the three after it are for imported task signals.
    task_status: Option<TaskStatus>,
    claimed_by: Option<Name>,
    lease_expires_at: Option<Time>,
    delivery_count: u32,
}

impl SignalState {
    pub fn of(signal: &Signal) -> Self {
        Self {
            delivery_state: signal.routing,
            acked_by: signal.acked_by.clone(),
            task_status: signal.task_status,
            claimed_by: signal.claimed_by.clone(),
            lease_expires_at: signal.lease_expires_at,
            delivery_count: signal.delivery_count,
        }
    }
}

/// Something that one agent or person has told others.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Signal")]
pub struct SignalView {
    id: SignalId,
    signal_type: SignalType,
    content: String,
    urgency: Urgency,
    from_identity: Name,
    from_role: Name,
    /// The run whose key sent it.
    from_run_id: Option<RunId>,
    to_identity: Option<Name>,
    to_role: Option<Name>,
    to_ring: Option<Name>,
    parent_id: Option<SignalId>,
    /// The task that a question, a handoff or a hold's alert is about.
    task_id: Option<TaskId>,
    tags: BTreeSet<Label>,
    resources: Vec<Location>,
    #[schemars(with = "Option<Metadata>")]
    metadata: Option<Box<RawValue>>,
    #[schemars(with = "Option<Metadata>")]
    payload: Option<Box<RawValue>>,
    #[serde(flatten)]
    state: SignalState,
    /// How an `approval_request` was decided.
    approval: Option<Decision>,
    created_at: Time,
}

impl SignalView {
    pub fn as_it_was(signal: Signal, state: SignalState) -> Self {
        Self {
            id: signal.id,
            signal_type: signal.signal_type,
            content: signal.content,
            urgency: signal.urgency,
            from_identity: signal.from_identity,
            from_role: signal.from_role,
            from_run_id: signal.from_run,
            to_identity: signal.to.to_identity,
            to_role: signal.to.to_role,
            to_ring: signal.to.to_ring,
            parent_id: signal.parent,
            task_id: signal.task,
            tags: signal.tags,
            resources: signal.resources,
            metadata: signal.metadata,
            payload: signal.payload,
            approval: signal.decision.filter(|_| state.delivery_state == Routing::Acked),
            state,
            created_at: signal.created_at,
        }
    }
}

impl From<Signal> for SignalView {
    fn from(signal: Signal) -> Self {
        let state = SignalState::of(&signal);
        Self::as_it_was(signal, state)
    }
}
