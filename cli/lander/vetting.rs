//! Whether a patch may land: every commit that it would bring in has to be approved, for its task or for another.

use std::collections::{BTreeSet, VecDeque};

use anyhow::Result;
use chorus_shared::{
    commands::tasks::{context::GetContext, get::GetTask},
    domain::{Code, DeliveryState, Label, RunId, TaskId, is_short_for, limits},
    views::{DeliveryView, TaskView},
};

use super::{Lander, chain::Patch};
use crate::{
    client::Refusal,
    machine::{git::TaskRefs, project},
};

/// How many other tasks are searched for the commits that a patch brings with it.
const SEARCHED_TASKS: usize = 200;

enum Objection {
    NeedsReview(String),
    Other(String),
}

impl Lander {
    /// If it may not land, that is reported.
    pub(super) async fn vet(&self, patch: &Patch<'_>, tip: &str) -> bool {
        match self.objection_to(patch, tip).await {
            Ok(None) => return true,
            Ok(Some(Objection::NeedsReview(reason))) => self.reporter.ask_for_review(patch.submission, &reason),
            Ok(Some(Objection::Other(reason))) => self.reporter.obstruct(&[patch.submission], &reason),
            Err(error) => self.reporter.obstruct(&[patch.submission], &format!("{error:#}")),
        }
        false
    }

    async fn objection_to(&self, patch: &Patch<'_>, tip: &str) -> Result<Option<Objection>> {
        let submission = patch.submission;
        if let Some(reason) = self.authorship_problem(submission) {
            return Ok(Some(Objection::Other(reason)));
        }
        let mut others = self.git().commits_beyond(&patch.head, tip).await?;
        others.retain(|commit| !is_among(commit, &submission.commits));
        if submission.approved && others.is_empty() {
            return Ok(None);
        }
        let needs_review = !self.options.policy.without_review || self.changes_project_file(patch, tip).await?;
        if needs_review && !submission.approved {
            return Ok(Some(Objection::NeedsReview(format!(
                "it changes {}, which always needs a review",
                project::FILE_NAME
            ))));
        }
        Ok(self.account_for(others, patch, tip, needs_review).await?.map(Objection::Other))
    }

    async fn changes_project_file(&self, patch: &Patch<'_>, tip: &str) -> Result<bool> {
        let git = self.git();
        let delivered = git.file_at(&patch.head, project::FILE_NAME).await?;
        for fork in git.merge_bases(&patch.head, &[tip]).await? {
            if git.file_at(&fork, project::FILE_NAME).await? != delivered {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Finds the tasks that delivered `commits`. Returns what is wrong if any of the commits is not cleared to land.
    async fn account_for(
        &self,
        mut commits: Vec<String>,
        patch: &Patch<'_>,
        tip: &str,
        needs_review: bool,
    ) -> Result<Option<String>> {
        let Some(oldest) = commits.first() else { return Ok(None) };
        let own_task = &patch.submission.task_id;
        let holders = self.git().refs_containing(oldest, "refs").await?;
        let context = self.client.call(GetContext { task_id: own_task.clone() }).await?;
        // The diff that was reviewed has the work of earlier attempts too.
        for earlier in context.attempts.iter().flat_map(|attempt| &attempt.deliveries) {
            commits.retain(|commit| !is_among(commit, &earlier.commits));
        }

        let mut unsearched = VecDeque::from_iter(context.blockers.into_iter().map(|blocker| blocker.task_id));
        unsearched.extend(holders.iter().filter_map(|name| TaskRefs::task_of(name)));
        let (mut seen, mut uncleared) = (BTreeSet::from([own_task.clone()]), Vec::new());
        while !commits.is_empty()
            && seen.len() <= SEARCHED_TASKS
            && let Some(task_id) = unsearched.pop_front()
        {
            let is_new = seen.insert(task_id.clone());
            if !is_new {
                continue;
            }
            let Some(task) = self.find_task(task_id).await? else { continue };
            unsearched.extend(task.blocked_by.iter().cloned());
            let Some(delivery) = self.client.latest_delivery(&task.id).await? else { continue };
            let problem = if delivery.merged_by.as_ref().is_some_and(|merger| !delivery.authors.contains(merger)) {
                self.problem_with_merged(&delivery, tip).await?
            } else {
                problem_with(&task, &delivery, needs_review)
            };
            match problem {
                None => commits.retain(|commit| !is_among(commit, &delivery.commits)),
                Some(problem) => uncleared.push((task, delivery, problem)),
            }
        }

        for (task, delivery, problem) in uncleared {
            if commits.iter().any(|commit| is_among(commit, &delivery.commits)) {
                return Ok(Some(format!("it brings in the commits of {}, {problem}", task.id)));
            }
        }
        let is_full = patch.submission.commits.len() == limits::COMMITS_PER_DELIVERY;
        let remedy = if is_full {
            "Its delivery has no room for more commits, so ask for a squash"
        } else {
            "Ask for changes, or merge that commit yourself"
        };
        Ok(commits.first().map(|commit| format!("it brings in commit {commit}, which no task delivered. {remedy}")))
    }

    /// Its commits are new to the base either because they were squashed, or because someone has taken them off it.
    async fn problem_with_merged(&self, delivery: &DeliveryView, tip: &str) -> Result<Option<&'static str>> {
        let git = self.git();
        for Label(name) in delivery.landed_commit.iter().chain(&delivery.head) {
            if let Some(commit) = git.commit(name).await?
                && git.has_landed(&commit, tip).await?
            {
                return Ok(None);
            }
        }
        Ok(Some("which was merged once, but is not on the base now. Ask for changes, or merge it again yourself"))
    }

    /// None for a task that has been deleted, or is in another ring.
    async fn find_task(&self, task_id: TaskId) -> Result<Option<TaskView>> {
        match self.client.call(GetTask { task_id }).await {
            Err(error) if Refusal::with_code(&error, Code::TaskNotFound).is_some() => Ok(None),
            found => found.map(Some),
        }
    }
}

/// Why another task's delivery can't come in with a patch, as the end of a sentence about that task.
fn problem_with(task: &TaskView, delivery: &DeliveryView, needs_review: bool) -> Option<&'static str> {
    use DeliveryState::*;
    let is_latest = delivery.run_id == RunId::of(&task.id, task.attempt_count);
    let is_submitted = task.run_id.is_some() && task.claim_expires.is_none();
    let is_done = task.completed_at.is_some();
    if !is_latest || !(is_submitted || is_done) {
        Some(if task.state.is_terminal() { "which was cancelled. Ask for changes" } else { "which is not finished" })
    } else if task.dispute.is_some()
        || matches!(delivery.state, Dismissed | ChangesRequested | ChecksFailed | ChecksPending)
    {
        Some("which has not passed its checks or its review")
    } else if delivery.approved || !needs_review {
        None
    } else if is_done {
        Some("which was finished with no review. Merge its branch yourself, if you want it")
    } else {
        Some("which no one has approved yet")
    }
}

/// A delivery may name a commit by the start of its hash.
fn is_among(commit: &str, listed: &[Label]) -> bool {
    listed.iter().any(|Label(name)| is_short_for(name, commit))
}
