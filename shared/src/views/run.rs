use super::{SavedTask, TaskView};
use crate::{
    contract::{Texts, prelude::*},
    features::tasks,
};

/// One attempt at a task.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Run")]
pub struct RunView {
    pub id: RunId,
    pub task_id: TaskId,
    pub attempt_number: u32,
    pub state: RunState,
    pub claimed_by_identity: Name,
    pub executor_kind: String,
    pub claim_lock: ClaimLock,
    /// Null while the run is submitted.
    pub claim_expires_at: Option<Time>,
    pub lease_seconds: u32,
    pub heartbeat_at: Option<Time>,
    pub primary_delivery: Option<DeliveryId>,
    pub summary: Option<String>,
    pub termination_reason: Option<String>,
    /// What stopped it, if that was not its task's fault.
    pub excuse: Option<Excuse>,
    pub usage: Option<Usage>,
    /// The key of this supervised run has handed it in, which waits for the holder to check the work.
    pub hand_in_waiting: bool,
    /// The last ten, newest first.
    pub notes: Vec<NoteView>,
    pub started_at: Time,
    pub submitted_at: Option<Time>,
    pub ended_at: Option<Time>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Note")]
pub struct NoteView {
    pub text: String,
    pub at: Time,
}

impl RunView {
    pub fn new(task: &TaskId, run: &Run, texts: &mut Texts<'_>) -> Self {
        Self {
            id: RunId::of(task, run.attempt),
            task_id: task.clone(),
            attempt_number: run.attempt,
            state: run.state,
            claimed_by_identity: run.claimant.clone(),
            executor_kind: run.executor_kind.as_ref().map_or("agent", |kind| &kind.0).to_owned(),
            claim_lock: ClaimLock::of(task, run.attempt),
            claim_expires_at: run.expires_at,
            lease_seconds: run.lease_seconds,
            heartbeat_at: run.heartbeat_at,
            primary_delivery: run.primary.map(|number| DeliveryId::of(task, run.attempt, number)),
            summary: texts.show_some(task, &run.summary),
            termination_reason: texts.show_some(task, &run.termination_reason),
            excuse: run.excuse,
            usage: run.usage.clone(),
            hand_in_waiting: run.is_hand_in_waiting && run.submitted_at.or(run.ended_at).is_none(),
            notes: run
                .notes
                .iter()
                .rev()
                .map(|note| NoteView { text: texts.show(task, &note.text), at: note.at })
                .collect(),
            started_at: run.started_at,
            submitted_at: run.submitted_at,
            ended_at: run.ended_at,
        }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TaskAndRun")]
pub struct TaskAndRunView {
    pub task: TaskView,
    pub run: Option<RunView>,
}

/// A task, and the run that a command acted on.
#[derive(Serialize, Deserialize)]
pub struct TaskAndRun {
    pub(super) task: SavedTask,
    /// The run, unless it is the task's live one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ended: Option<Run>,
}

impl TaskAndRun {
    pub fn save(tx: &mut Tx<'_>, change: Change, attempt: Option<u32>) -> Self {
        if change.events.is_empty() {
            tx.trace_receipt(&change.task.id);
        }
        let (task, ended) = tasks::save(tx, change);
        let ended =
            ended.into_iter().find(|run| Some(run.attempt) == attempt).map(|run| Run { deliveries: Vec::new(), ..run });
        Self { task: SavedTask::of(task), ended }
    }
}

impl Outcome for TaskAndRun {
    type View = TaskAndRunView;

    async fn show(self, reader: &Reader<'_>) -> Result<TaskAndRunView> {
        let task = &self.task.whole(reader).await?;
        let run = self.ended.as_ref().or(task.run.as_ref());
        reader
            .render(|texts| TaskAndRunView {
                task: TaskView::whole(task, texts),
                run: run.map(|run| RunView::new(&task.id, run, texts)),
            })
            .await
    }
}

/// A heartbeat or a progress report.
#[derive(Serialize, Deserialize)]
pub struct Renewed {
    saved: TaskAndRun,
    new_comments: u32,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Renewal")]
pub struct RenewedView {
    #[serde(flatten)]
    pub saved: TaskAndRunView,
    /// Comments since the claim or the last renewal. `tasks.context` has them.
    pub new_comments: u32,
}

impl Renewed {
    pub fn save(tx: &mut Tx<'_>, change: Change, new_comments: u32) -> Self {
        Self { saved: TaskAndRun::save(tx, change, None), new_comments }
    }
}

impl Outcome for Renewed {
    type View = RenewedView;

    async fn show(self, reader: &Reader<'_>) -> Result<RenewedView> {
        Ok(RenewedView { saved: self.saved.show(reader).await?, new_comments: self.new_comments })
    }
}
