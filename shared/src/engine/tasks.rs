//! Opening a task for a change, and staging all the rows that the change makes.

use std::{collections::BTreeSet, sync::Arc};

use async_trait::async_trait;

use super::{Attempt, Caller, Engine, Step, Tx};
use crate::{
    domain::{
        Checkout, CheckoutId, ClaimLock, DeliveryId, Dependency, EndedRun, Error, EventBatch, Name, Result, Ring, Run,
        RunId, SignalId, Task, TaskId, Title,
        limits::CYCLE_CHECK_TASKS,
        rules::{Change, TaskFields, lease_lost},
    },
    store::{Record, Remaining, Row, StoredText, keys},
};

impl Tx<'_> {
    pub async fn enter(&mut self, ring: &Name) -> Step<Arc<Ring>> {
        let ring = self.engine.ring(&self.caller, ring).await?;
        self.ring = Some(ring.name.clone());
        Ok(ring)
    }

    pub async fn check_assignee(&self, ring: &Ring, fields: &TaskFields) -> Result<()> {
        if let Some(assignee) = &fields.assignee {
            self.engine.member("assignee", assignee, &ring.name).await?;
        }
        Ok(())
    }

    pub async fn draft(&self, ring: &Ring, title: &Title, fields: &TaskFields) -> Result<Change> {
        self.check_assignee(ring, fields).await?;
        let id = TaskId::new(self.engine.unique());
        let mut draft = Change::draft(id, ring, title, fields, &self.caller.name, self.engine.now())?;
        draft.task.require_rings_gate(None, ring, &self.caller)?;
        draft.task.created_by_run.clone_from(&self.caller.run);
        Ok(draft)
    }

    /// Opens a task whether or not the caller may see it.
    pub(super) async fn open_any(&mut self, id: &TaskId) -> Step<Option<Change>> {
        Ok(self.get(keys::task(id)).await?.map(|task| self.opened(task)))
    }

    /// As `open_any`, for work on many tasks: one whose row is damaged counts as missing, so the others go on.
    pub async fn open_if_readable(&mut self, id: &TaskId) -> Step<Option<Change>> {
        self.load([keys::task(id)]).await?;
        Ok(self.loaded(&keys::task(id)).and_then(Row::decode_or_skip).map(|task| self.opened(task)))
    }

    fn opened(&mut self, task: Task) -> Change {
        let change = self.engine.open_task(task, self.caller.name.clone());
        if change.lapsed {
            self.lapsed.push(change.task.id.clone());
        }
        change
    }

    /// `missing` is the error for a task that doesn't exist or is in another ring.
    pub async fn open_or(&mut self, id: &TaskId, missing: impl FnOnce() -> Error + Send) -> Step<Change> {
        let change =
            self.open_any(id).await?.filter(|change| self.caller.can_enter(&change.task.ring)).ok_or_else(missing)?;
        self.ring.get_or_insert_with(|| change.task.ring.clone());
        Ok(change)
    }

    pub async fn open(&mut self, id: &TaskId) -> Step<Change> {
        self.open_or(id, || id.not_found()).await
    }

    /// Opens the task of a live run for that run's holder.
    pub async fn open_run(&mut self, id: &RunId) -> Step<(Change, u32)> {
        let (task, attempt) = id.parts().ok_or_else(|| id.not_found())?;
        let change = self.open_or(&task, || id.not_found()).await?;
        if !change.task.has_attempt(attempt) {
            return Err(id.not_found().into());
        }
        self.fence(&change, attempt).await?;
        Ok((change, attempt))
    }

    /// Opens a task for the holder of its lock.
    pub async fn open_locked(&mut self, id: &TaskId, lock: &ClaimLock) -> Step<(Change, u32)> {
        let change = self.open(id).await?;
        let (_, attempt) = lock.parts().filter(|(task, _)| task == id).ok_or_else(|| lease_lost(id, None))?;
        self.fence(&change, attempt).await?;
        Ok((change, attempt))
    }

    /// Lets through only the holder of `attempt`, and only while it is live.
    pub async fn fence(&mut self, change: &Change, attempt: u32) -> Step<()> {
        if let Some(run) = change.task.run.as_ref().filter(|run| run.attempt == attempt) {
            if self.caller.run.is_some() {
                run.require_open_to_worker()?;
            }
            return Ok(run.require_holder(&self.caller)?);
        }
        let ended = self.engine.store.get::<EndedRun>(keys::ended_run(&change.task.id, attempt)).await?;
        Err(lease_lost(&change.task.id, ended.as_ref().map(|ended| &ended.run)).into())
    }

    /// Opens a run's task, with that run in the change even if it has ended. Returns the number of the attempt.
    pub async fn open_with_run(&mut self, id: &RunId, missing: impl Fn() -> Error + Sync) -> Step<(Change, u32)> {
        let (task, attempt) = id.parts().ok_or_else(&missing)?;
        let mut change = self.open_or(&task, &missing).await?;
        if change.run(attempt).is_none() {
            let ended = self.get::<EndedRun>(keys::ended_run(&task, attempt)).await?.ok_or_else(&missing)?;
            change.ended_runs.push(ended.run);
        }
        Ok((change, attempt))
    }

    /// Opens a delivery's task, with its run in the change even if that has ended.
    /// Returns the numbers of the attempt and the delivery.
    pub async fn open_delivery(&mut self, id: &DeliveryId) -> Step<(Change, u32, u32)> {
        let (run, number) = id.parts().ok_or_else(|| id.not_found())?;
        let (change, attempt) = self.open_with_run(&run, || id.not_found()).await?;
        change.run(attempt).and_then(|run| run.delivery(number)).ok_or_else(|| id.not_found())?;
        Ok((change, attempt, number))
    }

    /// One of an open task's checkouts, live or not.
    pub async fn checkout(&mut self, change: &Change, id: &CheckoutId) -> Step<Checkout> {
        let (task, number) = id.parts().filter(|(task, _)| *task == change.task.id).ok_or_else(|| id.not_found())?;
        match change.checkout(number) {
            Some(live) => Ok(live.clone()),
            None => Ok(self.get(keys::checkout(&task, number)).await?.ok_or_else(|| id.not_found())?),
        }
    }

    /// The latest run of an open task that `is_wanted`.
    pub async fn find_run(&mut self, change: &Change, is_wanted: impl Fn(&Run) -> bool) -> Step<Option<Run>> {
        const PAGE: usize = 25;
        if let Some(run) = change.task.run.iter().chain(&change.ended_runs).find(|run| is_wanted(run)) {
            return Ok(Some(run.clone()));
        }
        let stored: Vec<_> =
            (1..=change.task.attempts).rev().filter(|attempt| change.run(*attempt).is_none()).collect();
        for attempts in stored.chunks(PAGE) {
            let keys = attempts.iter().map(|attempt| keys::ended_run(&change.task.id, *attempt)).collect();
            let page: Vec<EndedRun> = self.engine.store.get_many(keys).await?;
            if let Some(ended) = page.into_iter().find(|ended| is_wanted(&ended.run)) {
                // Asserted, because evidence that is being added to it may not show yet.
                return Ok(self.get::<EndedRun>(ended.key()).await?.map(|ended| ended.run));
            }
        }
        Ok(None)
    }

    pub async fn has_held_a_run(&mut self, change: &Change) -> Step<bool> {
        let caller = self.caller.clone();
        Ok(self.find_run(change, |run| run.was_held_by(&caller.name)).await?.is_some())
    }

    /// Refuses an author that would, by doing `action` to this task, free other tasks that wait for a review of its
    /// work. That work is this task, or one that this task waits on, however indirectly.
    pub async fn require_no_shortcut(&mut self, change: &Change, action: &str) -> Step<()> {
        let task = &change.task;
        if self.caller.is_admin || task.is_terminal() || task.dependents.is_empty() {
            return Ok(());
        }
        let (mut level, mut seen) = (vec![task.clone()], BTreeSet::new());
        while !level.is_empty() && seen.len() < CYCLE_CHECK_TASKS {
            for work in level.iter().filter(|work| work.guards_dependents() && work.attempts > 0) {
                let opened = self.engine.open_task(work.clone(), self.caller.name.clone());
                if self.has_held_a_run(&opened).await? {
                    return Err(work.refuse_author(action).into());
                }
            }
            let blockers = level.iter().flat_map(Task::unsatisfied).filter_map(Dependency::blocker);
            let unseen = blockers.filter(|id| seen.insert((*id).clone())).map(keys::task).collect();
            level = self.engine.store.get_readable(unseen).await?;
        }
        Ok(())
    }

    /// Takes the alert of a hold or a dispute that is over out of its inbox.
    pub async fn withdraw_alert(&mut self, change: &mut Change) -> Step<()> {
        if let Some(id) = change.task.alert.take()
            && let Some(mut alert) = self.open_any_signal(&id).await?.filter(|alert| alert.signal.routing.is_active())
        {
            alert.signal.ack(&Caller::system())?;
            self.save_signal(alert);
        }
        Ok(())
    }

    /// Stages the change. Returns the task as it will be, and the runs that left it.
    pub fn save(&mut self, mut change: Change) -> (Task, Vec<Run>) {
        if change.releases_dependents() {
            let remaining = Remaining::Dependents { blocker: change.task.id.clone(), after: None };
            let job = self.draft_job(&change.task.ring, remaining, None);
            self.put(&job);
        }
        if let Some(alert) = change.alert(|| SignalId::new(self.engine.unique())) {
            change.task.alert = Some(alert.id.clone());
            self.emit(alert);
        }
        change.make_room();
        for digest in change.dropped_texts() {
            self.drop_text_later(&change.task, digest);
        }
        self.save_texts(&mut change);
        let Change { task, now, events, ended_runs, checkouts, comment, ledger_entry, .. } = change;
        self.put(&task);
        self.tally.count(&events);
        // The task's row guards all of these.
        if !events.is_empty() {
            self.overwrite(&EventBatch {
                task: task.id.clone(),
                ring: task.ring.clone(),
                at: now,
                position: self.engine.unique(),
                events,
                receipt: self.receipt_key.and_then(keys::name_of_receipt).map(str::to_owned),
            });
        }
        for run in &ended_runs {
            self.overwrite(&EndedRun { task: task.id.clone(), run: run.clone() });
        }
        checkouts.values().for_each(|checkout| self.overwrite(checkout));
        comment.iter().for_each(|comment| self.overwrite(comment));
        ledger_entry.iter().for_each(|entry| self.overwrite(entry));
        (task, ended_runs)
    }

    pub fn save_texts(&mut self, change: &mut Change) {
        for (digest, text) in change.texts.0.drain(..) {
            let stored = StoredText { task: change.task.id.clone(), digest, text };
            self.overwrite(&stored);
            self.texts.0.push((stored.digest, stored.text));
        }
    }
}

struct Tend<'a>(&'a TaskId);

#[async_trait]
impl Attempt for Tend<'_> {
    type Done = bool;

    async fn attempt(&self, tx: &mut Tx<'_>) -> Step<bool> {
        let Some(change) = tx.open_any(self.0).await? else { return Ok(false) };
        let lapsed = change.lapsed;
        let delay_is_over =
            change.task.run.is_none() && change.task.offered_from().is_some_and(|time| time <= change.now);
        // The index still has the lease as it was before a pause made it longer.
        let stored_run = tx.get::<Task>(keys::task(self.0)).await?.and_then(|stored| stored.run);
        if lapsed || delay_is_over || change.task.run != stored_run {
            tx.save(change);
            tx.commit().await?;
        }
        Ok(lapsed)
    }
}

impl Engine {
    /// The task as time has left it.
    pub fn open_task(&self, mut task: Task, actor: Name) -> Change {
        if let Some(run) = &mut task.run
            && let Some(pause) = *self.last_pause.lock()
        {
            run.outlast(pause);
        }
        Change::open(task, actor, self.now())
    }

    /// Stores what time alone has done to a task: an expired lease, or a delay that is over.
    /// Returns whether it took a lease back.
    pub async fn tend(&self, task: &TaskId) -> Result<bool> {
        self.transact(&Tend(task)).await
    }
}
