//! After the agent's turn: finding what it made, judging it, and delivering it.

use std::fs;

use chorus_shared::{
    commands::typed::{CreateDelivery, DeliveryView, GetDelivery, GetRun, RunView, SubmitRun, UpdateDelivery},
    domain::{
        Check, CheckStatus, Code as ErrorCode, DeliveryKind, DeliveryState, Label, Location, Prose,
        limits::COMMITS_PER_DELIVERY,
        rules::{DeliveryFields, LEASE_EXPIRED, RUNNERS_CHECK},
    },
};

use super::{
    Attempt, Step,
    check::ScriptFailure,
    preparation::{Code, Prepared},
    prompt,
    start_point::earlier_delivery,
};
use crate::{
    client::Refusal,
    render,
    work::{
        fault::Setback,
        git::{PushError, Saved, TaskRefs},
        workspace::Workspace,
    },
};

const PR_TITLE_CHARS: usize = 250;

/// What the agent has left.
pub struct Work {
    /// None for a task with no repository.
    pub saved: Option<Saved>,
    /// The task's own commits, oldest first.
    commits: Vec<String>,
    /// Whether it is handed in as a report and not as commits.
    is_report: bool,
    /// The primary delivery, if the agent made one itself.
    agents_delivery: Option<DeliveryView>,
    /// The summary that the agent gave the server, or else the last thing that it said.
    summary: String,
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
        let note = run.notes.first().map(|note| format!(": {}", note.text)).unwrap_or_default();
        Err(Setback::RunEnded { state: Some(run.state), message: format!("the agent left it {}{note}", run.state) })
    }

    pub(super) async fn save_work(&self, prepared: &Prepared<'_>, workspace: &mut Workspace) -> Step<Option<Saved>> {
        let Some(code) = &prepared.code else { return Ok(None) };
        code.checkout.require_readable().await.map_err(Setback::CheckoutRuined)?;
        let saved = code.checkout.save(&code.destination).await?;
        workspace.saved = Some(saved.clone());
        Ok(Some(saved))
    }

    pub(super) async fn describe(&self, prepared: &Prepared<'_>, saved: Option<Saved>, answer: &str) -> Step<Work> {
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
            // A command of the user's own is not known to take advice.
            let is_worth_sending_back =
                self.agent.is_named() && (saved.has_uncommitted_files || !work.commits.is_empty());
            let feedback = prompt::about_missing_work(&why);
            return Ok(Some(Objection { feedback, is_worth_sending_back, kind: ObjectionKind::NothingToHandIn(why) }));
        }
        let Some(check) = &code.project.check else { return Ok(None) };
        let Some(failure) = self.try_commit(code, &prepared.folder, &saved.tip, Some(check)).await? else {
            return Ok(None);
        };
        if self.follows_a_broken_base() && !self.has_run_agent.get() {
            // More turns would only be spent as the last attempt's were.
            self.require_sound_base(code, &prepared.folder, &saved.tip).await?;
        }
        let feedback = prompt::about_failed_check(&failure, saved.has_uncommitted_files);
        Ok(Some(Objection { feedback, is_worth_sending_back: true, kind: ObjectionKind::CheckFailed(failure) }))
    }

    async fn what_is_missing(&self, code: &Code<'_>, work: &Work, saved: &Saved) -> Step<Option<String>> {
        use DeliveryState::{ChangesRequested, ChecksFailed, Dismissed};
        let was_sent_back = earlier_delivery(&self.claim.context).is_some_and(|earlier| {
            earlier.head.as_ref().is_some_and(|head| head.0 == saved.tip)
                && matches!(earlier.state, ChangesRequested | ChecksFailed | Dismissed)
        });
        if was_sent_back {
            return Ok(Some("the work was sent back, and the agent exited 0 with no new commit".into()));
        }
        if work.commits.is_empty() {
            return Ok(Some(if saved.has_uncommitted_files {
                "the agent exited 0 with no commit, though it changed files; the next attempt starts with them".into()
            } else {
                "the agent exited 0 with no commit. A task that needs none should have `expects: report`".into()
            }));
        }
        for commit in &code.unmerged {
            if !code.checkout.contains(&saved.tip, commit).await? {
                return Ok(Some(format!("the agent exited 0 without merging {commit}, which the task builds on")));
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
            let fields = patch_fields(code, work, saved, CheckStatus::Failed);
            self.deliver(work, DeliveryKind::Patch, fields).await?;
        }
        Ok(Setback::CheckFailed(failure.what))
    }

    /// Returns how the run stands, in words.
    pub(super) async fn hand_in(
        &self,
        prepared: &Prepared<'_>,
        workspace: &mut Workspace,
        work: &Work,
    ) -> Step<String> {
        let mut summary = work.summary.clone();
        if let (Some(code), Some(saved)) = (&prepared.code, &work.saved)
            && saved.has_uncommitted_files
        {
            summary += &format!(
                "\n\nUncommitted changes are kept as {} in {}.",
                code.destination.unfinished,
                code.repo.path.display()
            );
        }
        match (&prepared.code, &work.saved) {
            (Some(code), Some(saved)) if !work.is_report => self.deliver_commits(code, work, saved).await?,
            _ if work.agents_delivery.is_some() => {}
            _ => self.deliver(work, DeliveryKind::Report, report_fields(prepared, work)).await?,
        }
        self.stop.run_until_cancelled(self.transcript.send()).await;
        // This completes the run at once, unless there is a check or a gate to wait for.
        let submission =
            SubmitRun { run_id: self.claim.run.id.clone(), summary: Some(Prose(summary)), usage: self.usage() };
        let run = match self.call(submission).await {
            Err(error) if Refusal::with_code(&error, ErrorCode::RunCompletionNotReady).is_some() => {
                return Err(Setback::NothingToHandIn(format!("{error:#}")));
            }
            submitted => submitted?.view.run,
        };
        self.reported_usage.replace(self.usage());
        self.drop_needless_snapshots(prepared, workspace).await;
        Ok(run
            .filter(|run| run.ended_at.is_some())
            .map_or("submitted for checks or review".into(), |run| run.state.to_string()))
    }

    async fn deliver_commits(&self, code: &Code<'_>, work: &Work, saved: &Saved) -> Step<()> {
        let (options, git) = (&self.runner.options, code.repo.git(&self.stop));
        let mut fields = patch_fields(code, work, saved, CheckStatus::Passed);
        git.set_branch(&code.start.branch, &saved.tip).await?;
        if !options.pushes() {
            return self.deliver(work, DeliveryKind::Patch, fields).await;
        }
        let under_review = self.delivery_under_review(code);
        let branch =
            under_review.and_then(|earlier| earlier.branch.as_ref()).map_or(&code.start.branch, |branch| &branch.0);
        let seen = code.start.origin_refs.get(&format!("refs/heads/{branch}")).map(String::as_str);
        let origin = self.origin(code.repo);
        self.transcript.note(&format!("Pushing {branch}."));
        origin.push_branch(&saved.tip, branch, seen, &code.start.base.commit).await.map_err(|error| match error {
            PushError::Refused(error) => Setback::PushRefused(error),
            PushError::Unavailable(error) => Setback::OriginFailed(error),
        })?;
        if let Err(error) = git.set_branch(branch, &saved.tip).await {
            self.say(&format!("origin has the new {branch}, but the one here was not moved: {error:#}"));
        }
        fields.branch = Some(Label(branch.clone()));
        if !options.pr {
            fields.state = Some(DeliveryState::Pushed);
            return self.deliver(work, DeliveryKind::Patch, fields).await;
        }
        fields.pr = under_review.and_then(|earlier| earlier.pr.clone());
        if fields.pr.is_none() {
            let title = String::from_iter(render::line(&self.claim.task.title.0).chars().take(PR_TITLE_CHARS));
            let body = format!("{}\n\nChorus {}", render::block(&work.summary), self.claim.task.id);
            let opened = origin.open_pull_request(branch, code.start.base.branch.as_deref(), &title, &body).await;
            fields.pr = Some(opened.map_err(Setback::OriginFailed)?);
        }
        self.deliver(work, DeliveryKind::Pr, fields).await
    }

    /// Rework goes to the branch that is under review, and only ever to one of this task's own.
    fn delivery_under_review(&self, code: &Code<'_>) -> Option<&DeliveryView> {
        let names = TaskRefs::of(&self.claim.task.id);
        let is_on_origin = |Label(branch): &Label| {
            names.attempt_of_branch(branch).is_some()
                && code.start.origin_refs.contains_key(&format!("refs/heads/{branch}"))
        };
        let mut deliveries = self.claim.context.attempts.iter().flat_map(|attempt| &attempt.deliveries);
        let latest =
            deliveries.find(|delivery| delivery.is_primary && delivery.branch.as_ref().is_some_and(is_on_origin))?;
        Some(latest).filter(|latest| !matches!(latest.state, DeliveryState::Dismissed | DeliveryState::Merged))
    }

    async fn deliver(&self, work: &Work, kind: DeliveryKind, mut fields: DeliveryFields) -> Step<()> {
        match work.agents_delivery.as_ref().filter(|delivery| delivery.kind != DeliveryKind::Report) {
            // It may name a pull request, and so it stays. Its commits become those that were checked.
            Some(delivery) => {
                fields.summary.take_if(|_| delivery.summary.is_some());
                fields.branch.take_if(|_| delivery.pr.is_some() && !self.runner.options.pushes());
                let kind = Some(kind).filter(|kind| *kind == DeliveryKind::Pr);
                self.call(UpdateDelivery { delivery_id: delivery.id.clone(), kind, fields }).await?
            }
            None => self.call(CreateDelivery { run_id: self.claim.run.id.clone(), kind, fields }).await?,
        };
        Ok(())
    }
}

/// Merges that the runner made before the agent started are not work by themselves.
async fn own_commits(code: &Code<'_>, tip: &str) -> Step<Vec<String>> {
    let upstream = [&code.start.blockers[..], std::slice::from_ref(&code.start.base.commit)].concat();
    let is_untouched = tip == code.destination.start && code.checkout.has_only_merges(tip, &upstream).await?;
    Ok(if is_untouched { Vec::new() } else { code.checkout.own_commits(tip, &upstream).await? })
}

fn patch_fields(code: &Code<'_>, work: &Work, saved: &Saved, status: CheckStatus) -> DeliveryFields {
    let latest = &work.commits[work.commits.len().saturating_sub(COMMITS_PER_DELIVERY)..];
    let check = Check { name: Label(RUNNERS_CHECK.into()), status, commit: Some(Label(saved.tip.clone())) };
    DeliveryFields {
        is_primary: Some(true),
        summary: Some(Prose(work.summary.clone())),
        branch: Some(Label(code.start.branch.clone())),
        commits: Some(latest.iter().cloned().map(Label).collect()),
        checks: code.project.check.is_some().then(|| vec![check]),
        ..DeliveryFields::default()
    }
}

fn report_fields(prepared: &Prepared<'_>, work: &Work) -> DeliveryFields {
    let has_files =
        prepared.code.is_none() && fs::read_dir(&prepared.tree).is_ok_and(|mut files| files.next().is_some());
    DeliveryFields {
        is_primary: Some(true),
        summary: Some(Prose(work.summary.clone())),
        artifact_refs: has_files.then(|| vec![Location(prepared.tree.to_string_lossy().into_owned())]),
        ..DeliveryFields::default()
    }
}
