//! Keeping tasks in step with pull requests. A pull request lists its watchers, and is read with each new one,
//! so an event at that moment either knows of the task or makes it start again.

use std::collections::BTreeSet;

use async_trait::async_trait;

use super::{Attempt, Engine, Step, Tx};
use crate::{
    domain::{
        CheckResult, CommitChecks, Delivery, EndedRun, GithubSettings, Name, Pull, PullName, PullReview, PullSnapshot,
        Result, TaskId, ensure_at_most, limits, rules::Change,
    },
    store::{Job, Remaining, keys},
};

/// One event, reduced to what Chorus keeps.
pub enum GithubNews {
    /// With the head that it replaces, for a push, and whether it opens or closes the pull request.
    Snapshot {
        name: PullName,
        snapshot: PullSnapshot,
        before: Option<String>,
        changes_state: bool,
    },
    Review {
        name: PullName,
        login: String,
        review: PullReview,
    },
    Check {
        repo: String,
        sha: String,
        pulls: Vec<u32>,
        name: String,
        result: CheckResult,
    },
}

impl Tx<'_> {
    async fn pull(&mut self, name: &PullName) -> Step<Pull> {
        Ok(self.get(keys::pull(name)).await?.unwrap_or_else(|| Pull::unheard_of(name.clone())))
    }

    async fn commit_checks(&mut self, repo: &str, sha: &str) -> Step<CommitChecks> {
        Ok(self.get(keys::commit_checks(repo, sha)).await?.unwrap_or_else(|| CommitChecks::unheard_of(repo, sha)))
    }

    async fn watch_pull(&mut self, name: &PullName, task: &TaskId) -> Step<Pull> {
        let mut pull = self.pull(name).await?;
        if pull.watchers.insert(task.clone()) {
            ensure_at_most(pull.watchers.len(), limits::GITHUB_WATCHERS, "tasks that follow one pull request")?;
            self.put(&pull);
        }
        Ok(pull)
    }

    /// Enters the task with the pull requests that it waits on, and sets those edges.
    pub(super) async fn sync_edges(&mut self, change: &mut Change) -> Step<()> {
        for name in change.task.awaited_pulls() {
            let pull = self.watch_pull(&name, &change.task.id).await?;
            change.follow_pull_with_edges(&pull)?;
        }
        Ok(())
    }

    /// The same for one delivery. `is_newly_written` means that its worker has just named its commits.
    pub async fn sync_delivery(
        &mut self,
        change: &mut Change,
        attempt: u32,
        number: u32,
        is_newly_written: bool,
    ) -> Step<()> {
        let delivery = |change: &Change| change.run(attempt).and_then(|run| run.delivery(number)).cloned();
        let Some(name) = delivery(change).and_then(|delivery| delivery.pr?.name()) else { return Ok(()) };
        let pull = self.watch_pull(&name, &change.task.id).await?;
        if is_newly_written {
            change.pin_github_head(attempt, number, &pull);
        }
        let mut checks = None;
        if let Some(sha) = delivery(change).and_then(|delivery| delivery.head_on_github(&pull)) {
            let checks = checks.insert(self.commit_checks(&name.repo, &sha).await?);
            if checks.pulls.insert(name.number) {
                self.put(checks);
            }
        }
        Ok(change.follow_pull(attempt, number, &pull, checks.as_ref())?)
    }

    /// One step of a job: brings one task in step, with its deliveries for `pulls`.
    pub(super) async fn sync_task(&mut self, job: &mut Job, id: &TaskId, pulls: &[PullName]) -> Step<()> {
        let Some(mut change) = self.open_any(id).await? else { return Ok(()) };
        let attempt = change.task.attempts;
        if change.run(attempt).is_none() && !pulls.is_empty() {
            change.ended_runs.extend(self.get::<EndedRun>(keys::ended_run(id, attempt)).await?.map(|ended| ended.run));
        }
        let is_concerned = |delivery: &&Delivery| {
            delivery.pr.as_ref().and_then(|pr| pr.name()).is_some_and(|name| pulls.contains(&name))
        };
        let numbers: Vec<_> = change
            .run(attempt)
            .iter()
            .flat_map(|run| &run.deliveries)
            .filter(is_concerned)
            .map(|it| it.number)
            .collect();
        let mut synced = self.sync_edges(&mut change).await;
        for number in numbers {
            synced = synced.and(self.sync_delivery(&mut change, attempt, number, false).await);
        }
        match synced {
            // It would never get past this task otherwise.
            Err(super::Halt::Refused(error)) if error.code.status() < 500 => {
                tracing::error!(task = id.as_str(), %error, "can't follow its pull request")
            }
            Err(halt) => return Err(halt),
            Ok(()) => {
                change.settle_submission();
                job.unblocked.extend(change.was_unblocked().then(|| id.clone()));
                if !change.events.is_empty() {
                    self.save(change);
                }
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Attempt for GithubNews {
    type Done = Option<Job>;

    async fn attempt(&self, tx: &mut Tx<'_>) -> Step<Option<Job>> {
        let mut pulls = Vec::new();
        match self {
            GithubNews::Snapshot { name, snapshot, before, changes_state } => {
                let pull = pulls.push_mut(tx.pull(name).await?);
                pull.observe(snapshot.clone(), |known| *changes_state || before.as_ref() == Some(&known.head));
                tx.put(pull);
            }
            GithubNews::Review { name, login, review } => {
                let pull = pulls.push_mut(tx.pull(name).await?);
                pull.observe_review(login.clone(), review.clone());
                tx.put(pull);
            }
            GithubNews::Check { repo, sha, pulls: named, name, result } => {
                let mut checks = tx.commit_checks(repo, sha).await?;
                checks.observe(name.clone(), result.clone());
                checks.pulls.extend(named);
                for number in checks.pulls.iter().rev().take(limits::GITHUB_PULLS) {
                    pulls.push(tx.pull(&PullName::new(repo, *number)).await?);
                }
                tx.put(&checks);
            }
        }
        let tasks = Vec::from_iter(BTreeSet::from_iter(pulls.iter().flat_map(|pull| pull.watchers.iter().cloned())));
        // Its tasks may be in any ring. The first ring is always there for the reaper to find it in.
        let job = (!tasks.is_empty()).then(|| {
            tx.draft_job(
                &Name::first_ring(),
                Remaining::Watchers { tasks, pulls: pulls.into_iter().map(|pull| pull.name).collect() },
                None,
            )
        });
        job.iter().for_each(|job| tx.put(job));
        tx.commit().await?;
        Ok(job)
    }
}

impl Engine {
    /// None while the integration is off.
    pub async fn github_settings(&self) -> Result<Option<GithubSettings>> {
        self.store.find(keys::github_settings()).await
    }

    pub async fn hear_from_github(&self, news: &GithubNews) -> Result<()> {
        let started = tokio::time::Instant::now();
        if let Some(job) = self.transact(news).await? {
            self.finish_job(&job.id, started).await?;
        }
        Ok(())
    }
}
