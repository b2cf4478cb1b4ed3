//! Reasons for a run's end that are not its task's fault, and the pauses that runners take because of them.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Label, Location, Name, Time, Title, display_as_wire_name, limits};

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

/// What a runner that is alive takes, and how busy it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunnerPresence {
    /// The agents that it runs, in one line.
    pub agents: Label,
    /// Each name that a task's `base_repo` may have for it to take the task.
    #[schemars(length(max = limits::OFFERED_REPOS))]
    pub repos: BTreeSet<Location>,
    /// It passes over tasks that have no `base_repo`.
    pub needs_repo: bool,
    /// How many tasks it can work on at once.
    pub jobs: u32,
    /// How many it is working on.
    pub working: u32,
}

/// What a runner last reported.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunnerReport {
    pub ring: Name,
    pub identity: Name,
    pub runner: Label,
    pub pauses: Vec<RunnerPause>,
    #[serde(default)]
    pub presence: Option<RunnerPresence>,
    /// Unless it reports again by then, it is taken to be gone.
    #[serde(default)]
    pub present_until: Time,
}
