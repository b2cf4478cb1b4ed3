//! The records that keep the machinery running, as opposed to those of the model.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Key;
use crate::domain::{
    Code, Identity, JobId, KeyId, Name, PullName, Result, RunId, Signal, SignalId, Task, TaskId, Time,
};

/// Raise this, and add a migration, whenever a released program would misread what this one stores.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Instance {
    pub format_version: u32,
    /// Admins with a live key. Changing it here stops two revocations from each leaving the other as the last.
    #[serde(default)]
    pub working_admins: u32,
    pub pause: Option<Pause>,
}

impl Default for Instance {
    fn default() -> Self {
        Self { format_version: FORMAT_VERSION, working_admins: 0, pause: None }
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
    pub outcome: Box<RawValue>,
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

/// Work that is too big for one transaction. It is committed with its cause.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub id: JobId,
    pub ring: Name,
    pub started_at: Time,
    /// None once it is finished.
    pub remaining: Option<Remaining>,
    pub unblocked: Vec<TaskId>,
    /// The task that the job is linking up, as the job last left it.
    pub subject: Option<Task>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remaining {
    /// Tell the dependents that sort after `after` that their blocker has ended.
    Dependents { blocker: TaskId, after: Option<TaskId> },
    /// Tell the tasks that sort after `after` that their gate has been decided.
    Waiters { gate: SignalId, after: Option<TaskId> },
    /// Bring each task in step with GitHub: its edges, and its deliveries for these pull requests.
    Watchers { tasks: Vec<TaskId>, pulls: Vec<PullName> },
    /// Work through the chunks `next..count`, skipping the first `skip` entries of `next`.
    Chunks { next: u32, count: u32, skip: usize },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chunk {
    pub job: JobId,
    pub number: u32,
    pub work: ChunkWork,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChunkWork {
    Insert(Vec<Task>),
    Link(Vec<Link>),
    Emit(Vec<Signal>),
    /// New tasks that have edges to pull requests.
    Watch(Vec<TaskId>),
}

/// An edge that its dependent holds and its blocker may not list yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Link {
    pub dependent: TaskId,
    pub blocker: TaskId,
}

/// How far a feed of events is known to have been relayed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SweepCursor {
    pub feed: String,
    pub position: String,
}
