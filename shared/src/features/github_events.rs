//! Recording an event from GitHub, and telling the tasks that it concerns.

use async_trait::async_trait;

use crate::{
    domain::{Code, GithubNews, GithubSettings, JobId, Name, Result},
    engine::{Engine, Tx, TxResult, UnitOfWork},
    features::{job_steps, jobs, pull_requests},
    store::{Job, JobWork, keys},
};

#[async_trait]
impl UnitOfWork for GithubNews {
    type Output = Option<Job>;

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<Option<Job>> {
        // Its tasks may be in any ring. The first ring is always there for the reaper to find a job in.
        let job =
            pull_requests::merge_event(tx, self).await?.map(|work| jobs::draft(tx, &Name::first_ring(), work, None));
        if let Some(job) = &job {
            tx.put(job);
        }
        tx.commit().await?;
        Ok(job)
    }
}

/// GitHub never sends an event twice, so one that comes during an export is kept for afterwards. Nothing refers to
/// its row, so the export is consistent with it or without it.
struct KeepForLater<'a>(&'a GithubNews);

#[async_trait]
impl UnitOfWork for KeepForLater<'_> {
    type Output = ();

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<()> {
        tx.ignores_pause = true;
        jobs::schedule(tx, JobId::new(tx.engine.unique()), &Name::first_ring(), JobWork::News(self.0.clone()), 0);
        tx.commit().await
    }
}

/// None while the integration is off.
pub async fn settings(engine: &Engine) -> Result<Option<GithubSettings>> {
    engine.store.find(keys::github_settings()).await
}

pub async fn record(engine: &Engine, news: &GithubNews) -> Result<()> {
    let started = tokio::time::Instant::now();
    match engine.transact(news).await {
        Ok(Some(job)) => job_steps::finish(engine, &job.id, started).await.map(drop),
        Ok(None) => Ok(()),
        Err(error) if error.code == Code::StoreBusy => {
            engine.require_whole().await?;
            engine.transact(&KeepForLater(news)).await
        }
        Err(error) => Err(error),
    }
}
