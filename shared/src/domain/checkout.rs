//! The sandbox that a run works in. Chorus records it; making and removing it is the worker's job.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Label, Location, Name, TaskId, Time, display_as_wire_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckoutKind {
    GitWorktree,
    GitClone,
    Container,
    Devcontainer,
    Vm,
    Ssh,
    ScratchDir,
    Local,
    External,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckoutState {
    Provisioning,
    Ready,
    InUse,
    Released,
    Orphaned,
    Failed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CleanupOwner {
    #[default]
    RunAttempt,
    Task,
    RingJanitor,
    External,
}
display_as_wire_name!(CheckoutKind, CheckoutState);

impl CheckoutState {
    pub fn next(self) -> &'static [CheckoutState] {
        use CheckoutState::*;
        match self {
            Provisioning => &[Ready, Failed, Orphaned, Released],
            Ready => &[InUse, Failed, Orphaned, Released],
            InUse => &[Ready, Failed, Orphaned, Released],
            Orphaned => &[Released],
            Released | Failed => &[],
        }
    }

    pub fn is_live(self) -> bool {
        matches!(self, Self::Provisioning | Self::Ready | Self::InUse)
    }
}

#[serde_with::apply(Option => #[serde(default, skip_serializing_if = "Option::is_none")])]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checkout {
    pub task: TaskId,
    pub ring: Name,
    pub number: u32,
    /// The attempt that made it or last reused it.
    pub attempt: u32,
    /// The attempt that made it, once another has reused it.
    pub first_attempt: Option<u32>,
    pub kind: CheckoutKind,
    pub state: CheckoutState,
    pub cleanup_owner: CleanupOwner,
    pub path: Option<Location>,
    pub host: Option<Label>,
    pub branch: Option<Label>,
    pub base_commit: Option<Label>,
    pub created_at: Time,
    pub updated_at: Time,
}
