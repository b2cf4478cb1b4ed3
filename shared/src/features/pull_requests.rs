//! Keeping tasks in step with pull requests. A pull request lists its watchers, and is read with each new one,
//! so an event at that moment either knows of the task or makes it start again.

use std::collections::BTreeSet;

use crate::{
    domain::{
        CommitChecks, Delivery, EndedRun, GithubNews, Pull, PullName, TaskId, ensure_at_most, limits, rules::Change,
    },
    engine::{Tx, TxResult},
    features::{tasks, tidying},
    store::{Job, JobWork, keys},
};

async fn read_pull(tx: &mut Tx<'_>, name: &PullName) -> TxResult<Pull> {
    Ok(tx.get(keys::pull(name)).await?.unwrap_or_else(|| Pull::unheard_of(name.clone())))
}

async fn read_commit_checks(tx: &mut Tx<'_>, repo: &str, sha: &str) -> TxResult<CommitChecks> {
    Ok(tx.get(keys::commit_checks(repo, sha)).await?.unwrap_or_else(|| CommitChecks::unheard_of(repo, sha)))
}

async fn watch_pull(tx: &mut Tx<'_>, name: &PullName, task: &TaskId) -> TxResult<Pull> {
    let mut pull = read_pull(tx, name).await?;
    if pull.watchers.insert(task.clone()) {
        ensure_at_most(pull.watchers.len(), limits::GITHUB_WATCHERS, "tasks that follow one pull request")?;
        tx.put(&pull);
        if pull.watchers.len() == 1 {
            tidying::drop_finished_watchers_later(tx, name);
        }
    }
    Ok(pull)
}

/// Enters the task with the pull requests that it waits on, and sets those edges.
pub(crate) async fn sync_edges(tx: &mut Tx<'_>, change: &mut Change) -> TxResult<()> {
    for name in change.task.awaited_pulls() {
        let pull = watch_pull(tx, &name, &change.task.id).await?;
        change.follow_pull_with_edges(&pull)?;
    }
    Ok(())
}

/// The same for one delivery. `is_newly_written` means that its worker has just named its commits.
pub async fn sync_delivery(
    tx: &mut Tx<'_>,
    change: &mut Change,
    attempt: u32,
    number: u32,
    is_newly_written: bool,
) -> TxResult<()> {
    let delivery = |change: &Change| change.run(attempt).and_then(|run| run.delivery(number)).cloned();
    let Some(name) = delivery(change).and_then(|delivery| delivery.pr?.name()) else { return Ok(()) };
    let pull = watch_pull(tx, &name, &change.task.id).await?;
    if is_newly_written {
        change.pin_github_head(attempt, number, &pull);
    }
    let mut checks = None;
    if let Some(sha) = delivery(change).and_then(|delivery| delivery.head_on_github(&pull)) {
        let checks = checks.insert(read_commit_checks(tx, &name.repo, &sha).await?);
        if checks.pulls.insert(name.number) {
            tx.put(checks);
        }
    }
    Ok(change.follow_pull(attempt, number, &pull, checks.as_ref())?)
}

/// One step of a job: brings one task in step, with its deliveries for `pulls`.
pub(crate) async fn sync_task(tx: &mut Tx<'_>, job: &mut Job, id: &TaskId, pulls: &[PullName]) -> TxResult<()> {
    let Some(mut change) = tasks::open_if_readable(tx, id).await? else { return Ok(()) };
    let attempt = change.task.attempts;
    if change.run(attempt).is_none() && !pulls.is_empty() {
        change.ended_runs.extend(tx.get::<EndedRun>(keys::ended_run(id, attempt)).await?.map(|ended| ended.run));
    }
    let is_concerned =
        |delivery: &&Delivery| delivery.pr.as_ref().and_then(|pr| pr.name()).is_some_and(|name| pulls.contains(&name));
    let numbers: Vec<_> =
        change.run(attempt).iter().flat_map(|run| &run.deliveries).filter(is_concerned).map(|it| it.number).collect();
    let mut synced = sync_edges(tx, &mut change).await;
    for number in numbers {
        synced = synced.and(sync_delivery(tx, &mut change, attempt, number, false).await);
    }
    match synced {
        // It would never get past this task otherwise.
        Err(crate::engine::TxError::Refused(error)) if error.code.status() < 500 => {
            tracing::error!(task = id.as_str(), %error, "can't follow its pull request")
        }
        Err(stopped) => return Err(stopped),
        Ok(()) => {
            change.settle_submission();
            job.unblocked.extend(change.was_unblocked().then(|| id.clone()));
            if !change.events.is_empty() {
                tasks::save(tx, change);
            }
        }
    }
    Ok(())
}

/// Merges the news into what is known. Returns the work of telling the tasks that it concerns, if there are any.
pub(crate) async fn merge_event(tx: &mut Tx<'_>, news: &GithubNews) -> TxResult<Option<JobWork>> {
    let mut pulls = Vec::new();
    match news {
        GithubNews::Snapshot { name, snapshot, before, changes_state } => {
            let pull = pulls.push_mut(read_pull(tx, name).await?);
            pull.observe(snapshot.clone(), |known| *changes_state || before.as_ref() == Some(&known.head));
            tx.put(pull);
        }
        GithubNews::Review { name, login, review, is_trusted } => {
            let pull = pulls.push_mut(read_pull(tx, name).await?);
            pull.observe_review(login.clone(), review.clone(), *is_trusted);
            tx.put(pull);
        }
        GithubNews::Check { repo, sha, pulls: named, name, suite, result } => {
            let mut checks = read_commit_checks(tx, repo, sha).await?;
            checks.observe(name, *suite, result.clone());
            checks.pulls.extend(named);
            for number in checks.pulls.iter().rev().take(limits::GITHUB_PULLS) {
                pulls.push(read_pull(tx, &PullName::new(repo, *number)).await?);
            }
            tx.put(&checks);
        }
    }
    let tasks = Vec::from_iter(BTreeSet::from_iter(pulls.iter().flat_map(|pull| pull.watchers.iter().cloned())));
    let pulls = pulls.into_iter().map(|pull| pull.name).collect();
    Ok((!tasks.is_empty()).then_some(JobWork::Watchers { tasks, pulls }))
}
