//! When a run may complete, and what happens to one that has been submitted for checks or review.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Change, DeliveryFields,
    ending::{Aftermath, Ending, fixed_reason},
};
use crate::domain::{
    Code, Delivery, DeliveryId, DeliveryKind, DeliveryState, DoneWhen, EventKind, HoldReason, Prose, Result, Run,
    RunState, Task,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GapCode {
    PrimaryDelivery,
    DeliveryKind,
    DeliveryContent,
    DeliveryState,
    Checks,
    Review,
    Merge,
    Dependency,
}

/// Something that a run needs before it can complete.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Gap {
    pub code: GapCode,
    pub message: String,
    pub delivery_id: Option<DeliveryId>,
}

impl GapCode {
    /// Whether CI or a reviewer can close the gap with the worker gone.
    fn others_can_close(self) -> bool {
        matches!(self, Self::Checks | Self::Review | Self::Merge)
    }
}

impl Run {
    pub(super) fn deciding_deliveries(&self) -> impl Iterator<Item = &Delivery> {
        self.deliveries.iter().filter(|delivery| delivery.required || self.primary == Some(delivery.number))
    }
}

pub fn completion_gaps(task: &Task, run: &Run) -> Vec<Gap> {
    let gap = |code, message| Gap { code, message, delivery_id: None };
    let mut gaps: Vec<_> =
        task.unsatisfied().map(|edge| gap(GapCode::Dependency, format!("the task waits on {}", edge.on))).collect();
    if run.primary.is_none() {
        let message = "there is no primary delivery; give a `summary`, or call `deliveries.create`";
        gaps.push(gap(GapCode::PrimaryDelivery, message.into()));
    }
    for delivery in run.deciding_deliveries() {
        let id = DeliveryId::of(&task.id, run.attempt, delivery.number);
        let mut lacks = readiness_gaps(delivery);
        if run.primary == Some(delivery.number) {
            lacks.extend(primary_gap(task, delivery));
        }
        gaps.extend(lacks.into_iter().map(|(code, lack)| Gap {
            code,
            message: format!("{id} {lack}"),
            delivery_id: Some(id.clone()),
        }));
    }
    gaps
}

fn readiness_gaps(delivery: &Delivery) -> Vec<(GapCode, String)> {
    let mut gaps = Vec::new();
    if let Some(content) = delivery.missing_content() {
        gaps.push((GapCode::DeliveryContent, format!("needs {content}")));
    }
    if !delivery.was_merged_by_another() {
        let unpassed = delivery.unpassed_checks().into_iter();
        gaps.extend(
            unpassed.map(|(name, status)| (GapCode::Checks, format!("has check `{name}` {status} at its head"))),
        );
    }
    let state = delivery.state;
    let code = match state {
        DeliveryState::ChecksPending | DeliveryState::ChecksFailed => GapCode::Checks,
        DeliveryState::ChangesRequested => GapCode::Review,
        DeliveryState::ReviewRequested if delivery.kind == DeliveryKind::Report => GapCode::Review,
        DeliveryState::Dirty
        | DeliveryState::Committed
        | DeliveryState::Pushed
        | DeliveryState::PrOpened
        | DeliveryState::ChecksPassed
        | DeliveryState::ReviewRequested
        | DeliveryState::Approved
        | DeliveryState::Merged
        | DeliveryState::Dismissed
        | DeliveryState::ReportOnly => GapCode::DeliveryState,
    };
    if !delivery.has_ready_state() && gaps.iter().all(|(found, _)| *found != code) {
        gaps.push((code, format!("is {state}, which is not a ready state for a {}", delivery.kind)));
    }
    gaps
}

fn primary_gap(task: &Task, primary: &Delivery) -> Option<(GapCode, String)> {
    if let Some(expected) = task.expects.filter(|expected| *expected != primary.kind) {
        return Some((GapCode::DeliveryKind, format!("is a {}, and the task expects a {expected}", primary.kind)));
    }
    let (code, lack) = match task.done_when {
        gate if primary.meets(gate) => return None,
        DoneWhen::Merged if primary.kind == DeliveryKind::Report => {
            (GapCode::DeliveryKind, "is a report, and the task is done only when a patch or PR is merged")
        }
        DoneWhen::Merged => (GapCode::Merge, "must be merged by someone other than its author"),
        DoneWhen::Approved | DoneWhen::Delivered => {
            (GapCode::Review, "must be approved by someone other than its author")
        }
    };
    Some((code, lack.into()))
}

impl Change {
    /// The last step of a worker's part: a summary becomes the report of a run that has no primary delivery.
    pub(super) fn hand_in(&mut self, summary: Option<&Prose>) -> Result<()> {
        let run = self.live_run()?;
        if run.state == RunState::Queued {
            return Err(
                Code::RunInvalidTransition.because("a queued run has not started; progress it to `claimed` first")
            );
        }
        let Some(words) = summary.filter(|words| !words.is_blank()) else { return Ok(()) };
        let (attempt, was_under_review) = (run.attempt, run.has_been_submitted());
        let earlier_summary = run.summary.clone();
        self.summarise(summary)?;
        let run = self.live_run()?;
        let has_changed = run.summary != earlier_summary;
        let fields = DeliveryFields { is_primary: Some(true), summary: Some(words.clone()), ..Default::default() };
        match run.primary_delivery() {
            None => self.add_delivery(DeliveryKind::Report, &fields, None).map(drop),
            // A reviewer may have read the earlier summary, so the new one is a new revision.
            Some(primary) if was_under_review && has_changed && !primary.is_final() => {
                let primary = primary.clone();
                self.write_delivery(attempt, primary, &fields, None, EventKind::DeliveryUpdated)
            }
            Some(_) => Ok(()),
        }
    }

    pub(super) fn refuse_gaps(&mut self, verb: &str, matters: impl Fn(GapCode) -> bool) -> Result<()> {
        let Some(run) = &self.task.run else { return Ok(()) };
        let mut gaps = completion_gaps(&self.task, run);
        gaps.retain(|gap| matters(gap.code));
        if gaps.is_empty() {
            return Ok(());
        }
        let listed: Vec<_> = gaps.iter().take(5).map(|gap| gap.message.as_str()).collect();
        let advice =
            if gaps.iter().all(|gap| gap.code.others_can_close()) { "; `runs.submit` waits for that" } else { "" };
        let message = format!("the run can't {verb} yet: {}{advice}", listed.join("; "));
        Err(Code::RunCompletionNotReady.because(message).with("missing", gaps))
    }

    pub fn submit(&mut self, summary: Option<&Prose>) -> Result<()> {
        self.hand_in(summary)?;
        // A submitted run never expires, so it must not wait for something that only its worker can give.
        self.refuse_gaps("be submitted", |code| !code.others_can_close())?;
        let now = self.now;
        let run = self.live_run()?;
        let from = std::mem::replace(&mut run.state, RunState::AwaitingReport);
        run.submitted_at.get_or_insert(now);
        run.expires_at = None;
        self.record(EventKind::RunSubmitted).moved(Some(from), RunState::AwaitingReport);
        self.settle_submission();
        Ok(())
    }

    /// Ends a submitted run whose fate is decided. Call it after anything that could decide it.
    pub fn settle_submission(&mut self) {
        let Some(run) = self.task.run.as_ref().filter(|run| run.is_submitted()) else { return };
        // An author's own word that it is merged freezes the state, but not the evidence.
        let stands_at = |delivery: &Delivery, state| {
            delivery.state == state || (!delivery.was_merged_by_another() && delivery.objection() == Some(state))
        };
        let any_is = |state| run.deciding_deliveries().any(|delivery| stands_at(delivery, state));
        let gaps = completion_gaps(&self.task, run);
        let rework = Aftermath::Requeue { delay_seconds: 0 };
        let (state, reason, aftermath) = if gaps.is_empty() {
            (RunState::Completed, None, Aftermath::Finish(Ending::Done))
        } else if any_is(DeliveryState::Dismissed) {
            (RunState::Superseded, fixed_reason("dismissed"), Aftermath::Hold(HoldReason::Rejected))
        } else if any_is(DeliveryState::ChangesRequested) {
            (RunState::Superseded, fixed_reason("changes_requested"), rework)
        } else if any_is(DeliveryState::ChecksFailed) {
            (RunState::Superseded, fixed_reason("checks_failed"), rework)
        } else if gaps.iter().any(|gap| !gap.code.others_can_close()) {
            (RunState::Superseded, fixed_reason("delivery_incomplete"), rework)
        } else {
            return;
        };
        self.end_run(state, reason, aftermath);
    }
}
