//! A signal as commands, streams and webhooks show it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{
    Address, Decision, Label, Location, Metadata, Name, Routing, RunId, Signal, SignalId, SignalType, TaskId,
    TaskStatus, Time, Urgency,
};

/// What can change about a signal.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SignalState {
    pub delivery_state: Routing,
    pub acked_by: Option<Name>,
    /// This and the three after it are for imported task signals.
    pub task_status: Option<TaskStatus>,
    pub claimed_by: Option<Name>,
    pub lease_expires_at: Option<Time>,
    pub delivery_count: u32,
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
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Signal")]
pub struct SignalView {
    pub id: SignalId,
    pub signal_type: SignalType,
    pub content: String,
    pub urgency: Urgency,
    pub from_identity: Name,
    pub from_role: Name,
    /// The run whose key sent it.
    pub from_run_id: Option<RunId>,
    pub to_identity: Option<Name>,
    pub to_role: Option<Name>,
    pub to_ring: Option<Name>,
    pub parent_id: Option<SignalId>,
    /// The task that a question, a handoff or a hold's alert is about.
    pub task_id: Option<TaskId>,
    pub tags: BTreeSet<Label>,
    pub resources: Vec<Location>,
    #[schemars(with = "Option<Metadata>")]
    #[serde(deserialize_with = "raw_json")]
    pub metadata: Option<Box<RawValue>>,
    #[schemars(with = "Option<Metadata>")]
    #[serde(deserialize_with = "raw_json")]
    pub payload: Option<Box<RawValue>>,
    #[serde(flatten)]
    pub state: SignalState,
    /// How an `approval_request` was decided.
    pub approval: Option<Decision>,
    pub created_at: Time,
}

/// Serde can't read a `RawValue` inside a flattened struct, so this goes through a `Value`.
fn raw_json<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Box<RawValue>>, D::Error> {
    let value = Option::<serde_json::Value>::deserialize(deserializer)?;
    value.as_ref().map(serde_json::value::to_raw_value).transpose().map_err(serde::de::Error::custom)
}

impl SignalView {
    pub fn address(&self) -> Address {
        Address { to_identity: self.to_identity.clone(), to_role: self.to_role.clone(), to_ring: self.to_ring.clone() }
    }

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
