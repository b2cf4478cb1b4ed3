//! Keeping tasks in step with pull requests. A pull request lists its watchers, and is read with each new one,
//! so an event at that moment either knows of the task or makes it start again.

use std::collections::BTreeSet;

use async_trait::async_trait;

use super::{Attempt, Engine, Step, Tx};
use crate::{
    domain::{
        Code, CommitChecks, Delivery, EndedRun, GithubNews, GithubSettings, JobId, Name, Pull, PullName, Result,
        TaskId, ensure_at_most, limits, rules::Change,
    },
    store::{Job, Remaining, keys},
};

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
            if pull.watchers.len() == 1 {
                self.drop_finished_watchers_later(name);
            }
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
        let Some(mut change) = self.open_if_readable(id).await? else { return Ok(()) };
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

impl Tx<'_> {
    /// Merges the news into what is known. Returns the work of telling the tasks that it concerns, if there are any.
    pub(super) async fn take_in(&mut self, news: &GithubNews) -> Step<Option<Remaining>> {
        let mut pulls = Vec::new();
        match news {
            GithubNews::Snapshot { name, snapshot, before, changes_state } => {
                let pull = pulls.push_mut(self.pull(name).await?);
                pull.observe(snapshot.clone(), |known| *changes_state || before.as_ref() == Some(&known.head));
                self.put(pull);
            }
            GithubNews::Review { name, login, review, is_trusted } => {
                let pull = pulls.push_mut(self.pull(name).await?);
                pull.observe_review(login.clone(), review.clone(), *is_trusted);
                self.put(pull);
            }
            GithubNews::Check { repo, sha, pulls: named, name, suite, result } => {
                let mut checks = self.commit_checks(repo, sha).await?;
                checks.observe(name, *suite, result.clone());
                checks.pulls.extend(named);
                for number in checks.pulls.iter().rev().take(limits::GITHUB_PULLS) {
                    pulls.push(self.pull(&PullName::new(repo, *number)).await?);
                }
                self.put(&checks);
            }
        }
        let tasks = Vec::from_iter(BTreeSet::from_iter(pulls.iter().flat_map(|pull| pull.watchers.iter().cloned())));
        let pulls = pulls.into_iter().map(|pull| pull.name).collect();
        Ok((!tasks.is_empty()).then_some(Remaining::Watchers { tasks, pulls }))
    }
}

#[async_trait]
impl Attempt for GithubNews {
    type Done = Option<Job>;

    async fn attempt(&self, tx: &mut Tx<'_>) -> Step<Option<Job>> {
        // Its tasks may be in any ring. The first ring is always there for the reaper to find a job in.
        let job = tx.take_in(self).await?.map(|work| tx.draft_job(&Name::first_ring(), work, None));
        job.iter().for_each(|job| tx.put(job));
        tx.commit().await?;
        Ok(job)
    }
}

/// GitHub never sends an event twice, so one that comes during an export is kept for afterwards. Nothing refers to
/// its row, so the export is consistent with it or without it.
struct KeepForLater<'a>(&'a GithubNews);

#[async_trait]
impl Attempt for KeepForLater<'_> {
    type Done = ();

    async fn attempt(&self, tx: &mut Tx<'_>) -> Step<()> {
        tx.ignores_pause = true;
        tx.schedule(JobId::new(tx.engine.unique()), &Name::first_ring(), Remaining::News(self.0.clone()), 0);
        tx.commit().await
    }
}

impl Engine {
    /// None while the integration is off.
    pub async fn github_settings(&self) -> Result<Option<GithubSettings>> {
        self.store.find(keys::github_settings()).await
    }

    pub async fn hear_from_github(&self, news: &GithubNews) -> Result<()> {
        let started = tokio::time::Instant::now();
        match self.transact(news).await {
            Ok(Some(job)) => self.finish_job(&job.id, started).await.map(drop),
            Ok(None) => Ok(()),
            Err(error) if error.code == Code::StoreBusy => {
                self.require_whole().await?;
                self.transact(&KeepForLater(news)).await
            }
            Err(error) => Err(error),
        }
    }
}
