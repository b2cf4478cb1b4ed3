//! One attempt at a task, and the closed graph of its states.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Delivery, Excuse, Label, Name, TaskId, Text, Time, Usage, display_as_wire_name, is_default};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    Queued,
    Claimed,
    Running,
    AwaitingReport,
    HeartbeatStale,
    Stalled,
    Completed,
    TimedOut,
    Crashed,
    Interrupted,
    Superseded,
    Cancelled,
    Reclaimed,
    GaveUp,
    ProtocolViolation,
    SpawnFailed,
}
display_as_wire_name!(RunState);

impl RunState {
    /// Where `runs.progress` may go from here.
    pub fn next(self) -> &'static [RunState] {
        use RunState::*;
        match self {
            Queued => &[Claimed],
            Claimed => &[Running, HeartbeatStale, Stalled],
            Running => &[AwaitingReport, HeartbeatStale, Stalled],
            AwaitingReport => &[Running, HeartbeatStale, Stalled],
            HeartbeatStale => &[Running, AwaitingReport, Stalled],
            Stalled => &[Running],
            Completed | TimedOut | Crashed | Interrupted | Superseded | Cancelled | Reclaimed | GaveUp
            | ProtocolViolation | SpawnFailed => &[],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub text: Text,
    pub at: Time,
}

#[serde_with::apply(
    Option => #[serde(default, skip_serializing_if = "Option::is_none")],
    Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")],
    u32 => #[serde(default, skip_serializing_if = "is_default")],
    bool => #[serde(default, skip_serializing_if = "is_default")],
)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub attempt: u32,
    pub state: RunState,
    pub claimant: Name,
    /// The admin who claimed on the claimant's behalf.
    pub opened_by: Option<Name>,
    pub executor_kind: Option<Label>,
    pub started_at: Time,
    pub lease_seconds: u32,
    /// None while the run is submitted: it then waits on others, not on its worker.
    pub expires_at: Option<Time>,
    /// No lease reaches past this.
    pub deadline: Option<Time>,
    pub heartbeat_at: Option<Time>,
    pub submitted_at: Option<Time>,
    /// It was submitted, and its worker took that back.
    pub was_taken_back: bool,
    pub comments_seen: u32,
    pub notes: Vec<Note>,
    pub summary: Option<Text>,
    pub deliveries: Vec<Delivery>,
    /// The number of the primary delivery.
    pub primary: Option<u32>,
    pub ended_at: Option<Time>,
    /// Whose call ended it, unless that was its claimant.
    pub ended_by: Option<Name>,
    pub termination_reason: Option<Text>,
    pub excuse: Option<Excuse>,
    pub usage: Option<Usage>,
    /// The holder checks the work, so only the holder, and not the run's key, can complete or submit the run.
    pub is_supervised: bool,
    /// The run's key has asked for that, and is waiting for the holder.
    pub is_hand_in_waiting: bool,
}

impl Run {
    pub fn is_submitted(&self) -> bool {
        self.ended_at.is_none() && self.submitted_at.is_some()
    }

    pub fn was_held_by(&self, name: &Name) -> bool {
        self.claimant == *name || self.opened_by.as_ref() == Some(name)
    }

    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        let own = self.notes.iter().map(|note| &note.text).chain(&self.summary).chain(&self.termination_reason);
        own.chain(self.deliveries.iter().flat_map(Delivery::texts))
    }

    /// Whether others may have begun to review its work.
    pub fn has_been_submitted(&self) -> bool {
        self.was_taken_back || self.submitted_at.is_some()
    }

    pub fn delivery(&self, number: u32) -> Option<&Delivery> {
        self.deliveries.iter().find(|delivery| delivery.number == number)
    }

    pub fn primary_delivery(&self) -> Option<&Delivery> {
        self.delivery(self.primary?)
    }
}

/// A run that is over. It leaves its task's record, which therefore doesn't grow with history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EndedRun {
    pub task: TaskId,
    pub run: Run,
}
