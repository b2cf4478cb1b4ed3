//! Bringing the rows of an older format up to date, while the service goes on.
//!
//! Every row of format 1 can be read as it is. What format 2 adds is what leads to a row: the index entries of stuck
//! tasks, the traces that a deletion follows, and the jobs that tidy up. Each step can be repeated.

use std::time::Duration;

use async_trait::async_trait;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::time::Instant;

use super::{Attempt, Engine, Step, Tx};
use crate::{
    domain::{Code, Name, Pull, Result, Signal, Task, TaskId, WebhookDelivery},
    store::{
        FORMAT_VERSION, Instance, Job, Key, Placement, Record, Row, StoredText, Upgrade,
        keys::{self, RowKind},
    },
};

const ROWS_AT_ONCE: usize = 32;
const TIME_IN_A_REQUEST: Duration = Duration::from_secs(10);

impl Engine {
    pub async fn is_upgraded(&self) -> Result<bool> {
        let upgrade = self.cached::<Upgrade>(keys::upgrade()).await?;
        Ok(upgrade.is_some_and(|upgrade| upgrade.format_version >= FORMAT_VERSION))
    }

    /// For a command that would miss something in rows that are not up to date.
    pub async fn require_upgraded(&self) -> Result<()> {
        if self.upgrade(Instant::now() + TIME_IN_A_REQUEST).await? {
            return Ok(());
        }
        Err(Code::StoreBusy.because("the store is still being upgraded to a new format; try again in a minute"))
    }

    /// Works on it until `until`, and returns whether it is finished.
    pub async fn upgrade(&self, until: Instant) -> Result<bool> {
        while !self.is_upgraded().await? {
            if Instant::now() >= until {
                return Ok(false);
            }
            let after = self.store.find::<Upgrade>(keys::upgrade()).await?.and_then(|upgrade| upgrade.after);
            let (rows, next) = self.store.table().scan(after.as_ref()).await?;
            let outdated =
                Vec::from_iter(rows.into_iter().filter(|(row, placement)| self.may_be_outdated(row, placement)));
            stream::iter(outdated)
                .map(|(row, _)| async move { self.transact(&UpgradeRow(row)).await })
                .buffer_unordered(ROWS_AT_ONCE)
                .try_collect::<()>()
                .await?;
            self.transact(&NoteProgress { after, next }).await?;
        }
        Ok(true)
    }

    fn may_be_outdated(&self, row: &Row, placement: &Placement) -> bool {
        let now = self.now();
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
            RowKind::Events | RowKind::Trace | RowKind::Other => false,
        }
    }
}

/// Each outcome that copies a task's text starts with that task, or with its id.
fn task_in_receipt(row: &Row) -> Option<TaskId> {
    let start = row.data.find(&format!("\"{}", TaskId::PREFIX))?;
    row.data[start + 1..].split('"').next().map(TaskId::from_text)
}

struct UpgradeRow(Row);

#[async_trait]
impl Attempt for UpgradeRow {
    type Done = ();

    async fn attempt(&self, tx: &mut Tx<'_>) -> Step<()> {
        let (row, key) = (&self.0, self.0.key.clone());
        match keys::kind_of(&key) {
            RowKind::Task => tx.upgrade_task(&keys::task_of(&key)).await?,
            RowKind::Signal => tx.upgrade_signal(key).await?,
            RowKind::Text => {
                // The job keeps the text if anything still uses it.
                let text = row.decode::<StoredText>()?;
                let task = tx.engine.store.get_readable::<Task>(vec![keys::task(&text.task)]).await?.pop();
                task.iter().for_each(|task| tx.drop_text_later(task, &text.digest));
            }
            RowKind::Receipt => task_in_receipt(row).iter().for_each(|task| tx.trace(task, key.clone())),
            RowKind::Job => row.decode::<Job>()?.subject.iter().for_each(|task| tx.trace(&task.id, key.clone())),
            RowKind::Pull => tx.drop_finished_watchers_later(&row.decode::<Pull>()?.name),
            RowKind::WebhookDelivery => {
                if let Some(mut delivery) = tx.get::<WebhookDelivery>(key).await? {
                    delivery.notice.drop_reason();
                    tx.put(&delivery);
                }
            }
            RowKind::Chunk => {
                let job = keys::job_of(&key);
                if tx.get::<Job>(keys::job(&job)).await?.is_none() {
                    tx.discard_chunks_unless_accepted(job, &Name::first_ring());
                }
            }
            RowKind::Events | RowKind::Trace | RowKind::Other => {}
        }
        tx.commit().await
    }
}

impl Tx<'_> {
    async fn upgrade_task(&mut self, id: &TaskId) -> Step<()> {
        let Some(mut change) = self.open_any(id).await? else { return Ok(()) };
        let picky = change.task.unsatisfied().filter(|edge| edge.must_succeed);
        let blockers = picky.filter_map(|edge| edge.blocker()).map(keys::task).collect();
        // These reads need no asserting: a blocker that ends or is reopened meanwhile also writes this task.
        for blocker in self.engine.store.get_readable::<Task>(blockers).await? {
            change.follow(&blocker)?;
        }
        self.save(change);
        Ok(())
    }

    async fn upgrade_signal(&mut self, key: Key) -> Step<()> {
        let Some(mut signal) = self.get::<Signal>(key.clone()).await? else { return Ok(()) };
        let root = self.engine.store.get::<Signal>(keys::signal(signal.thread())).await?;
        let about = Vec::from_iter(root.and_then(|root| root.task).iter().map(keys::task));
        let Some(task) = self.engine.store.get_readable::<Task>(about).await?.pop() else { return Ok(()) };
        self.trace(&task.id, key);
        signal.thread_task = signal.root.is_some().then_some(task.id);
        signal.confined_to = Some(task.ring);
        self.put(&signal);
        Ok(())
    }
}

struct NoteProgress {
    after: Option<Key>,
    next: Option<Key>,
}

#[async_trait]
impl Attempt for NoteProgress {
    type Done = ();

    async fn attempt(&self, tx: &mut Tx<'_>) -> Step<()> {
        let stored = tx.get::<Upgrade>(keys::upgrade()).await?.unwrap_or(Upgrade { format_version: 1, after: None });
        if stored.format_version >= FORMAT_VERSION || stored.after != self.after {
            // Another instance has got further, and the cache here may not know.
            tx.engine.directory.clear();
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
