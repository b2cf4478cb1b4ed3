//! What a worker should know before it starts: newest first, and of bounded size.

use futures_util::future::try_join4;

use super::{CheckoutView, CommentView, DeliveryView, RunView};
use crate::contract::{Texts, prelude::*};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Context {
    /// Earlier attempts, with their notes, summaries, deliveries and reviews. Of the excused ones, only the latest.
    pub attempts: Vec<EarlierAttempt>,
    /// How the questions and approvals that the task waited on were decided.
    pub answers: Vec<Answer>,
    /// What each blocker came to.
    pub blockers: Vec<BlockerResult>,
    pub comments: Vec<CommentView>,
    /// Checkouts that earlier attempts left for reuse.
    pub checkouts: Vec<CheckoutView>,
    pub omitted: Omitted,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct EarlierAttempt {
    #[serde(flatten)]
    pub run: RunView,
    pub deliveries: Vec<DeliveryView>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Answer {
    pub signal_id: SignalId,
    /// Null if it wasn't asked from this task and isn't yours to read.
    pub question: Option<String>,
    #[serde(flatten)]
    pub decision: Decision,
}

impl Answer {
    fn new(request: &Signal, task: &Task, reader: &Reader<'_>) -> Option<Self> {
        let question = request.question_for(task, reader.caller).map(str::to_owned);
        Some(Self { signal_id: request.id.clone(), question, decision: request.decision.clone()? })
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct BlockerResult {
    pub task_id: TaskId,
    pub title: Title,
    pub state: TaskState,
    pub summary: Option<String>,
    pub delivery_id: Option<DeliveryId>,
    pub delivery_state: Option<DeliveryState>,
    pub repo: Option<String>,
    pub branch: Option<Label>,
    pub head: Option<Label>,
    /// The commit that brought its work into its base branch.
    pub landed_commit: Option<Label>,
    pub pr: Option<PullRequest>,
    pub artifact_refs: Vec<Location>,
}

/// How much didn't fit. `runs.list`, `deliveries.get` and `tasks.comments.list` have it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Omitted {
    pub attempts: usize,
    pub comments: usize,
    pub answers: usize,
    /// Each is replaced by a line that gives its size.
    pub long_texts: usize,
}

/// A blocker's artifacts beyond these are on its delivery.
const ARTIFACTS_PER_BLOCKER: usize = 5;

impl Context {
    pub async fn read(reader: &Reader<'_>, change: &Change) -> Result<Self> {
        let task = &change.task;
        let ended = task.attempts - u32::from(task.run.is_some());
        let excused = (task.excused_releases as usize).min(limits::CONTEXT_EXCUSED_ATTEMPTS);
        let attempts: Vec<_> = (1..=ended).rev().take(limits::CONTEXT_ATTEMPTS + excused).collect();
        let comments =
            (1..=task.comments).rev().take(limits::CONTEXT_COMMENTS).map(|number| keys::comment(&task.id, number));
        let (mut runs, blockers, comments, requests) = try_join4(
            reader.runs(change, &attempts),
            blockers_with_results(reader, task),
            reader.engine.store.get_readable::<Comment>(comments.collect()),
            reader.engine.store.get_readable::<Signal>(task.answers.iter().rev().map(keys::signal).collect()),
        )
        .await?;
        // A long outage must not push a reviewer's feedback out of the context.
        runs.retain(|run| run.attempt == ended || run.excuse.is_none() || !run.deliveries.is_empty());
        runs.truncate(limits::CONTEXT_ATTEMPTS);

        reader
            .render(|texts| {
                let attempts =
                    while_they_fit(texts, &runs, json_bytes, |run, texts| EarlierAttempt::new(&task.id, run, texts));
                let comments = while_they_fit(texts, &comments, |comment| comment.text.bytes(), CommentView::new);
                let answers: Vec<_> =
                    requests.iter().filter_map(|request| Answer::new(request, task, reader)).collect();
                let answers = while_they_fit(texts, &answers, json_bytes, |answer, _| answer.clone());
                texts.budget = limits::CONTEXT_SECTION_BYTES;
                Self {
                    blockers: blockers
                        .iter()
                        .map(|(blocker, run)| BlockerResult::new(blocker, run.as_ref(), texts))
                        .collect(),
                    checkouts: task.checkouts.iter().cloned().map(Into::into).collect(),
                    omitted: Omitted {
                        attempts: ended as usize - attempts.len(),
                        comments: ((task.comments - task.comments_deleted) as usize).saturating_sub(comments.len()),
                        answers: requests.len() - answers.len(),
                        long_texts: texts.left_out,
                    },
                    answers,
                    attempts,
                    comments,
                }
            })
            .await
    }
}

/// The first record, and those after it while their sizes and their long texts each stay inside a section.
fn while_they_fit<Record, View>(
    texts: &mut Texts<'_>,
    records: &[Record],
    size: impl Fn(&Record) -> usize,
    view: impl Fn(&Record, &mut Texts<'_>) -> View,
) -> Vec<View> {
    texts.budget = limits::CONTEXT_SECTION_BYTES;
    let mut total = 0;
    let fitting = records.iter().take_while(|record| {
        total += size(record);
        total <= limits::CONTEXT_SECTION_BYTES
    });
    records.iter().take(fitting.count().max(1)).map(|record| view(record, texts)).collect()
}

async fn blockers_with_results(reader: &Reader<'_>, task: &Task) -> Result<Vec<(Task, Option<Run>)>> {
    let mut blockers = reader.tasks(task.blockers().map(keys::task).collect()).await?;
    blockers.sort_by_key(|blocker| std::cmp::Reverse(blocker.completed_at));
    let completed = blockers.iter().filter(|blocker| blocker.completed_at.is_some());
    let runs: Vec<EndedRun> = reader
        .engine
        .store
        .get_readable(completed.map(|blocker| keys::ended_run(&blocker.id, blocker.attempts)).collect())
        .await?;
    let with_run = |blocker: Task| {
        let run = runs.iter().find(|ended| ended.task == blocker.id).map(|ended| ended.run.clone());
        (blocker, run)
    };
    Ok(blockers.into_iter().map(with_run).collect())
}

impl EarlierAttempt {
    fn new(task: &TaskId, run: &Run, texts: &mut Texts<'_>) -> Self {
        // Deliveries first: review feedback is what the next attempt can least do without.
        let deliveries = run.deliveries.iter().map(|delivery| DeliveryView::new(task, run, delivery, texts)).collect();
        Self { deliveries, run: RunView::new(task, run, texts) }
    }
}

impl BlockerResult {
    fn new(blocker: &Task, run: Option<&Run>, texts: &mut Texts<'_>) -> Self {
        let delivery = run.and_then(Run::primary_delivery);
        let pr = delivery.and_then(|delivery| delivery.pr.clone());
        let of_run = run.and_then(|run| run.summary.as_ref());
        let of_delivery = delivery.and_then(|delivery| delivery.summary.as_ref());
        // A review covers the delivery's words, and not the run's.
        let is_reviewed = blocker.done_when != DoneWhen::Delivered;
        let summary = if is_reviewed { of_delivery.or(of_run) } else { of_run.or(of_delivery) };
        let pr_repo = || pr.as_ref()?.repo.as_ref().map(|repo| repo.0.clone());
        Self {
            task_id: blocker.id.clone(),
            title: blocker.title.clone(),
            state: blocker.state(),
            summary: summary.map(|summary| texts.show(&blocker.id, summary)),
            delivery_id: delivery.map(|delivery| DeliveryId::of(&blocker.id, blocker.attempts, delivery.number)),
            delivery_state: delivery.map(|delivery| delivery.state),
            repo: blocker.base_repo.as_ref().map(|repo| repo.0.clone()).or_else(pr_repo),
            branch: delivery.and_then(Delivery::branch).cloned(),
            head: delivery.and_then(Delivery::head).cloned(),
            landed_commit: delivery.and_then(|delivery| delivery.landed_commit.clone()),
            artifact_refs: delivery
                .iter()
                .flat_map(|delivery| &delivery.artifact_refs)
                .take(ARTIFACTS_PER_BLOCKER)
                .cloned()
                .collect(),
            pr,
        }
    }
}
