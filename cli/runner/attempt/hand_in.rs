//! Delivering the agent's work, and submitting the run.

use std::fs;

use chorus_shared::{
    commands::{
        deliveries::{create::CreateDelivery, update::UpdateDelivery},
        runs::submit::SubmitRun,
    },
    domain::{
        Check, CheckOutput, CheckStatus, Code as ErrorCode, DeliveryKind, DeliveryState, Label, Location, Prose,
        limits::COMMITS_PER_DELIVERY,
        rules::{DeliveryFields, RUNNERS_CHECK},
    },
};

use super::{
    Attempt, Step,
    inspection::Work,
    preparation::{Code, Prepared},
};
use crate::{
    client::Refusal,
    machine::{
        git::{PushError, Saved},
        script::ScriptLog,
    },
    runner::fault::Setback,
    terminal,
};

const PR_TITLE_CHARS: usize = 250;

impl Attempt<'_> {
    /// Returns how the run stands, in words.
    pub(super) async fn hand_in(&self, prepared: &Prepared<'_>, work: &Work) -> Step<String> {
        let (mut summary, mut whereabouts) = (work.summary.clone(), String::new());
        match (&prepared.code, &work.saved) {
            (Some(code), Some(saved)) if !work.is_report => {
                whereabouts = format!(", on branch {}", self.deliver_commits(code, work, saved).await?);
            }
            _ if work.agents_delivery.is_some() => {}
            _ => self.deliver(work, DeliveryKind::Report, report_fields(prepared, work)).await?,
        }
        if let (Some(code), Some(saved)) = (&prepared.code, &work.saved)
            && saved.has_uncommitted_files
        {
            let (name, repo) = (&code.destination.unfinished, code.repo.path.display());
            let leftovers = format!("Uncommitted changes were not handed in, and are kept as {name} in {repo}.");
            self.transcript.note(&leftovers);
            self.say(&leftovers);
            summary += &format!("\n\n{leftovers}");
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
        let ending = run.filter(|run| run.ended_at.is_some()).map(|run| run.state.to_string());
        Ok(ending.unwrap_or("submitted for checks or review".into()) + &whereabouts)
    }

    /// The next attempt, and whoever looks into the failure, can then see what failed.
    pub(super) async fn deliver_as_failed(&self, code: &Code<'_>, work: &Work, saved: &Saved) -> Step<()> {
        code.repo.git(&self.stop).set_branch(&code.start.branch, &saved.tip).await?;
        let fields = self.patch_fields(code, work, saved, CheckStatus::Failed).await?;
        self.deliver(work, DeliveryKind::Patch, fields).await
    }

    /// Returns the delivery's branch.
    async fn deliver_commits(&self, code: &Code<'_>, work: &Work, saved: &Saved) -> Step<String> {
        let (options, git) = (&self.runner.options, code.repo.git(&self.stop));
        let mut fields = self.patch_fields(code, work, saved, CheckStatus::Passed).await?;
        git.set_branch(&code.start.branch, &saved.tip).await?;
        if !options.pushes() {
            self.deliver(work, DeliveryKind::Patch, fields).await?;
            return Ok(code.start.branch.clone());
        }
        let under_review = code.start.under_review.as_ref();
        let branch = under_review.map_or(&code.start.branch, |earlier| &earlier.branch);
        let seen = code.start.origin_refs.get(&format!("refs/heads/{branch}")).map(String::as_str);
        let origin = self.origin(code.repo);
        self.transcript.note(&format!("Pushing {branch}."));
        origin.push_branch(&saved.tip, branch, seen, &code.start.base.commit).await.map_err(|error| match error {
            PushError::Refused(error) => Setback::PushRefused(error),
            PushError::BranchMoved => Setback::BranchMoved,
            PushError::Unavailable(error) => Setback::OriginFailed(error),
        })?;
        if let Err(error) = git.set_branch(branch, &saved.tip).await {
            self.say(&format!("origin has the new {branch}, but the one here was not moved: {error:#}"));
        }
        fields.branch = Some(Label(branch.clone()));
        if !options.pr {
            fields.state = Some(DeliveryState::Pushed);
            self.deliver(work, DeliveryKind::Patch, fields).await?;
            return Ok(branch.clone());
        }
        fields.pr = under_review.and_then(|earlier| earlier.pr.clone());
        if fields.pr.is_none() {
            let title = String::from_iter(terminal::line(&self.claim.task.title.0).chars().take(PR_TITLE_CHARS));
            let body = format!("{}\n\nChorus {}", terminal::block(&work.summary), self.claim.task.id);
            let opened = origin.open_pull_request(branch, code.start.base.branch.as_deref(), &title, &body).await;
            fields.pr = Some(opened.map_err(Setback::OriginFailed)?);
        }
        self.deliver(work, DeliveryKind::Pr, fields).await?;
        Ok(branch.clone())
    }

    async fn deliver(&self, work: &Work, kind: DeliveryKind, mut fields: DeliveryFields) -> Step<()> {
        if let Some(agents_own) = &work.agents_delivery {
            fields.summary = agents_own.summary.clone().map(Prose).or(fields.summary);
            fields.artifact_refs = Some(agents_own.artifact_refs.clone());
        }
        match work.agents_delivery.as_ref().filter(|delivery| delivery.kind == DeliveryKind::Pr) {
            // A pull request that the agent opened stays the delivery. Its commits become those that were checked.
            Some(delivery) => {
                fields.branch.take_if(|_| !self.runner.options.pushes());
                fields.state = None;
                let delivery_id = delivery.id.clone();
                self.call(UpdateDelivery { delivery_id, kind: None, seen: Default::default(), fields }).await?
            }
            None => self.call(CreateDelivery { run_id: self.claim.run.id.clone(), kind, fields }).await?,
        };
        Ok(())
    }

    async fn patch_fields(
        &self,
        code: &Code<'_>,
        work: &Work,
        saved: &Saved,
        status: CheckStatus,
    ) -> Step<DeliveryFields> {
        let (git, base) = (code.repo.git(&self.stop), &code.start.base);
        let latest = &work.commits[work.commits.len().saturating_sub(COMMITS_PER_DELIVERY)..];
        let upstream = Vec::from_iter(code.start.blockers.iter().chain([&base.commit]).map(String::as_str));
        // The commits are worth handing in even with no diff.
        let diff = git.diff_of(latest, &upstream).await;
        let diff = diff.inspect_err(|error| self.transcript.note(&format!("There is no diff: {error:#}"))).ok();
        let check = Check { name: Label(RUNNERS_CHECK.into()), status, commit: Some(Label(saved.tip.clone())) };
        let output = self.check_outputs.borrow().get(&saved.tip).cloned().filter(|_| code.project.check.is_some());
        Ok(DeliveryFields {
            is_primary: Some(true),
            summary: Some(Prose(work.summary.clone())),
            branch: Some(Label(code.start.branch.clone())),
            commits: Some(latest.iter().cloned().map(Label).collect()),
            base_branch: base.branch.clone().map(Label),
            base_commit: git.merge_base(&saved.tip, &base.commit).await?.map(Label),
            diff,
            check_outputs: output.map(|text| vec![CheckOutput { name: check.name.clone(), text: Prose(text) }]),
            checks: code.project.check.is_some().then(|| vec![check]),
            ..DeliveryFields::default()
        })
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
