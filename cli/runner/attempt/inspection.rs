//! After the agent's turn: finding what it made, and whether that can be handed in.

use chorus_shared::{
    commands::{deliveries::get::GetDelivery, runs::get::GetRun},
    domain::{
        CheckStatus, DeliveryKind, DeliveryState, RunState,
        rules::{LEASE_EXPIRED, RUNNERS_CHECK},
    },
    views::{DeliveryView, RunView},
};

use super::{
    Attempt, Step,
    conversation::Conversation,
    preparation::{Code, Prepared},
    prompt,
    start_point::earlier_delivery,
};
use crate::{
    machine::{git::Saved, script::ScriptFailure},
    runner::{fault::Setback, workspace::Workspace},
};

/// What the agent has left.
pub struct Work {
    /// None for a task with no repository.
    pub saved: Option<Saved>,
    /// The task's own commits, oldest first.
    pub commits: Vec<String>,
    /// Whether it is handed in as a report and not as commits.
    pub is_report: bool,
    /// The primary delivery, if the agent made one itself.
    pub agents_delivery: Option<DeliveryView>,
    /// The summary that the agent gave the server, or else the last thing that it said.
    pub summary: String,
}

/// Why work can't be handed in.
pub struct Objection {
    /// What to tell the agent.
    pub feedback: String,
    pub is_worth_sending_back: bool,
    kind: ObjectionKind,
}

enum ObjectionKind {
    NothingToHandIn(String),
    CheckFailed(ScriptFailure),
}

impl Attempt<'_> {
    pub(super) fn require_live(&self, run: RunView) -> Step<RunView> {
        if run.ended_at.is_none() {
            return Ok(run);
        }
        if run.termination_reason.as_deref() == Some(LEASE_EXPIRED) {
            return Err(Setback::CutOff);
        }
        let message = match run.notes.first() {
            Some(question) if run.state == RunState::Interrupted => format!("waiting for an answer: {}", question.text),
            _ => format!("the agent ended its run as {}", run.state),
        };
        Err(Setback::RunEnded { state: Some(run.state), message })
    }

    /// Saves the work before the server is asked anything, because it may be away.
    pub(super) async fn collect(
        &self,
        prepared: &Prepared<'_>,
        workspace: &mut Workspace,
        conversation: &mut Conversation,
    ) -> Step<Work> {
        let saved = self.save_work(prepared, workspace).await?;
        conversation.note_finished(self, saved.as_ref());
        let work = self.describe(prepared, saved, conversation.answer()).await?;
        conversation.note_summary(&work.summary);
        Ok(work)
    }

    /// A command of the user's own is not known to take advice.
    pub(super) fn needs_reminder_to_commit(&self, work: &Work) -> bool {
        let is_dirty = work.saved.as_ref().is_some_and(|saved| saved.has_uncommitted_files);
        is_dirty && !work.is_report && self.agent.is_named() && self.has_run_agent.get()
    }

    async fn save_work(&self, prepared: &Prepared<'_>, workspace: &mut Workspace) -> Step<Option<Saved>> {
        let Some(code) = &prepared.code else { return Ok(None) };
        code.checkout.head().await.map_err(Setback::CheckoutRuined)?;
        let saved = code.checkout.save(&code.destination).await?;
        workspace.saved = Some(saved.clone());
        Ok(Some(saved))
    }

    async fn describe(&self, prepared: &Prepared<'_>, saved: Option<Saved>, answer: &str) -> Step<Work> {
        let run = self.require_live(self.call(GetRun { run_id: self.claim.run.id.clone() }).await?)?;
        self.is_hand_in_waiting.set(run.hand_in_waiting);
        let agents_delivery = match run.primary_delivery {
            Some(delivery_id) => Some(self.call(GetDelivery { delivery_id }).await?),
            None => None,
        };
        let answer = Some(answer.to_owned()).filter(|answer| !answer.is_empty());
        let summary =
            run.summary.filter(|_| run.hand_in_waiting).or(answer).unwrap_or("The agent printed nothing.".into());
        let mut work = Work { saved, commits: Vec::new(), is_report: true, agents_delivery, summary };
        let expects = self.claim.task.expects;
        if let (Some(code), Some(saved)) = (&prepared.code, &work.saved)
            && expects != Some(DeliveryKind::Report)
        {
            work.commits = own_commits(code, &saved.tip).await?;
            // An agent may say by itself that the task needed no commit. What it can't do is name commits unchecked.
            let says_so = match &work.agents_delivery {
                Some(delivery) => delivery.kind == DeliveryKind::Report || code.project.check.is_none(),
                None => run.hand_in_waiting && expects.is_none() && !saved.has_uncommitted_files,
            };
            work.is_report = work.commits.is_empty() && says_so;
        }
        Ok(work)
    }

    pub(super) async fn objection_to(&self, prepared: &Prepared<'_>, work: &Work) -> Step<Option<Objection>> {
        let (Some(code), Some(saved), false) = (&prepared.code, &work.saved, work.is_report) else { return Ok(None) };
        if let Some(why) = self.what_is_missing(code, work, saved).await? {
            let is_worth_sending_back = self.agent.is_named() && !work.commits.is_empty();
            let feedback = prompt::about_missing_work(&why);
            return Ok(Some(Objection { feedback, is_worth_sending_back, kind: ObjectionKind::NothingToHandIn(why) }));
        }
        let Some(check) = &code.project.check else { return Ok(None) };
        let Some(failure) = self.try_commit(code, &prepared.folder, &saved.tip, Some(check)).await? else {
            return Ok(None);
        };
        // In these cases the base is the likelier cause, and more turns of the agent would be wasted.
        if failure.is_missing_program || (self.follows_a_broken_base() && !self.has_run_agent.get()) {
            self.require_sound_base(code, &prepared.folder, &saved.tip).await?;
        }
        let feedback = prompt::about_failed_check(&failure, saved.has_uncommitted_files);
        Ok(Some(Objection { feedback, is_worth_sending_back: true, kind: ObjectionKind::CheckFailed(failure) }))
    }

    async fn what_is_missing(&self, code: &Code<'_>, work: &Work, saved: &Saved) -> Step<Option<String>> {
        let is_the_same = |earlier: &DeliveryView| earlier.head.as_ref().is_some_and(|head| head.0 == saved.tip);
        if earlier_delivery(&self.claim.context).is_some_and(|earlier| is_the_same(earlier) && was_sent_back(earlier)) {
            return Ok(Some("the work was sent back, and the agent exited 0 with no new commit".into()));
        }
        if work.commits.is_empty() {
            return Ok(Some(if saved.has_uncommitted_files {
                "the agent exited 0 with no commit, though it changed files; the next attempt starts with them".into()
            } else {
                "the agent exited 0 with no commit of its own. A task that needs none should have `expects: report`"
                    .into()
            }));
        }
        for commit in &code.unmerged {
            if !code.checkout.contains(&saved.tip, commit).await? {
                return Ok(Some(format!("the agent exited 0 without merging {commit}, which the task builds on")));
            }
        }
        for commit in code.unmerged.iter().chain(&code.open_merge) {
            if let Some(file) = code.repo.git(&self.stop).file_with_marker(&saved.tip, commit).await? {
                return Ok(Some(format!("the agent committed {file} with the markers of a conflict still in it")));
            }
        }
        Ok(None)
    }

    pub(super) async fn give_up_on(&self, prepared: &Prepared<'_>, work: &Work, objection: Objection) -> Step<Setback> {
        let failure = match objection.kind {
            ObjectionKind::NothingToHandIn(why) => return Ok(Setback::NothingToHandIn(why)),
            ObjectionKind::CheckFailed(failure) => failure,
        };
        if let (Some(code), Some(saved)) = (&prepared.code, &work.saved) {
            self.require_sound_base(code, &prepared.folder, &saved.tip).await?;
            self.deliver_as_failed(code, work, saved).await?;
        }
        Ok(Setback::CheckFailed(failure.what))
    }
}

/// Merges that the runner made before the agent started are not work by themselves.
async fn own_commits(code: &Code<'_>, tip: &str) -> Step<Vec<String>> {
    let upstream = [&code.start.blockers[..], std::slice::from_ref(&code.start.base.commit)].concat();
    let is_untouched = tip == code.destination.start && code.checkout.has_only_merges(tip, &upstream).await?;
    Ok(if is_untouched { Vec::new() } else { code.checkout.own_commits(tip, &upstream).await? })
}

/// By a reviewer or by someone else's check. The runner's own check is simply run again.
fn was_sent_back(delivery: &DeliveryView) -> bool {
    match delivery.state {
        DeliveryState::ChecksFailed => {
            delivery.checks.iter().any(|check| check.status == CheckStatus::Failed && check.name.0 != RUNNERS_CHECK)
        }
        state => matches!(state, DeliveryState::ChangesRequested | DeliveryState::Dismissed),
    }
}
