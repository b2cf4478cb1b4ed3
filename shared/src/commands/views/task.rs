use std::collections::BTreeSet;

use serde_json::value::RawValue;

use crate::commands::{prelude::*, reader::Texts};

/// A unit of work.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Task")]
pub struct TaskView {
    id: TaskId,
    ring: Name,
    title: Title,
    state: TaskState,
    execution_state: ExecutionState,
    hold: Option<Hold>,
    priority: i32,
    /// Lists leave out a long one, as they do a long `metadata` or `spawn_hint`.
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Metadata>")]
    metadata: Option<Option<Box<RawValue>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    spawn_hint: Option<Option<String>>,
    capabilities: BTreeSet<Capability>,
    assignee: Option<Name>,
    base_repo: Option<Location>,
    base_branch: Option<Label>,
    not_before: Option<Time>,
    /// `claim_next` passes the task over until then.
    retry_at: Option<Time>,
    max_failures: u32,
    max_runtime_seconds: Option<u32>,
    expects: Option<DeliveryKind>,
    done_when: DoneWhen,
    task_spec_revision: String,
    /// The tasks that this one has an edge to, satisfied or not. Read-only.
    blocked_by: Vec<TaskId>,
    /// The tasks that have an edge to this one. Read-only.
    blocks: BTreeSet<TaskId>,
    unsatisfied_count: usize,
    /// The ring's graph revision when an edge of this task was last added, set or removed.
    graph_revision: u32,
    /// The live run.
    run_id: Option<RunId>,
    claimed_by: Option<Name>,
    claim_lock: Option<ClaimLock>,
    claim_expires: Option<Time>,
    attempt_count: u32,
    failure_count: u32,
    release_count: u32,
    comment_count: u32,
    /// Rises by one with each of the task's events.
    version: u64,
    created_by: Name,
    created_at: Time,
    updated_at: Time,
    completed_at: Option<Time>,
}

impl TaskView {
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
            priority: task.priority,
            body: unless_left_out(&task.body),
            metadata: unless_left_out(&task.metadata)
                .map(|json| json.and_then(|json| RawValue::from_string(json).ok())),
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
            blocked_by: task.blockers().cloned().collect(),
            blocks: task.dependents.clone(),
            unsatisfied_count: task.unsatisfied().count(),
            graph_revision: task.graph_revision,
            run_id: run.map(|run| RunId::of(&task.id, run.attempt)),
            claimed_by: run.map(|run| run.claimant.clone()),
            claim_lock: run.map(|run| ClaimLock::of(&task.id, run.attempt)),
            claim_expires: run.and_then(|run| run.expires_at),
            attempt_count: task.attempts,
            failure_count: task.failures,
            release_count: task.quick_releases + task.delayed_releases,
            comment_count: task.comments,
            version: task.version,
            created_by: task.created_by.clone(),
            created_at: task.created_at,
            updated_at: task.updated_at,
            completed_at: task.completed_at,
        }
    }
}

/// A task as a command left it, less what no view of a task or run shows.
#[derive(Serialize, Deserialize)]
pub struct SavedTask(pub Task);

impl SavedTask {
    pub fn of(mut task: Task) -> Self {
        task.checkouts.clear();
        task.run.iter_mut().for_each(|run| run.deliveries.clear());
        Self(task)
    }

    pub fn save(tx: &mut Tx<'_>, change: Change) -> Self {
        Self::of(tx.save(change).0)
    }
}

impl Outcome for SavedTask {
    type View = TaskView;

    async fn show(self, reader: &Reader<'_>) -> Result<TaskView> {
        // A task with many blockers is linked to them after its commit.
        let task = reader.job.as_ref().and_then(|job| job.subject.as_ref()).unwrap_or(&self.0);
        reader.render(|texts| TaskView::whole(task, texts)).await
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Comment")]
pub struct CommentView {
    id: CommentId,
    task_id: TaskId,
    author: Name,
    text: String,
    created_at: Time,
}

impl CommentView {
    pub fn new(comment: &Comment, texts: &mut Texts<'_>) -> Self {
        Self {
            id: CommentId::of(&comment.task, comment.number),
            task_id: comment.task.clone(),
            author: comment.author.clone(),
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
