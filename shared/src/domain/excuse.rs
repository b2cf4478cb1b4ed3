//! Reasons for a run's end that are not its task's fault, and the pauses that runners take because of them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Label, Name, Time, Title, display_as_wire_name};

/// What stopped a run, when that was not the task. An excused ending counts as no failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Excuse {
    ProviderLimit,
    ProviderOutage,
    Login,
    AgentUnavailable,
    Remote,
    BrokenBase,
    Machine,
    SleepOrOutage,
    RunnerStopped,
}
display_as_wire_name!(Excuse);

/// Something that a runner has stopped using for a while.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunnerPause {
    /// What is paused, such as `agent claude` or `repo shop`.
    pub subject: Label,
    pub excuse: Excuse,
    /// What went wrong, in one line.
    pub detail: Title,
    /// When the runner will try again.
    pub until: Time,
}

/// The pauses that a runner last reported.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PausedRunner {
    pub ring: Name,
    pub identity: Name,
    pub runner: Label,
    pub pauses: Vec<RunnerPause>,
}
