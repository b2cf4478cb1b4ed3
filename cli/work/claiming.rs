//! Asking the server for a task.

use anyhow::Result;
use chorus_shared::{
    commands::typed::{ClaimFields, ClaimNext, ListTasks, PageStart, Paging, ReleaseTask},
    domain::{Excuse, ExecutionState, Label, Location, Name, Prose, limits},
    engine::{Clock, SystemClock},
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

pub fn tasks_in_flight(ring: &Name, after: Option<Label>) -> ListTasks {
    let paging = Paging { start: PageStart { limit: Some(limits::PAGE_ROWS), after }, reverse: None };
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
        self.unless_stopped(self.ask()).await.unwrap_or(Ok(Offered::Nothing))
    }

    async fn ask(&self) -> Result<Offered> {
        // Asked before the claim: a run that ends in between has freed its dependents by then.
        let is_idle = self.options.until_idle && self.is_idle().await?;
        let _claim_is_out = self.claiming.lock().await;
        let Some(agent) = self.available_agent().filter(|_| !self.stopping.is_cancelled()) else {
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
        if is_paused || self.stopping.is_cancelled() {
            self.give_back(&claim).await;
            return Ok(Offered::Nothing);
        }
        self.pauses.borrow_mut().start_using(assignment);
        Ok(Offered::Task(Box::new(claim), assignment))
    }

    fn request(&self, agent: usize) -> ClaimNext {
        let (options, pauses, now) = (&self.options, self.pauses.borrow(), SystemClock.now());
        let is_offered = |name: &&String| {
            let first_so_named = self.repos.iter().position(|repo| repo.is_named(name));
            first_so_named.is_some_and(|index| pauses.is_available(Subject::Repo(index), now))
        };
        let names = self.repos.iter().flat_map(|repo| &repo.names).filter(is_offered);
        let executor_kind = Some(Label(self.agents[agent].executor_kind().into()));
        ClaimNext {
            ring: self.ring.clone(),
            claim: ClaimFields { claimed_by: None, executor_kind, lease_seconds: options.lease_seconds, queued: None },
            capabilities: options.capabilities.clone().map(FromIterator::from_iter),
            repos: Some(names.cloned().map(Location).collect()),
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
        let mut after = None;
        loop {
            let page = self.client.call(tasks_in_flight(&self.ring, after)).await?;
            if page.tasks.iter().any(|task| task.claim_expires.is_some()) {
                return Ok(false);
            }
            if !page.end.has_more {
                return Ok(true);
            }
            after = page.end.cursor.map(Label);
        }
    }

    async fn give_back(&self, Claim { task, run, .. }: &Claim) {
        let release = ReleaseTask {
            task_id: task.id.clone(),
            claim_lock: run.claim_lock.clone(),
            reason: Some(Prose("its runner was stopping or pausing".into())),
            summary: None,
            retry_after_seconds: None,
            blocked_by: None,
            excuse: Some(Excuse::RunnerStopped),
            usage: None,
        };
        if let Err(error) = self.client.call(release).await {
            self.display.say(&format!("{} was not released, and its lease will expire: {error:#}", task.id));
        }
    }
}
