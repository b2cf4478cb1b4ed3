use std::collections::BTreeSet;

use crate::{
    contract::{Texts, prelude::*},
    features::tasks,
};

/// What a run hands in.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Delivery")]
pub struct DeliveryView {
    pub id: DeliveryId,
    pub run_id: RunId,
    pub task_id: TaskId,
    pub kind: DeliveryKind,
    pub state: DeliveryState,
    /// It starts at 1, and rises when the content changes. A review names it.
    pub revision: u32,
    /// Its content has changed since it was handed in, so what you read earlier may be out of date.
    pub changed_under_review: bool,
    pub is_primary: bool,
    pub required_for_completion: bool,
    pub summary: Option<String>,
    pub pr: Option<PullRequest>,
    pub branch: Option<Label>,
    pub commits: Vec<Label>,
    pub head: Option<Label>,
    pub base_branch: Option<Label>,
    /// The last commit of the base that the commits build on. `deliveries.diff` shows what they change.
    pub base_commit: Option<Label>,
    pub checks: Vec<Check>,
    /// The checks that have run on an earlier commit, and have yet to report on the head.
    pub owed_checks: Vec<Label>,
    /// What checks printed at the head. Only `deliveries.get` gives it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub check_outputs: Vec<CheckOutput>,
    /// Someone other than an author has approved this content, and no reviewer objects.
    pub approved: bool,
    /// Newest first.
    pub reviews: Vec<ReviewView>,
    /// For each review on GitHub that didn't count, why not and what to do about it.
    pub ignored_reviews: Vec<String>,
    pub artifact_refs: Vec<Location>,
    /// Those who can't approve it, or meet a gate by merging it.
    pub authors: BTreeSet<Name>,
    pub merged_by: Option<Name>,
    /// The commit that brought it into its base branch.
    pub landed_commit: Option<Label>,
    pub sent_back: Option<SendBackView>,
    pub created_at: Time,
    pub updated_at: Time,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Review")]
pub struct ReviewView {
    pub reviewer: Name,
    pub decision: ReviewDecision,
    pub text: Option<String>,
    pub comments: Vec<LineComment>,
    pub commit: Option<Label>,
    /// False once the delivery has changed.
    pub is_current: bool,
    pub at: Time,
}

/// Why a delivery could not go on its base branch.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "SendBack")]
pub struct SendBackView {
    pub by: Name,
    pub cause: SendBackCause,
    /// The commit of the base branch that it was tried on.
    pub onto: Label,
    /// The files that conflict, or the check's output.
    pub detail: Option<String>,
}

/// Where the reply has no room for them, one comment says so.
fn line_comments(task: &TaskId, stored: &Text, texts: &mut Texts<'_>) -> Vec<LineComment> {
    let text = texts.show(task, stored);
    serde_json::from_str(&text).unwrap_or_else(|_| vec![LineComment { path: Location(".".into()), line: None, text }])
}

fn owed_checks(delivery: &Delivery) -> Vec<Label> {
    let has_reported = |name: &str| {
        delivery.checks.iter().any(|check| check.name.0 == name && check.commit.as_ref() == delivery.head())
    };
    let unpassed = delivery.unpassed_checks().into_iter().map(|(name, _)| name);
    unpassed.filter(|name| !has_reported(name)).map(|name| Label(name.into())).collect()
}

impl DeliveryView {
    pub fn new(task: &TaskId, run: &Run, delivery: &Delivery, texts: &mut Texts<'_>) -> Self {
        let present = delivery.fingerprint();
        let sent_back = delivery.send_back.as_ref().map(|it| SendBackView {
            by: it.by.clone(),
            cause: it.cause,
            onto: it.onto.clone(),
            detail: texts.show_some(task, &it.detail),
        });
        let reviews = delivery.reviews.iter().rev().map(|review| ReviewView {
            reviewer: review.reviewer.clone(),
            decision: review.decision,
            text: texts.show_some(task, &review.text),
            comments: review.comments.as_ref().map(|stored| line_comments(task, stored, texts)).unwrap_or_default(),
            commit: review.commit.clone(),
            is_current: review.fingerprint == present && !review.is_outdated,
            at: review.at,
        });
        Self {
            id: DeliveryId::of(task, run.attempt, delivery.number),
            run_id: RunId::of(task, run.attempt),
            task_id: task.clone(),
            kind: delivery.kind,
            state: delivery.state,
            revision: delivery.revision(),
            changed_under_review: delivery.has_changed_under_review,
            is_primary: run.primary == Some(delivery.number),
            required_for_completion: delivery.required,
            reviews: reviews.collect(),
            ignored_reviews: delivery.ignored_reviews.iter().map(IgnoredReview::explanation).collect(),
            summary: texts.show_some(task, &delivery.summary),
            pr: delivery.pr.clone(),
            branch: delivery.branch().cloned(),
            commits: delivery.commits.clone(),
            head: delivery.head().cloned(),
            base_branch: delivery.base_branch.clone(),
            base_commit: delivery.base_commit.clone(),
            approved: delivery.is_approved(),
            landed_commit: delivery.landed_commit.clone(),
            sent_back,
            owed_checks: owed_checks(delivery),
            check_outputs: Vec::new(),
            checks: delivery.checks.clone(),
            artifact_refs: delivery.artifact_refs.clone(),
            authors: delivery.authors.clone(),
            merged_by: delivery.merged_by.clone(),
            created_at: delivery.created_at,
            updated_at: delivery.updated_at.unwrap_or(delivery.created_at),
        }
    }
}

/// A delivery as a command left it.
#[derive(Serialize, Deserialize)]
pub struct SavedDelivery {
    task: TaskId,
    /// Holding only that delivery.
    run: Run,
}

impl SavedDelivery {
    pub fn of(task: TaskId, mut run: Run, number: u32) -> Self {
        run.deliveries.retain(|delivery| delivery.number == number);
        run.notes.clear();
        Self { task, run }
    }

    /// Also ends a submitted run that the change has decided.
    pub fn save(tx: &mut Tx<'_>, mut change: Change, attempt: u32, number: u32) -> Result<Self> {
        change.settle_submission();
        let run = change.run(attempt).cloned().ok_or_else(|| RunId::of(&change.task.id, attempt).not_found())?;
        Ok(Self::of(tasks::save(tx, change).0.id, run, number))
    }
}

impl Outcome for SavedDelivery {
    type View = DeliveryView;

    async fn show(self, reader: &Reader<'_>) -> Result<DeliveryView> {
        let delivery =
            self.run.deliveries.first().ok_or_else(|| Code::Internal.because("a saved delivery is missing"))?;
        reader.render(|texts| DeliveryView::new(&self.task, &self.run, delivery, texts)).await
    }
}
