//! Landing is the merging of a submitted patch into its base branch. A client, the lander, does it and reports here.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DeliveryId, Label, Location, Name, Text, Time, Title, display_as_wire_name, limits};

/// A base branch whose name starts with this is origin's, and not a clone's own.
pub const ON_ORIGIN: &str = "origin/";

/// Why work can't go on its base branch as that now is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SendBackCause {
    Conflict,
    CheckFailed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SendBack {
    pub by: Name,
    pub cause: SendBackCause,
    /// The commit of the base branch that it was tried on.
    pub onto: Label,
    pub detail: Option<Text>,
}

/// Where a patch stands on its way to its base branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LandingStage {
    InReview,
    NoLander,
    Queued,
    Testing,
    Obstructed,
}
display_as_wire_name!(SendBackCause, LandingStage);

impl LandingStage {
    pub fn moves_by_itself(self) -> bool {
        matches!(self, Self::Queued | Self::Testing)
    }
}

/// What a lander is doing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LanderActivity {
    /// Each name that a task's `base_repo` may have for its repository. Leave it out to say that it has stopped;
    /// its `obstructions` then stand for a day.
    #[serde(default)]
    #[schemars(length(max = limits::OFFERED_REPOS))]
    pub repos: BTreeSet<Location>,
    /// It also lands work that no one has approved.
    #[serde(default)]
    pub without_review: bool,
    /// The deliveries that it is testing now.
    #[serde(default)]
    #[schemars(length(max = limits::LANDING_BATCH))]
    pub testing: Vec<DeliveryId>,
    /// The deliveries that it would land and can't.
    #[serde(default)]
    #[schemars(length(max = limits::LANDING_BATCH))]
    pub obstructions: Vec<Obstruction>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Obstruction {
    pub delivery_id: DeliveryId,
    /// What is in the way, in one line.
    pub reason: Title,
    /// Its own approval would clear the way.
    #[serde(default)]
    pub needs_review: bool,
}

/// What a lander last reported.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LanderReport {
    pub ring: Name,
    pub identity: Name,
    pub lander: Label,
    pub activity: LanderActivity,
    /// Unless it reports again by then, it is taken to be gone.
    pub until: Time,
}
