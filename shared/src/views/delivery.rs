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
    pub checks: Vec<Check>,
    /// Newest first.
    pub reviews: Vec<ReviewView>,
    /// For each review on GitHub that didn't count, why not and what to do about it.
    pub ignored_reviews: Vec<String>,
    pub artifact_refs: Vec<Location>,
    /// Those who can't approve it, or meet a gate by merging it.
    pub authors: BTreeSet<Name>,
    pub merged_by: Option<Name>,
    pub created_at: Time,
    pub updated_at: Time,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Review")]
pub struct ReviewView {
    pub reviewer: Name,
    pub decision: ReviewDecision,
    pub text: Option<String>,
    pub commit: Option<Label>,
    /// False once the delivery has changed.
    pub is_current: bool,
    pub at: Time,
}

impl DeliveryView {
    pub fn new(task: &TaskId, run: &Run, delivery: &Delivery, texts: &mut Texts<'_>) -> Self {
        let present = delivery.fingerprint();
        let reviews = delivery.reviews.iter().rev().map(|review| ReviewView {
            reviewer: review.reviewer.clone(),
            decision: review.decision,
            text: texts.show_some(task, &review.text),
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
