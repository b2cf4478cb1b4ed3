//! Deciding which commits an attempt starts from, and getting them into the user's repository.

use std::collections::HashSet;

use chorus_shared::{
    commands::tasks::{context::GetContext, get::GetTask},
    domain::{DeliveryKind, DeliveryState, Excuse, Label, PullRequest, TaskState},
    views::{BlockerResult, Context, DeliveryView},
};

use super::{
    Attempt, Step,
    base::Base,
    finder::{EarlierWork, Finder},
};
use crate::{
    machine::{
        git::{Refs, Repo, TaskRefs},
        project,
    },
    runner::fault::Setback,
};

pub struct StartPoint {
    /// The attempt's own branch.
    pub branch: String,
    pub base: Base,
    /// The refs that a checkout starts with.
    pub refs: Refs,
    /// The commits of blockers that the base doesn't have.
    pub blockers: Vec<String>,
    pub earlier_work: Option<EarlierWork>,
    /// Merged in besides the blockers: what people added to the branch under review, or a base that has changed.
    pub additions: Vec<String>,
    pub under_review: Option<UnderReview>,
    /// Empty unless origin had to be asked.
    pub origin_refs: Refs,
}

/// The branch on origin that rework replaces.
pub struct UnderReview {
    pub branch: String,
    pub pr: Option<PullRequest>,
}

/// The primary delivery of the latest attempt that made one with code in it.
pub fn earlier_delivery(context: &Context) -> Option<&DeliveryView> {
    let mut deliveries = context.attempts.iter().flat_map(|attempt| &attempt.deliveries);
    deliveries.find(|delivery| delivery.is_primary && delivery.kind != DeliveryKind::Report)
}

/// Rework stays on the branch that the work was submitted for, whichever branch this runner was started on.
fn submitted_base(context: &Context) -> Option<&Label> {
    let latest = context.attempts.iter().find(|attempt| attempt.run.submitted_at.is_some())?;
    let is_open = |delivery: &&DeliveryView| delivery.is_primary && delivery.state != DeliveryState::Merged;
    latest.deliveries.iter().find(is_open)?.base_branch.as_ref()
}

impl<'a> Attempt<'a> {
    pub(super) async fn find_start_point(&self, repo: &'a Repo) -> Step<StartPoint> {
        let (claim, origin) = (&self.claim, self.origin(repo));
        let pushes = self.runner.options.pushes();
        let mut finder = Finder { local: origin.git.refs().await?, origin, remote: None, pushes };
        if pushes {
            finder.remote =
                Some(finder.origin.refs(claim.run.attempt_number > 1).await.map_err(Setback::OriginFailed)?);
        }
        let base = finder.base(claim.task.base_branch.as_ref().or(submitted_base(&claim.context))).await?;
        let mut blockers = Vec::new();
        for blocker in self.foundations(repo).await? {
            if finder.may_bring_in(&blocker, base.branch.as_deref()).await?
                && let Some(commit) = finder.work_of(&blocker).await?
                && !finder.has_landed(&commit, &base.commit).await?
            {
                blockers.push(commit);
            }
        }
        let names = TaskRefs::of(&claim.task.id);
        // Work that has landed is in the base, unless someone has reverted it. Either way the base has the truth.
        let landed = claim.context.attempts.iter().find(|it| it.deliveries.iter().any(|it| it.landed_commit.is_some()));
        let attempts = landed.map_or(1, |landed| landed.run.attempt_number + 1)..claim.run.attempt_number;
        let delivery = earlier_delivery(&claim.context).filter(|delivery| delivery.landed_commit.is_none());
        let earlier_work = finder.earlier_work(&names, delivery, attempts).await?;
        let reviewed =
            finder.remote.as_ref().filter(|_| pushes).and_then(|refs| open_delivery_on(refs, &claim.context, &names));
        let mut additions = [finder.additions_to(reviewed).await?, finder.additions_to(delivery).await?].concat();
        additions.sort();
        additions.dedup();
        let under_review = reviewed
            .and_then(|delivery| Some(UnderReview { branch: delivery.branch.clone()?.0, pr: delivery.pr.clone() }));
        if let Some(EarlierWork::Commit(commit) | EarlierWork::Snapshot(commit)) = &earlier_work {
            finder.connect(commit, &base.commit).await?;
            if self.follows_a_send_back()
                || self.follows_a_broken_base()
                || has_new_project_file(&finder, commit, &base.commit).await?
            {
                additions.push(base.commit.clone());
            }
        }

        let origin_refs = finder.remote.unwrap_or_default();
        let branch = names.branch(claim.run.attempt_number, [&finder.local, &origin_refs]);
        if finder.local.contains_key(&format!("refs/heads/{branch}")) {
            return Err(Setback::CannotStart(format!("{} already has a branch named {branch}", repo.path.display())));
        }
        let mut refs = finder.local;
        if let Some(name) = base.branch.as_ref().filter(|_| pushes) {
            // The agent compares its work with the base that it was given, and not with the user's stale one.
            for place in ["heads", "remotes/origin"] {
                refs.insert(format!("refs/{place}/{name}"), base.commit.clone());
            }
        }
        Ok(StartPoint { branch, base, refs, blockers, earlier_work, additions, under_review, origin_refs })
    }

    pub(super) fn follows_a_send_back(&self) -> bool {
        earlier_delivery(&self.claim.context).is_some_and(|delivery| delivery.sent_back.is_some())
    }

    pub(super) fn follows_a_broken_base(&self) -> bool {
        self.claim.context.attempts.first().is_some_and(|last| last.run.excuse == Some(Excuse::BrokenBase))
    }

    /// The blockers whose work in `repo` the task builds on. Behind one that delivered no commit there, such as a
    /// review, they are that blocker's own blockers.
    async fn foundations(&self, repo: &Repo) -> Step<Vec<BlockerResult>> {
        let (mut unvisited, mut seen, mut found) = (self.claim.context.blockers.clone(), HashSet::new(), Vec::new());
        while let Some(blocker) = unvisited.pop() {
            if !seen.insert(blocker.task_id.clone()) {
                continue;
            }
            let is_in_repo = blocker.repo.as_ref().is_some_and(|name| repo.is_named(name));
            if !is_in_repo || blocker.head.is_none() {
                unvisited.extend(self.call(GetContext { task_id: blocker.task_id.clone() }).await?.blockers);
            }
            let is_in_base = self.runner.options.pushes() && blocker.delivery_state == Some(DeliveryState::Merged);
            if is_in_repo && !is_in_base && blocker.state != TaskState::Cancelled && blocker.delivery_id.is_some() {
                // Whatever the agent committed on the way to a report was neither checked nor delivered.
                let is_report = blocker.head.is_none()
                    && self.call(GetTask { task_id: blocker.task_id.clone() }).await?.expects
                        == Some(DeliveryKind::Report);
                found.extend((!is_report).then_some(blocker));
            }
        }
        Ok(found)
    }
}

/// The latest delivery whose branch is on origin, if that is one of the task's own and is still open.
fn open_delivery_on<'c>(origin: &Refs, context: &'c Context, names: &TaskRefs) -> Option<&'c DeliveryView> {
    let is_on_origin = |Label(branch): &Label| {
        names.attempt_of_branch(branch).is_some() && origin.contains_key(&format!("refs/heads/{branch}"))
    };
    let mut deliveries = context.attempts.iter().flat_map(|attempt| &attempt.deliveries);
    let latest =
        deliveries.find(|delivery| delivery.is_primary && delivery.branch.as_ref().is_some_and(is_on_origin))?;
    Some(latest).filter(|latest| !matches!(latest.state, DeliveryState::Dismissed | DeliveryState::Merged))
}

/// A new check may need files that the base has gained since the work parted from it.
async fn has_new_project_file(finder: &Finder<'_>, work: &str, base: &str) -> Step<bool> {
    let git = &finder.origin.git;
    let Some(fork) = git.merge_base(work, base).await?.filter(|fork| fork != base) else { return Ok(false) };
    Ok(git.file_at(&fork, project::FILE_NAME).await? != git.file_at(base, project::FILE_NAME).await?)
}
