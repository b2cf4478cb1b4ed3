use std::collections::BTreeSet;

use serde::{Deserializer, Serializer, de};
use serde_json::{Value, value::RawValue};

use crate::{
    contract::{Texts, prelude::*},
    features::tasks,
};

/// A unit of work.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Task")]
pub struct TaskView {
    pub id: TaskId,
    pub ring: Name,
    pub title: Title,
    pub state: TaskState,
    pub execution_state: ExecutionState,
    pub hold: Option<Hold>,
    /// What has come against its work since it was done.
    pub dispute: Option<Dispute>,
    pub priority: i32,
    /// Lists leave out a long one, as they do a long `metadata` or `spawn_hint`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Metadata>")]
    pub metadata: Option<Option<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spawn_hint: Option<Option<String>>,
    pub capabilities: BTreeSet<Capability>,
    pub assignee: Option<Name>,
    pub base_repo: Option<Location>,
    pub base_branch: Option<Label>,
    pub not_before: Option<Time>,
    /// `claim_next` passes the task over until then.
    pub retry_at: Option<Time>,
    pub max_failures: u32,
    pub max_runtime_seconds: Option<u32>,
    pub expects: Option<DeliveryKind>,
    pub done_when: DoneWhen,
    pub task_spec_revision: String,
    /// The plan that made it.
    pub plan: Option<Label>,
    /// The tasks that this one has an edge to, satisfied or not. Read-only.
    pub blocked_by: Vec<TaskId>,
    /// The tasks that have an edge to this one. Finished ones can be left out, to make room. Read-only.
    pub blocks: BTreeSet<TaskId>,
    pub unsatisfied_count: usize,
    /// The ring's graph revision when an edge of this task was last added, set or removed.
    pub graph_revision: u32,
    /// The live run.
    pub run_id: Option<RunId>,
    pub claimed_by: Option<Name>,
    /// Who held the last run that has ended.
    pub last_worker: Option<Name>,
    pub claim_lock: Option<ClaimLock>,
    pub claim_expires: Option<Time>,
    pub attempt_count: u32,
    pub failure_count: u32,
    pub release_count: u32,
    pub comment_count: u32,
    /// The sum of its runs' usage.
    pub usage: Option<UsageTotal>,
    /// Rises by one with each of the task's events.
    pub version: u64,
    pub created_by: Name,
    /// The run whose key created it.
    pub created_by_run_id: Option<RunId>,
    pub created_at: Time,
    pub updated_at: Time,
    pub completed_at: Option<Time>,
}

impl TaskView {
    /// None if the task has none, or a list left it out.
    pub fn body(&self) -> Option<&str> {
        self.body.as_ref()?.as_deref()
    }

    pub fn whole(task: &Task, texts: &mut Texts<'_>) -> Self {
        Self::new(task, |text| Some(texts.show(&task.id, text)))
    }

    pub fn listed(task: &Task) -> Self {
        Self::new(task, |text| match text {
            Text::Inline(text) => Some(text.clone()),
            Text::Stored { .. } => None,
        })
    }

    fn new(task: &Task, mut show: impl FnMut(&Text) -> Option<String>) -> Self {
        let mut unless_left_out = |text: &Option<Text>| text.as_ref().map_or(Some(None), |text| show(text).map(Some));
        let run = task.run.as_ref();
        Self {
            id: task.id.clone(),
            ring: task.ring.clone(),
            title: task.title.clone(),
            state: task.state(),
            execution_state: task.execution_state(),
            hold: task.hold,
            dispute: task.dispute.clone(),
            priority: task.priority,
            body: unless_left_out(&task.body),
            metadata: unless_left_out(&task.metadata)
                .map(|json| json.and_then(|json| serde_json::from_str(&json).ok())),
            spawn_hint: unless_left_out(&task.spawn_hint),
            capabilities: task.capabilities.clone(),
            assignee: task.assignee.clone(),
            base_repo: task.base_repo.clone(),
            base_branch: task.base_branch.clone(),
            not_before: task.not_before,
            retry_at: task.retry_at,
            max_failures: task.failure_limit(),
            max_runtime_seconds: task.max_runtime_seconds,
            expects: task.expects,
            done_when: task.done_when,
            task_spec_revision: task.task_spec_revision.as_ref().map_or("manual/v1", |revision| &revision.0).to_owned(),
            plan: task.plan.clone(),
            blocked_by: task.blockers().cloned().collect(),
            blocks: task.dependents.clone(),
            unsatisfied_count: task.unsatisfied().count(),
            graph_revision: task.graph_revision,
            run_id: run.map(|run| RunId::of(&task.id, run.attempt)),
            claimed_by: run.map(|run| run.claimant.clone()),
            last_worker: task.last_worker.clone(),
            claim_lock: run.map(|run| ClaimLock::of(&task.id, run.attempt)),
            claim_expires: run.and_then(|run| run.expires_at),
            attempt_count: task.attempts,
            failure_count: task.failures,
            release_count: task.releases(),
            usage: task.usage.clone(),
            comment_count: task.comments - task.comments_deleted,
            version: task.version,
            created_by: task.created_by.clone(),
            created_by_run_id: task.created_by_run.clone(),
            created_at: task.created_at,
            updated_at: task.updated_at,
            completed_at: task.completed_at,
        }
    }
}

/// A task as a command left it, less what no view of a task or run shows.
pub struct SavedTask {
    pub task: Task,
    /// It came from a receipt that left them out.
    lacks_dependents: bool,
}

/// A receipt leaves out a longer list, or each heartbeat would store it again.
const DEPENDENTS_IN_A_RECEIPT: usize = 10;

/// How a receipt holds a task whose dependents it has left out. Any other task is stored as it is.
#[derive(Serialize, Deserialize)]
struct Shortened {
    without_dependents: Task,
}

impl Serialize for SavedTask {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.task.dependents.len() <= DEPENDENTS_IN_A_RECEIPT {
            return self.task.serialize(serializer);
        }
        Shortened { without_dependents: Task { dependents: BTreeSet::new(), ..self.task.clone() } }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for SavedTask {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        if let Ok(Shortened { without_dependents }) = serde_json::from_str(json.get()) {
            return Ok(Self { task: without_dependents, lacks_dependents: true });
        }
        serde_json::from_str(json.get()).map(Self::of).map_err(de::Error::custom)
    }
}

impl SavedTask {
    pub fn of(mut task: Task) -> Self {
        task.checkouts.clear();
        task.run.iter_mut().for_each(|run| run.deliveries.clear());
        Self { task, lacks_dependents: false }
    }

    /// The task, with its present dependents if its receipt had none.
    pub async fn whole(self, reader: &Reader<'_>) -> Result<Task> {
        if !self.lacks_dependents {
            return Ok(self.task);
        }
        Ok(Task { dependents: reader.task(&self.task.id).await?.task.dependents, ..self.task })
    }

    pub fn save(tx: &mut Tx<'_>, change: Change) -> Self {
        Self::of(tasks::save(tx, change).0)
    }
}

impl Outcome for SavedTask {
    type View = TaskView;

    async fn show(self, reader: &Reader<'_>) -> Result<TaskView> {
        // A task with many blockers is linked to them after its commit.
        let saved = self.whole(reader).await?;
        let task = reader.job.as_ref().and_then(|job| job.subject.as_ref()).unwrap_or(&saved);
        reader.render(|texts| TaskView::whole(task, texts)).await
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Comment")]
pub struct CommentView {
    pub id: CommentId,
    pub task_id: TaskId,
    pub author: Name,
    /// The run whose key wrote it.
    pub run_id: Option<RunId>,
    pub text: String,
    pub created_at: Time,
}

impl CommentView {
    pub fn new(comment: &Comment, texts: &mut Texts<'_>) -> Self {
        Self {
            id: CommentId::of(&comment.task, comment.number),
            task_id: comment.task.clone(),
            author: comment.author.clone(),
            run_id: comment.run.clone(),
            text: texts.show(&comment.task, &comment.text),
            created_at: comment.at,
        }
    }
}

impl Outcome for Comment {
    type View = CommentView;

    async fn show(self, reader: &Reader<'_>) -> Result<CommentView> {
        reader.render(|texts| CommentView::new(&self, texts)).await
    }
}
