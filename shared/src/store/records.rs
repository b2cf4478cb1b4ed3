//! The records that keep the machinery running, as opposed to those of the model.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Key;
use crate::domain::{
    Code, Identity, JobId, KeyId, Name, Period, Result, RunId, TaskId, Time, display_as_wire_name, is_default,
};

/// Raise this, and add a migration, whenever a released program would misread what this one stores.
pub const FORMAT_VERSION: u32 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Instance {
    pub format_version: u32,
    /// Admins with a live key. Changing it here stops two revocations from each leaving the other as the last.
    #[serde(default)]
    pub working_admins: u32,
    pub pause: Option<Pause>,
    /// When writes were last paused for an export. Leases make up for that time.
    pub last_pause: Option<Period>,
}

impl Default for Instance {
    fn default() -> Self {
        Self { format_version: FORMAT_VERSION, working_admins: 0, pause: None, last_pause: None }
    }
}

impl Instance {
    pub fn require_known_format(&self) -> Result<()> {
        if self.format_version <= FORMAT_VERSION {
            return Ok(());
        }
        let message = format!(
            "the store has format {}, and this program knows up to {FORMAT_VERSION}; upgrade Chorus",
            self.format_version
        );
        Err(Code::StoreUnusable.because(message))
    }
}

/// How far the store's rows have been brought up to date. A store of format 1 has no such row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Upgrade {
    /// Every row has at least this format.
    pub format_version: u32,
    /// The rows of a scan up to this one have the present format.
    pub after: Option<Key>,
}

impl Upgrade {
    pub const FINISHED: Self = Self { format_version: FORMAT_VERSION, after: None };
}

/// It leads from a task to rows elsewhere that hold some of its text or name it, so that a deletion finds them. They
/// are of one kind.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trace {
    pub task: TaskId,
    pub copies: Vec<Key>,
}

/// What a run's keys have added to its ring.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Additions {
    pub run: RunId,
    pub counts: BTreeMap<Addition, usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Addition {
    Tasks,
    Comments,
    Signals,
}
display_as_wire_name!(Addition);

/// An export or an import, which has the store to itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pause {
    pub session: String,
    pub is_import: bool,
    pub in_force_at: Time,
    /// None once an import has changed anything: then only finishing it ends the pause.
    pub until: Option<Time>,
    /// The importer's identity and keys.
    pub kept_rows: Vec<Key>,
    /// The same identity as the export has it.
    pub importer: Option<Identity>,
}

/// A key that acts only for one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunKey {
    pub id: KeyId,
    pub run: RunId,
    pub made_with: Option<KeyId>,
    /// The tasks that it adds are [proposals](crate::domain::rules::ProposalSource).
    #[serde(default, skip_serializing_if = "is_default")]
    pub only_proposes: bool,
}

/// A login to the board, or the one-time link that leads to one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Session {
    /// Of its secret.
    pub digest: String,
    pub key: KeyId,
    pub is_link: bool,
    pub until: Time,
}

/// The last legacy import.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LegacyImports {
    pub job: JobId,
}

/// What a `transition_id` has already done.
#[serde_with::apply(Option => #[serde(default, skip_serializing_if = "Option::is_none")])]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    /// A digest of the command and its input.
    pub request: String,
    pub until: Time,
    /// The ring that a replay must still be able to enter.
    pub ring: Option<Name>,
    pub job: Option<JobId>,
    /// None once an admin has deleted what it was about.
    pub outcome: Option<Box<RawValue>>,
}

/// Every edge added to an existing task goes through this row, so two racing ones can't close a cycle.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GraphRevision {
    pub ring: Name,
    pub revision: u32,
    /// The task whose edges this revision changed.
    pub task: TaskId,
}

/// The tasks that a plan of this name has made so far.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlanKeys {
    pub ring: Name,
    pub name: String,
    /// Each key's task, and a digest of its title.
    pub tasks: BTreeMap<String, (TaskId, String)>,
    pub job: Option<JobId>,
}

/// How far a feed of events is known to have been relayed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SweepCursor {
    pub feed: String,
    pub position: String,
}
