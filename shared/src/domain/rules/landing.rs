//! Which submitted work is for a lander, where it stands, and sending it back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Change, DeliveryFields, GapCode, Seen, completion_gaps,
    deliveries::final_refusal,
    ending::{Aftermath, Ending, fixed_reason},
};
use crate::domain::{
    Code, Delivery, DeliveryId, DeliveryKind, DoneWhen, EventKind, HoldReason, Label, LanderReport, LandingStage,
    Prose, Result, Run, RunState, SendBack, SendBackCause, Task, limits,
};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SendBackFields {
    /// What stops it.
    pub cause: SendBackCause,
    /// The commit of the base branch that you tried it on.
    pub onto: Label,
    /// The files that conflict, or the check's output. The next attempt receives it.
    pub detail: Option<Prose>,
    #[serde(flatten)]
    pub seen: Seen,
}

/// Where a patch stands, and the same in words.
pub struct Standing {
    pub stage: LandingStage,
    pub words: String,
}

impl Task {
    /// The submitted commits that have to reach the base branch of the task's repository before it is done.
    pub fn awaiting_landing(&self) -> Option<(&Run, &Delivery)> {
        let is_for_a_lander = self.done_when == DoneWhen::Merged && self.base_repo.is_some();
        let run = self.run.as_ref().filter(|run| run.is_submitted() && is_for_a_lander)?;
        let delivery = run.primary_delivery().filter(|delivery| delivery.head().is_some() && !delivery.is_final())?;
        Some((run, delivery))
    }

    /// Whether recording the merge would complete the run.
    pub fn lacks_only_the_merge(&self, run: &Run) -> bool {
        completion_gaps(self, run).iter().all(|gap| gap.code == GapCode::Merge)
    }

    /// None unless it has a patch that awaits landing and has no checks to wait for.
    pub fn standing(&self, landers: &[LanderReport]) -> Option<Standing> {
        let (run, delivery) = self.awaiting_landing()?;
        if delivery.kind != DeliveryKind::Patch || !self.lacks_only_the_merge(run) {
            return None;
        }
        let (id, repo) = (DeliveryId::of(&self.id, run.attempt, delivery.number), self.base_repo.as_ref()?);
        let would_take_it = |report: &&LanderReport| {
            report.activity.repos.contains(repo) && (delivery.is_approved() || report.activity.without_review)
        };
        let takers = Vec::from_iter(landers.iter().filter(would_take_it));
        let tester = takers.iter().find(|report| report.activity.testing.contains(&id));
        let mut obstructions = takers.iter().flat_map(|report| &report.activity.obstructions);
        let obstruction = obstructions.find(|it| it.delivery_id == id && !(it.needs_review && delivery.is_approved()));

        let (stage, words) = match (tester, obstruction) {
            (Some(tester), _) => (LandingStage::Testing, format!("being tested by `{}`", tester.identity)),
            (None, Some(it)) if it.needs_review => (LandingStage::InReview, format!("in review: {}", it.reason)),
            (None, Some(it)) => (LandingStage::Obstructed, format!("can't land yet: {}", it.reason)),
            (None, None) if !takers.is_empty() => (LandingStage::Queued, "queued for landing".into()),
            (None, None) if delivery.is_approved() => {
                let stopped = landers.iter().filter(|report| report.activity.repos.is_empty());
                let last = stopped
                    .flat_map(|report| &report.activity.obstructions)
                    .find(|it| it.delivery_id == id && !it.needs_review);
                let history =
                    last.map(|it| format!(". The last one could not land it: {}", it.reason)).unwrap_or_default();
                (LandingStage::NoLander, format!("approved, and waiting with no lander{history}"))
            }
            (None, None) => (LandingStage::InReview, "in review".into()),
        };
        Some(Standing { stage, words })
    }
}

impl Change {
    /// Work that was sent back and then merged by hand finishes its task, unless another attempt has begun.
    pub(super) fn finish_if_merged_after_all(&mut self, attempt: u32, number: u32) {
        let task = &self.task;
        let is_left_as_sent_back = task.run.is_none() && attempt == task.attempts && !task.is_terminal();
        let was_merged = |delivery: &Delivery| delivery.send_back.is_some() && delivery.was_merged_by_another();
        let delivery = self.run(attempt).and_then(|run| run.delivery(number));
        if is_left_as_sent_back && task.unsatisfied().next().is_none() && delivery.is_some_and(was_merged) {
            self.finish(Ending::Done).attempt = Some(attempt);
        }
    }

    pub fn send_back(&mut self, attempt: u32, number: u32, fields: &SendBackFields) -> Result<()> {
        let mut delivery = self.find_delivery(attempt, number)?;
        if delivery.authors.contains(&self.actor) {
            return Err(self.author_refusal("send it back"));
        }
        self.require_undecided(attempt)?;
        if delivery.is_final() {
            return Err(final_refusal(&delivery));
        }
        let is_awaited = |run: &Run| run.is_submitted() && run.primary == Some(number);
        if !self.run(attempt).is_some_and(is_awaited) || delivery.kind == DeliveryKind::Report {
            let message = "only the primary patch or pull request of a submitted run can be sent back";
            return Err(Code::DeliveryInvalidTransition.because(message));
        }
        delivery.require_as_seen(&fields.seen)?;

        let detail = self.texts.keep_prose(fields.detail.as_ref());
        delivery.send_back =
            Some(SendBack { by: self.actor.clone(), cause: fields.cause, onto: fields.onto.clone(), detail });
        self.write_delivery(attempt, delivery, &DeliveryFields::default(), None, EventKind::DeliveryUpdated)?;

        self.task.send_backs += 1;
        let aftermath = if self.task.send_backs >= limits::SEND_BACKS {
            Aftermath::Hold(HoldReason::LandingFailed)
        } else {
            Aftermath::RequeueUncounted { delay_seconds: 0 }
        };
        let reason = match fields.cause {
            SendBackCause::Conflict => "conflicts_with_base",
            SendBackCause::CheckFailed => "fails_check_on_base",
        };
        self.end_run(RunState::Superseded, fixed_reason(reason), aftermath);
        Ok(())
    }
}
