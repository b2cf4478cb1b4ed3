//! Who may take a task, and opening the run when they do.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Change;
use crate::domain::{
    Capability, Code, EventKind, Identity, Label, Location, Name, Result, Ring, Run, RunState, Stage, Task, Time,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ObstacleCode {
    Finished,
    NotStarted,
    Held,
    Blocked,
    Claimed,
    Submitted,
    NotBefore,
    RetryDelay,
    RingPaused,
    Assigned,
    MissingCapability,
    TooLarge,
}

/// One reason why a task is not being picked up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Obstacle {
    pub code: ObstacleCode,
    pub message: String,
}

impl ObstacleCode {
    pub fn because(self, message: String) -> Obstacle {
        Obstacle { code: self, message }
    }
}

/// What a worker brings to `claim_next`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Offer {
    pub ring: Name,
    pub claimant: Name,
    pub capabilities: BTreeSet<Capability>,
    /// None takes any repo.
    pub repos: Option<BTreeSet<String>>,
    /// It passes over the tasks that name no repo.
    pub needs_repo: bool,
}

impl Offer {
    pub fn suits(&self, task: &Task) -> bool {
        let takes_repo = |Location(repo): &Location| self.repos.as_ref().is_none_or(|repos| repos.contains(repo));
        task.ring == self.ring
            && task.assignee.as_ref().is_none_or(|assignee| *assignee == self.claimant)
            && task.capabilities.is_subset(&self.capabilities)
            && task.base_repo.as_ref().map_or(!self.needs_repo, takes_repo)
    }
}

#[derive(Clone, Debug)]
pub struct ClaimTerms {
    pub claimant: Name,
    pub executor_kind: Option<Label>,
    pub lease_seconds: u32,
    pub queued: bool,
}

/// The way in which a task would be claimed.
#[derive(Clone, Copy)]
pub enum ClaimKind<'a> {
    /// By `tasks.claim`, which ignores capabilities and the delay after a failure.
    ById { claimant: &'a Name },
    /// By `tasks.claim_next`.
    ByOffer(&'a Offer),
    /// By a `tasks.claim_next` from any of these identities. `tasks.explain` asks this, for `reader`.
    ByAnyOf { identities: &'a [Identity], reader: &'a Name },
}

impl Task {
    /// Everything that stands in the way of a claim. This is the only check of whether a task may be claimed.
    pub fn obstacles(&self, ring: &Ring, claim: ClaimKind<'_>, now: Time) -> Vec<Obstacle> {
        let claimant = match claim {
            ClaimKind::ById { claimant } | ClaimKind::ByAnyOf { reader: claimant, .. } => claimant,
            ClaimKind::ByOffer(offer) => &offer.claimant,
        };
        let mut found = self.obstacles_to_any_claim(ring, claimant, now);
        match claim {
            ClaimKind::ById { .. } => {}
            ClaimKind::ByOffer(offer) => {
                found.extend(self.retry_delay(now));
                if !offer.suits(self) {
                    found.push(ObstacleCode::MissingCapability.because("it doesn't suit the worker's offer".into()));
                }
            }
            ClaimKind::ByAnyOf { identities, .. } => {
                found.extend(self.retry_delay(now));
                found.extend(self.staffing_obstacles(identities));
            }
        }
        found
    }

    fn retry_delay(&self, now: Time) -> Option<Obstacle> {
        let time = self.retry_at.filter(|time| *time > now)?;
        let message =
            format!("`claim_next` passes it over until {time}; `chorus tasks retry {}` ends the wait", self.id);
        Some(ObstacleCode::RetryDelay.because(message))
    }

    fn obstacles_to_any_claim(&self, ring: &Ring, claimant: &Name, now: Time) -> Vec<Obstacle> {
        use ObstacleCode::*;
        let id = &self.id;
        let mut found = Vec::new();
        match self.stage {
            Stage::Done | Stage::Cancelled | Stage::Archived => {
                return vec![Finished.because(format!("it is {}; `tasks.reopen` returns it to work", self.state()))];
            }
            Stage::Triage | Stage::Todo => {
                found
                    .push(NotStarted.because("it has not been made ready; `tasks.update` its state to `ready`".into()));
            }
            Stage::Ready => {}
        }
        if let Some(hold) = self.hold {
            found.push(Held.because(format!("it is held as {}; `chorus tasks retry {id}` lifts that", hold.reason)));
        }
        if let Some(run) = &self.run {
            found.push(match run.expires_at {
                Some(expiry) => Claimed.because(format!("`{}` holds it, with a lease until {expiry}", run.claimant)),
                None => Submitted.because(format!("`{}` has submitted it for checks or review", run.claimant)),
            });
        }
        found.extend(self.unsatisfied().map(|dependency| Blocked.because(format!("it waits on {}", dependency.on))));
        if let Some(time) = self.not_before.filter(|time| *time > now) {
            found.push(NotBefore.because(format!("it may not start before {time}")));
        }
        if self.is_too_large_to_run() {
            found.push(TooLarge.because("its edges leave no room for a run; remove some, or cancel it".into()));
        }
        if ring.paused {
            found.push(RingPaused.because(format!("ring `{}` is paused", ring.name)));
        }
        if let Some(assignee) = self.assignee.as_ref().filter(|assignee| *assignee != claimant) {
            found.push(Assigned.because(format!("it is assigned to `{assignee}`")));
        }
        found
    }
}

impl Change {
    pub fn claim(&mut self, ring: &Ring, terms: &ClaimTerms) -> Result<()> {
        let obstacles = self.task.obstacles(ring, ClaimKind::ById { claimant: &terms.claimant }, self.now);
        if let Some(first) = obstacles.first() {
            let code = if self.task.run.is_some() { Code::TaskAlreadyClaimed } else { Code::TaskNotClaimable };
            return Err(code
                .because(format!("{} can't be claimed: {}", self.task.id, first.message))
                .with("reason", first.code)
                .with("reasons", obstacles));
        }

        self.task.attempts += 1;
        self.task.retry_at = None;
        let mut run = Run {
            attempt: self.task.attempts,
            state: if terms.queued { RunState::Queued } else { RunState::Claimed },
            claimant: terms.claimant.clone(),
            opened_by: (self.actor != terms.claimant).then(|| self.actor.clone()),
            executor_kind: terms.executor_kind.clone(),
            started_at: self.now,
            lease_seconds: terms.lease_seconds,
            expires_at: None,
            deadline: self.task.max_runtime_seconds.map(|seconds| self.now.plus_seconds(seconds)),
            heartbeat_at: None,
            submitted_at: None,
            was_taken_back: false,
            comments_seen: self.task.comments,
            notes: Vec::new(),
            summary: None,
            deliveries: Vec::new(),
            primary: None,
            ended_at: None,
            ended_by: None,
            termination_reason: None,
            excuse: None,
            usage: None,
            is_supervised: false,
            is_hand_in_waiting: false,
        };
        run.renew(self.now);
        self.task.run = Some(run);
        self.withdraw_own_waiver();
        self.announce(EventKind::TaskClaimed);
        Ok(())
    }
}
