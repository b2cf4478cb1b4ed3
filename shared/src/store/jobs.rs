//! The records of durable jobs.

use serde::{Deserialize, Serialize};

use crate::domain::{
    BlockerProgress, GithubNews, JobId, Name, PullName, Signal, SignalId, Task, TaskId, Time, is_default,
};

/// Work that is too big for one transaction, or that is for later. It is committed with its cause.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub id: JobId,
    pub ring: Name,
    pub started_at: Time,
    /// Set on a job that is for later. No caller waits for such a job, so its row goes once it is finished.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_before: Option<Time>,
    /// None once it is finished.
    pub remaining: Option<JobWork>,
    pub unblocked: Vec<TaskId>,
    /// The task that the job is linking up, as the job last left it.
    pub subject: Option<Task>,
    /// It has a [`PendingLinks`] row.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_links: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobWork {
    /// Tell the dependents that sort after `after` that their blocker has ended.
    Dependents { blocker: TaskId, after: Option<TaskId> },
    /// Tell the tasks that sort after `after` that their approval request has been decided.
    Waiters {
        #[serde(rename = "gate")]
        request: SignalId,
        after: Option<TaskId>,
    },
    /// Bring each task in step with GitHub: its edges, and its deliveries for these pull requests.
    Watchers { tasks: Vec<TaskId>, pulls: Vec<PullName> },
    /// Work through the chunks `next..count`, skipping the first `skip` entries of `next`.
    Chunks { next: u32, count: u32, skip: usize },
    /// Remove the chunks and texts of a plan that was staged and never accepted.
    Unaccepted,
    /// Remove all that is left of a task whose own row has been deleted.
    #[serde(rename = "remains")]
    DeletedTask(DeletedTask),
    /// Remove a long text that was replaced, unless something else uses it.
    DroppedText { task: TaskId, digest: String },
    /// Take the tasks that have finished off a pull request's watchers.
    FinishedWatchers { pull: PullName },
    /// Take in what GitHub sent while writes were paused.
    News(GithubNews),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeletedTask {
    pub task: TaskId,
    /// How far it had got, which decides whether a dependent is freed or held.
    pub progress: BlockerProgress,
    /// The blockers and dependents that may still name it.
    pub neighbours: Vec<TaskId>,
    /// The attempts up to this one may still have logs.
    pub attempts: u32,
}

/// It exists while a job has edges to make that their blockers don't list yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PendingLinks {
    pub ring: Name,
    pub job: JobId,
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
