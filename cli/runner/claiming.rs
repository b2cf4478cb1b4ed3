//! Asking the server for a task, and giving back those that no one will work on.

use std::collections::BTreeSet;

use anyhow::Result;
use chorus_shared::{
    commands::{
        runs::{amend::AmendRun, get::GetRun},
        tasks::{claim::ClaimFields, claim_next::ClaimNext, list::ListTasks, release::ReleaseTask},
    },
    domain::{Excuse, ExecutionState, Label, Location, Name, Prose, RunId, TaskState, limits, rules::LEASE_EXPIRED},
    engine::{Clock, SystemClock},
    paging::Paging,
    views::{RunView, TaskView},
};

use super::{
    Runner,
    attempt::Claim,
    pauses::{Assignment, Subject},
};

/// Short, because a stopping runner lets its last wait finish: cut off, it could still win a task.
const WAIT_SECONDS: u32 = 5;

pub enum Offered {
    Task(Box<Claim>, Assignment),
    Nothing,
    /// Nothing, and no run in the ring or pause here that could change that.
    NothingToWaitFor,
}

pub fn tasks_in_flight(ring: &Name) -> ListTasks {
    let paging = Paging::first(limits::PAGE_ROWS);
    let execution_state = Some(ExecutionState::InFlight);
    ListTasks { ring: ring.clone(), state: None, execution_state, assignee: None, search: None, paging }
}

impl Runner {
    /// The first agent that is not paused.
    pub(super) fn available_agent(&self) -> Option<usize> {
        let (pauses, now) = (self.pauses.borrow(), SystemClock.now());
        let agent = (0..self.agents.len()).find(|index| pauses.is_available(Subject::Agent(*index), now));
        agent.filter(|_| pauses.is_available(Subject::Runner, now))
    }

    /// One request serves all the slots.
    pub(super) async fn ask_for_task(&self) -> Result<Offered> {
        self.shift.unless_stopped(self.ask()).await.unwrap_or(Ok(Offered::Nothing))
    }

    async fn ask(&self) -> Result<Offered> {
        // Asked before the claim: a run that ends in between has freed its dependents by then.
        let is_idle = self.options.until_idle && self.is_idle().await?;
        let _claim_is_out = self.claiming.lock().await;
        let Some(agent) = self.available_agent().filter(|_| !self.shift.stopping.is_cancelled()) else {
            return Ok(Offered::Nothing);
        };
        let Some(claim) = Claim::of(self.client.call(self.request(agent)).await?) else {
            return Ok(if is_idle { Offered::NothingToWaitFor } else { Offered::Nothing });
        };
        let base_repo = claim.task.base_repo.as_ref();
        let repo = base_repo.and_then(|Location(name)| self.repos.iter().position(|repo| repo.is_named(name)));
        let assignment = Assignment { agent, repo };
        let is_paused =
            assignment.subjects().any(|it| self.pauses.borrow().paused_until(it, SystemClock.now()).is_some());
        if is_paused || self.shift.stopping.is_cancelled() {
            self.give_back(&claim.run).await;
            return Ok(Offered::Nothing);
        }
        self.pauses.borrow_mut().start_using(assignment);
        self.state_changed.notify_one();
        Ok(Offered::Task(Box::new(claim), assignment))
    }

    fn request(&self, agent: usize) -> ClaimNext {
        let (options, pauses, now) = (&self.options, self.pauses.borrow(), SystemClock.now());
        let available =
            self.repos.iter().enumerate().filter(|(index, _)| pauses.is_available(Subject::Repo(*index), now));
        let names = available.flat_map(|(_, repo)| &repo.names);
        let executor_kind = Some(Label(self.agents[agent].executor_kind().into()));
        ClaimNext {
            ring: self.ring.clone(),
            claim: ClaimFields { claimed_by: None, executor_kind, lease_seconds: options.lease_seconds, queued: None },
            capabilities: options.capabilities.clone().map(FromIterator::from_iter),
            repos: Some(names.cloned().map(Location).collect()),
            needs_repo: options.is_part_of_up.then_some(true),
            // A wait can't be changed once a pause is over.
            wait_seconds: Some(if options.until_idle || pauses.has_any() { 1 } else { WAIT_SECONDS }),
        }
    }

    /// A run that waits for a review has no lease, and no one is working on it.
    async fn is_idle(&self) -> Result<bool> {
        let now = SystemClock.now();
        let has_paused_repo =
            self.pauses.borrow().in_force(now).any(|(subject, _)| matches!(subject, Subject::Repo(_)));
        if has_paused_repo || self.put_off_until.get() > now {
            return Ok(false);
        }
        let is_own = |Location(name): &Location| self.repos.iter().any(|repo| repo.is_named(name));
        let matters = |task: &&TaskView| !self.options.is_part_of_up || task.base_repo.as_ref().is_some_and(is_own);
        let mut next = Some(Paging::first(limits::PAGE_ROWS));
        while let Some(paging) = next {
            let page = self.client.call(ListTasks { paging: paging.clone(), ..tasks_in_flight(&self.ring) }).await?;
            if page.tasks.iter().filter(matters).any(|task| task.claim_expires.is_some()) {
                return Ok(false);
            }
            next = paging.following(page.end);
        }
        Ok(true)
    }

    async fn give_back(&self, run: &RunView) {
        if let Err(error) =
            self.client.call(release_of(run, Excuse::RunnerStopped, "its runner was stopping or pausing")).await
        {
            self.shift.display.say(&format!("{} was not released, and its lease will expire: {error:#}", run.task_id));
        }
    }

    /// For a run whose runner died. If this fails, the lease expires and counts as a failure.
    pub(super) async fn excuse_abandoned_run(&self, run_id: &RunId) {
        let Ok(run) = self.client.call(GetRun { run_id: run_id.clone() }).await else { return };
        let is_excused = if run.termination_reason.as_deref() == Some(LEASE_EXPIRED) {
            self.client.call(AmendRun { run_id: run.id, usage: None, excuse: Some(Excuse::Machine) }).await.is_ok()
        } else {
            let is_live = run.ended_at.is_none() && run.submitted_at.is_none();
            is_live && self.client.call(release_of(&run, Excuse::Machine, "its runner died")).await.is_ok()
        };
        if is_excused {
            self.shift
                .display
                .say(&format!("{}: its runner died; its work is kept, and no failure is counted", run.task_id));
        }
    }

    /// Says why tasks may be left when the runner has nothing to take.
    pub(super) async fn explain_leftovers(&self) -> Result<()> {
        let list = |state, execution_state| ListTasks { state, execution_state, ..tasks_in_flight(&self.ring) };
        let ready = self.client.call(list(Some(TaskState::Ready), Some(ExecutionState::Idle))).await?.tasks;
        let mut repos = BTreeSet::from_iter(ready.iter().filter_map(|task| Some(&task.base_repo.as_ref()?.0)));
        repos.retain(|name| !self.repos.iter().any(|repo| repo.is_named(name)));
        if !repos.is_empty() {
            self.shift.display.say(&format!("Some ready tasks name a repo that this runner was not given: {repos:?}."));
        }
        if !self.client.call(list(None, Some(ExecutionState::Degraded))).await?.tasks.is_empty() {
            self.shift.display.say("Some tasks are held, and need a person. `chorus status` says why.");
        }
        Ok(())
    }
}

fn release_of(run: &RunView, excuse: Excuse, reason: &str) -> ReleaseTask {
    ReleaseTask {
        task_id: run.task_id.clone(),
        claim_lock: run.claim_lock.clone(),
        reason: Some(Prose(reason.into())),
        summary: None,
        retry_after_seconds: None,
        blocked_by: None,
        excuse: Some(excuse),
        usage: None,
    }
}
