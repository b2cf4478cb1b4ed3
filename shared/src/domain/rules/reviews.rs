//! Reviews. A review counts only for what its maker saw, and only while there is still something to decide.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Change, DeliveryFields, deliveries::final_refusal};
use crate::domain::{
    Code, Delivery, DeliveryId, DeliveryState, Error, EventKind, Label, LineComment, Name, Prose, Result, Review,
    ReviewDecision, Run, RunState, ensure_at_most, limits, to_json,
};

/// Which content of a delivery a caller has looked at.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Seen {
    /// The head commit that you looked at.
    pub commit: Option<Label>,
    /// The delivery's `revision` when you looked at it.
    #[schemars(range(min = 1))]
    pub revision: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReviewFields {
    /// The verdict.
    pub decision: ReviewDecision,
    /// Feedback, which the next attempt receives.
    pub text: Option<Prose>,
    /// Feedback on single lines or files, which the next attempt receives too.
    #[schemars(length(max = limits::LINE_COMMENTS_PER_REVIEW))]
    pub comments: Option<Vec<LineComment>>,
    #[serde(flatten)]
    pub seen: Seen,
}

impl Seen {
    pub(super) fn is_given(&self) -> bool {
        self.commit.is_some() || self.revision.is_some()
    }
}

impl Delivery {
    /// A caller who names nothing is taken to have seen revision 1.
    pub(super) fn require_as_seen(&self, seen: &Seen) -> Result<()> {
        if let Some(Label(given)) = &seen.commit {
            let Some(head) = self.head() else {
                return Err(Error::invalid(
                    "commit",
                    "was given, but the delivery has no commits; give its `revision`",
                ));
            };
            if self.commit_named(given) != Some(head) {
                return Err(self.changed(&format!("its head is {}, not {given}", head.0)));
            }
        }
        let is_named_by_commit = seen.commit.is_some() && self.is_named_by_its_head();
        match seen.revision.or((!is_named_by_commit).then_some(1)) {
            Some(revision) if revision != self.revision() => {
                Err(self.changed(&format!("it is at revision {}, not {revision}", self.revision())))
            }
            Some(_) | None => Ok(()),
        }
    }

    fn changed(&self, how: &str) -> Error {
        Code::DeliveryChanged
            .because(format!("the delivery has changed: {how}; read it again, and give the `revision` that you read"))
            .with("revision", self.revision())
            .with("head", self.head())
    }

    fn last_reviewer_to_say(&self, decision: ReviewDecision) -> Option<&Name> {
        let present = self.fingerprint();
        let is_it = |review: &&Review| review.decision == decision && review.fingerprint == present;
        self.reviews.iter().rfind(is_it).map(|review| &review.reviewer)
    }
}

impl Run {
    /// What happened to the work, and who decided that. None if it is still open, or the run merely failed.
    fn decision(&self) -> Option<(&'static str, Option<&Name>)> {
        let said = |decision| self.deliveries.iter().find_map(|delivery| delivery.last_reviewer_to_say(decision));
        let merger = self.primary_delivery().and_then(|delivery| delivery.merged_by.as_ref());
        match self.state {
            RunState::Completed => Some(match (merger, said(ReviewDecision::Approved)) {
                (Some(merger), _) => ("merged", Some(merger)),
                (None, Some(reviewer)) => ("approved", Some(reviewer)),
                (None, None) => ("completed", self.ended_by.as_ref().or(Some(&self.claimant))),
            }),
            RunState::Superseded => {
                Some(("sent back", said(ReviewDecision::ChangesRequested).or(self.ended_by.as_ref())))
            }
            RunState::Cancelled => Some(("cancelled", self.ended_by.as_ref())),
            RunState::Queued
            | RunState::Claimed
            | RunState::Running
            | RunState::AwaitingReport
            | RunState::HeartbeatStale
            | RunState::Stalled
            | RunState::TimedOut
            | RunState::Crashed
            | RunState::Interrupted
            | RunState::Reclaimed
            | RunState::GaveUp
            | RunState::ProtocolViolation
            | RunState::SpawnFailed => None,
        }
    }
}

impl Change {
    /// Applies `deliveries.update`. Someone else's `approved` or `changes_requested` is a review.
    pub fn update_delivery(
        &mut self,
        attempt: u32,
        number: u32,
        seen: &Seen,
        fields: &DeliveryFields,
        same_pr: Option<&Delivery>,
    ) -> Result<()> {
        let delivery = self.find_delivery(attempt, number)?;
        if delivery.is_final() && (fields.writes_content() || fields.state.is_some_and(|state| state != delivery.state))
        {
            return Err(final_refusal(&delivery));
        }
        let is_author = fields.writes_content() || delivery.authors.contains(&self.actor);
        if seen.is_given() || (delivery.has_changed_under_review && !is_author && fields.passes_judgement()) {
            delivery.require_as_seen(seen)?;
        }
        let decision = match fields.state {
            Some(DeliveryState::Approved) if !is_author => ReviewDecision::Approved,
            Some(DeliveryState::ChangesRequested) if !is_author => ReviewDecision::ChangesRequested,
            _ => {
                let was_merged = delivery.was_merged_by_another();
                self.write_delivery(attempt, delivery, fields, same_pr, EventKind::DeliveryUpdated)?;
                // A repeat of an old merge must not finish a task that has been reopened since.
                if !was_merged {
                    self.finish_if_merged_after_all(attempt, number);
                }
                return Ok(());
            }
        };
        let other_fields = DeliveryFields { state: None, ..fields.clone() };
        self.write_delivery(attempt, delivery, &other_fields, same_pr, EventKind::DeliveryUpdated)?;
        self.review_delivery(
            attempt,
            number,
            &ReviewFields { decision, text: None, comments: None, seen: seen.clone() },
        )
    }

    pub fn review_delivery(&mut self, attempt: u32, number: u32, review: &ReviewFields) -> Result<()> {
        let mut delivery = self.find_delivery(attempt, number)?;
        if delivery.authors.contains(&self.actor) {
            return Err(self.author_refusal("review it"));
        }
        self.require_undecided(attempt)?;
        if delivery.is_final() {
            return Err(final_refusal(&delivery));
        }
        delivery.require_as_seen(&review.seen)?;

        let comments = review.comments.as_ref().filter(|comments| !comments.is_empty()).map(to_json);
        let comments_bytes = comments.as_ref().map_or(0, String::len);
        ensure_at_most(comments_bytes, limits::LINE_COMMENTS_BYTES, "bytes of `comments` a review")?;

        let present = delivery.fingerprint();
        delivery.reviews.push(Review {
            reviewer: self.actor.clone(),
            decision: review.decision,
            text: self.texts.keep_prose(review.text.as_ref()),
            comments: comments.map(|json| self.texts.keep(&json)),
            commit: review.seen.commit.clone().or(delivery.head().cloned()),
            fingerprint: present.clone(),
            is_outdated: false,
            at: self.now,
        });
        if delivery.reviews.len() > limits::REVIEWS_PER_DELIVERY
            && let Some(outdated) = delivery.reviews.iter().position(|review| review.fingerprint != present)
        {
            delivery.reviews.remove(outdated);
        }
        ensure_at_most(delivery.reviews.len(), limits::REVIEWS_PER_DELIVERY, "reviews of one commit or content")?;
        self.write_delivery(attempt, delivery, &DeliveryFields::default(), None, EventKind::DeliveryReviewed)
    }

    pub(super) fn require_undecided(&self, attempt: u32) -> Result<()> {
        let (what, decider) = match self.run(attempt).and_then(Run::decision) {
            Some((what, Some(name))) => (format!("this work has already been {what} by `{name}`"), Some(name)),
            Some((what, None)) => (format!("this work has already been {what}"), None),
            None if self.task.is_terminal() => (format!("its task is already {}", self.task.state()), None),
            None => return Ok(()),
        };
        let remedy = if self.task.is_terminal() {
            "`tasks.reopen` returns the task to work"
        } else {
            "`tasks.comment` reaches the next attempt"
        };
        Err(Code::ReviewTooLate.because(format!("{what}; {remedy}")).with("decided_by", decider))
    }

    /// Raises the revision of a delivery that is about to replace one with another content.
    pub(super) fn count_revision(&self, attempt: u32, delivery: &mut Delivery) {
        let Some(run) = self.run(attempt) else { return };
        let id = DeliveryId::of(&self.task.id, attempt, delivery.number);
        // No one has seen a delivery that this same change has created.
        let is_new = self
            .events
            .iter()
            .any(|event| event.kind == EventKind::DeliveryCreated && event.subject.as_deref() == Some(id.as_str()));
        let Some(stored) = run.delivery(delivery.number).filter(|_| !is_new) else { return };
        let has_new_details = !stored.has_same_details(delivery);
        if has_new_details || stored.commits != delivery.commits {
            delivery.changes += 1;
            delivery.has_changed_under_review |= run.has_been_submitted();
        }
        if has_new_details {
            delivery.have_details_changed_under_review |= run.has_been_submitted();
            // A review on GitHub is of the commits alone.
            let is_affected = |review: &&mut Review| {
                review.decision == ReviewDecision::Approved
                    && !review.reviewer.as_str().starts_with(Name::GITHUB_PREFIX)
            };
            delivery.reviews.iter_mut().filter(is_affected).for_each(|review| review.is_outdated = true);
        }
    }
}
