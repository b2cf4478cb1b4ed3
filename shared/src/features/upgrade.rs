//! Bringing the rows of an older format up to date, while the service goes on.
//!
//! Every row of format 1 can be read as it is. What format 2 adds is what leads to a row: the index entries of stuck
//! tasks and of runs' endings, the traces that a deletion follows, and the jobs that tidy up. Each step can be repeated.

use std::time::Duration;

use async_trait::async_trait;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::time::Instant;

use crate::{
    domain::{Code, EventBatch, Name, Pull, Result, Signal, Task, TaskId, WebhookDelivery},
    engine::{Engine, Tx, TxResult, UnitOfWork},
    features::{jobs, tasks, tidying},
    store::{
        FORMAT_VERSION, Instance, Job, Key, Placement, Record, Row, StoredText, Upgrade,
        keys::{self, RowKind},
    },
};

const ROWS_AT_ONCE: usize = 32;
const TIME_IN_A_REQUEST: Duration = Duration::from_secs(10);

pub async fn is_finished(engine: &Engine) -> Result<bool> {
    let upgrade = engine.cached::<Upgrade>(keys::upgrade()).await?;
    Ok(upgrade.is_some_and(|upgrade| upgrade.format_version >= FORMAT_VERSION))
}

/// For a command that would miss something in rows that are not up to date.
pub async fn require_finished(engine: &Engine) -> Result<()> {
    if continue_until(engine, Instant::now() + TIME_IN_A_REQUEST).await? {
        return Ok(());
    }
    Err(Code::StoreBusy.because("the store is still being upgraded to a new format; try again in a minute"))
}

/// Works on it until `until`, and returns whether it is finished.
pub async fn continue_until(engine: &Engine, until: Instant) -> Result<bool> {
    while !is_finished(engine).await? {
        if Instant::now() >= until {
            return Ok(false);
        }
        let after = engine.store.find::<Upgrade>(keys::upgrade()).await?.and_then(|upgrade| upgrade.after);
        let (rows, next) = engine.store.table().scan(after.as_ref()).await?;
        let outdated =
            Vec::from_iter(rows.into_iter().filter(|(row, placement)| may_be_outdated(engine, row, placement)));
        stream::iter(outdated)
            .map(|(row, _)| async move { engine.transact(&UpgradeRow(row)).await })
            .buffer_unordered(ROWS_AT_ONCE)
            .try_collect::<()>()
            .await?;
        engine.transact(&NoteProgress { after, next }).await?;
    }
    Ok(true)
}

fn may_be_outdated(engine: &Engine, row: &Row, placement: &Placement) -> bool {
    let now = engine.now();
    match keys::kind_of(&row.key) {
        _ if placement.expires_at.is_some_and(|time| time < now) => false,
        RowKind::Task => row.decode_or_skip::<Task>().is_some_and(|task| {
            task.placement(now).work != placement.work || task.unsatisfied().any(|edge| edge.must_succeed)
        }),
        RowKind::Signal => {
            row.decode_or_skip::<Signal>().is_some_and(|signal| signal.task.is_some() || signal.root.is_some())
        }
        RowKind::Job => row.decode_or_skip::<Job>().is_some_and(|job| job.subject.is_some()),
        RowKind::Pull => row.decode_or_skip::<Pull>().is_some_and(|pull| !pull.watchers.is_empty()),
        RowKind::WebhookDelivery => {
            row.decode_or_skip::<WebhookDelivery>().is_some_and(|mut it| it.notice.drop_reason())
        }
        RowKind::Receipt => task_in_receipt(row).is_some(),
        RowKind::Chunk | RowKind::Text => true,
        RowKind::Events => {
            placement.status.is_none() && row.decode_or_skip::<EventBatch>().is_some_and(|batch| batch.is_an_ending())
        }
        RowKind::Trace | RowKind::Other => false,
    }
}

/// Each outcome that copies a task's text starts with that task, or with its id.
fn task_in_receipt(row: &Row) -> Option<TaskId> {
    let start = row.data.find(&format!("\"{}", TaskId::PREFIX))?;
    row.data[start + 1..].split('"').next().map(TaskId::from_text)
}

struct UpgradeRow(Row);

#[async_trait]
impl UnitOfWork for UpgradeRow {
    type Output = ();

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<()> {
        let (row, key) = (&self.0, self.0.key.clone());
        match keys::kind_of(&key) {
            RowKind::Task => upgrade_task(tx, &keys::task_of(&key)).await?,
            RowKind::Signal => upgrade_signal(tx, key).await?,
            RowKind::Text => {
                // The job keeps the text if anything still uses it.
                let text = row.decode::<StoredText>()?;
                let task = tx.engine.store.get_readable::<Task>(vec![keys::task(&text.task)]).await?.pop();
                if let Some(task) = &task {
                    tidying::drop_text_later(tx, task, &text.digest);
                }
            }
            RowKind::Receipt => {
                if let Some(task) = &task_in_receipt(row) {
                    tx.trace(task, key.clone());
                }
            }
            RowKind::Job => {
                if let Some(task) = &row.decode::<Job>()?.subject {
                    tx.trace(&task.id, key.clone());
                }
            }
            RowKind::Pull => tidying::drop_finished_watchers_later(tx, &row.decode::<Pull>()?.name),
            RowKind::WebhookDelivery => {
                if let Some(mut delivery) = tx.get::<WebhookDelivery>(key).await? {
                    delivery.notice.drop_reason();
                    tx.put(&delivery);
                }
            }
            RowKind::Chunk => {
                let job = keys::job_of(&key);
                if tx.get::<Job>(keys::job(&job)).await?.is_none() {
                    jobs::discard_chunks_unless_accepted(tx, job, &Name::first_ring());
                }
            }
            RowKind::Events => {
                if let Some(batch) = tx.get::<EventBatch>(key).await? {
                    tx.put(&batch);
                }
            }
            RowKind::Trace | RowKind::Other => {}
        }
        tx.commit().await
    }
}

async fn upgrade_task(tx: &mut Tx<'_>, id: &TaskId) -> TxResult<()> {
    let Some(mut change) = tasks::open_any(tx, id).await? else { return Ok(()) };
    let picky = change.task.unsatisfied().filter(|edge| edge.must_succeed);
    let blockers = picky.filter_map(|edge| edge.blocker()).map(keys::task).collect();
    // These reads need no asserting: a blocker that ends or is reopened meanwhile also writes this task.
    for blocker in tx.engine.store.get_readable::<Task>(blockers).await? {
        change.follow(&blocker)?;
    }
    tasks::save(tx, change);
    Ok(())
}

async fn upgrade_signal(tx: &mut Tx<'_>, key: Key) -> TxResult<()> {
    let Some(mut signal) = tx.get::<Signal>(key.clone()).await? else { return Ok(()) };
    let root = tx.engine.store.get::<Signal>(keys::signal(signal.thread())).await?;
    let about = Vec::from_iter(root.and_then(|root| root.task).iter().map(keys::task));
    let Some(task) = tx.engine.store.get_readable::<Task>(about).await?.pop() else { return Ok(()) };
    tx.trace(&task.id, key);
    signal.thread_task = signal.root.is_some().then_some(task.id);
    signal.confined_to = Some(task.ring);
    tx.put(&signal);
    Ok(())
}

struct NoteProgress {
    after: Option<Key>,
    next: Option<Key>,
}

#[async_trait]
impl UnitOfWork for NoteProgress {
    type Output = ();

    async fn run(&self, tx: &mut Tx<'_>) -> TxResult<()> {
        let stored = tx.get::<Upgrade>(keys::upgrade()).await?.unwrap_or(Upgrade { format_version: 1, after: None });
        if stored.format_version >= FORMAT_VERSION || stored.after != self.after {
            // Another instance has got further, and the cache here may not know.
            tx.engine.cache.clear();
            return Ok(());
        }
        tx.put(&self.next.clone().map_or(Upgrade::FINISHED, |next| Upgrade { after: Some(next), ..stored }));
        let instance = tx.get::<Instance>(keys::instance()).await?;
        if let Some(instance) = instance.filter(|instance| instance.format_version < FORMAT_VERSION) {
            tx.put(&Instance { format_version: FORMAT_VERSION, ..instance });
        }
        tx.commit().await
    }
}
