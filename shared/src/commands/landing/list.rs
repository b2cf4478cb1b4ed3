use std::collections::BTreeSet;

use crate::{commands::prelude::*, store::Row};

/// List the submitted patches and pull requests that have to be merged, oldest task first.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ListLanding {
    /// The ring to list.
    pub ring: Name,
    /// Only these tasks, in one page. They are read afresh, whereas the whole list can lag by a moment on DynamoDB.
    #[schemars(length(max = limits::LANDING_BATCH))]
    pub task_ids: Option<BTreeSet<TaskId>>,
    /// List instead the work of the tasks that are held as `landing_failed`, which a person may merge by hand.
    pub held: Option<bool>,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LandingPage {
    pub submissions: Vec<Submission>,
    #[serde(flatten)]
    pub end: PageEnd,
}

/// A task's primary delivery, which has yet to reach its base branch.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Submission {
    pub task_id: TaskId,
    pub title: Title,
    pub priority: i32,
    /// When the task was created.
    pub created_at: Time,
    pub base_repo: Location,
    /// The task's, or else the delivery's.
    pub base_branch: Option<Label>,
    pub delivery_id: DeliveryId,
    pub kind: DeliveryKind,
    pub revision: u32,
    pub branch: Option<Label>,
    /// Oldest first. The last is the head.
    pub commits: Vec<Label>,
    pub head: Label,
    pub authors: BTreeSet<Name>,
    /// Someone other than an author has approved this content, and no reviewer objects.
    pub approved: bool,
    /// Something other than its merge is missing, such as the result of a check.
    pub waits_for_checks: bool,
    /// It was sent back, and its task is held.
    pub held: bool,
}

impl Submission {
    fn of(task: &Task) -> Option<Self> {
        let (run, delivery) = task.awaiting_landing()?;
        Self::new(task, run, delivery)
    }

    fn new(task: &Task, run: &Run, delivery: &Delivery) -> Option<Self> {
        Some(Self {
            task_id: task.id.clone(),
            title: task.title.clone(),
            priority: task.priority,
            created_at: task.created_at,
            base_repo: task.base_repo.clone()?,
            base_branch: task.base_branch.clone().or(delivery.base_branch.clone()),
            delivery_id: DeliveryId::of(&task.id, run.attempt, delivery.number),
            kind: delivery.kind,
            revision: delivery.revision(),
            branch: delivery.branch().cloned(),
            commits: delivery.commits.clone(),
            head: delivery.head()?.clone(),
            authors: delivery.authors.clone(),
            approved: delivery.is_approved(),
            waits_for_checks: !task.lacks_only_the_merge(run),
            held: task.hold.is_some(),
        })
    }
}

impl Query for ListLanding {
    const SPEC: Spec = Spec::new("landing.list", Get, "/landing", "--ring dev");
    type View = LandingPage;

    async fn read(self, reader: &Reader<'_>) -> Result<LandingPage> {
        let (ring, store) = (reader.ring(&self.ring).await?, &reader.engine.store);
        if let Some(ids) = &self.task_ids {
            let tasks: Vec<Task> = store.find_many(ids.iter().map(keys::task).collect()).await?;
            let submissions = tasks.iter().filter(|task| task.ring == ring.name).filter_map(Submission::of).collect();
            return Ok(LandingPage { submissions, end: PageEnd::default() });
        }
        if self.held == Some(true) {
            return self.read_held(reader).await;
        }
        let source = Source::Index(Index::Work, ranges::submitted(&ring.name));
        let view = |row: &Row| Ok(row.decode_or_skip().as_ref().and_then(Submission::of));
        let (submissions, end) = self.paging.scan(store, "submissions", source, view).await?;
        Ok(LandingPage { submissions, end })
    }
}

impl ListLanding {
    async fn read_held(&self, reader: &Reader<'_>) -> Result<LandingPage> {
        let (source, store) = (Source::Index(Index::Work, ranges::held(&self.ring)), &reader.engine.store);
        let has_failed_to_land = |task: &Task| task.hold.is_some_and(|hold| hold.reason == HoldReason::LandingFailed);
        let view = |row: &Row| Ok(row.decode_or_skip().filter(has_failed_to_land));
        let (tasks, end) = self.paging.scan(store, "held submissions", source, view).await?;
        let last_runs = tasks.iter().map(|task| keys::ended_run(&task.id, task.attempts)).collect();
        let runs: Vec<EndedRun> = store.get_readable(last_runs).await?;
        let submission = |ended: &EndedRun| {
            let task = tasks.iter().find(|task| task.id == ended.task)?;
            Submission::new(task, &ended.run, ended.run.primary_delivery()?)
        };
        Ok(LandingPage { submissions: runs.iter().filter_map(submission).collect(), end })
    }
}
