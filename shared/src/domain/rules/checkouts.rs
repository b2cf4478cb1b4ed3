//! Recording checkouts, and handing them on when their run or task ends.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Change;
use crate::domain::{
    Checkout, CheckoutId, CheckoutKind, CheckoutState, CleanupOwner, Code, Error, EventKind, Label, Location, Result,
    ensure_at_most, limits::LIVE_CHECKOUTS_PER_TASK,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CheckoutFields {
    /// A new checkout is `provisioning` unless it says otherwise, a reused one `in_use`.
    pub state: Option<CheckoutState>,
    /// Who removes it. Default `run_attempt`; `task` keeps it for the next attempt.
    pub cleanup_owner: Option<CleanupOwner>,
    /// Where it is.
    pub path: Option<Location>,
    /// The machine that it is on.
    pub host: Option<Label>,
    /// The branch that is checked out.
    pub branch: Option<Label>,
    /// The commit that the work starts from.
    pub base_commit: Option<Label>,
}

impl CheckoutFields {
    fn describes_the_place(&self) -> bool {
        self.path.is_some() || self.host.is_some() || self.branch.is_some() || self.base_commit.is_some()
    }
}

impl Checkout {
    pub fn require_kind(&self, given: Option<CheckoutKind>) -> Result<()> {
        if given.is_some_and(|kind| kind != self.kind) {
            return Err(Error::invalid("kind", "differs from that of the checkout to reuse"));
        }
        Ok(())
    }
}

impl Change {
    /// The attempt whose lease an update of `checkout` needs. None if anyone may make it, as part of clearing up.
    ///
    /// `named` is the run that the caller says it acts for. One that names none acts for the run that made the
    /// checkout, because a worker that has lost its lease has the same identity as the one that came after it.
    pub fn lease_needed_for(&self, checkout: &Checkout, named: Option<u32>, fields: &CheckoutFields) -> Option<u32> {
        let is_in_live_run =
            checkout.state.is_live() && self.task.run.as_ref().is_some_and(|run| run.attempt == checkout.attempt);
        let is_taken_up = fields.state == Some(CheckoutState::InUse) && checkout.state == CheckoutState::Ready;
        // The next attempt, or whoever clears up, goes where the record says.
        let is_moved = fields.describes_the_place() && fields.state != Some(CheckoutState::Released);
        let acting = named.or(checkout.first_attempt).unwrap_or(checkout.attempt);
        (is_in_live_run || is_taken_up || is_moved).then_some(acting)
    }

    /// A live checkout, or one that this change has moved.
    pub fn checkout(&self, number: u32) -> Option<&Checkout> {
        self.checkouts.get(&number).or(self.task.checkouts.iter().find(|live| live.number == number))
    }

    pub fn add_checkout(&mut self, kind: CheckoutKind, fields: &CheckoutFields) -> Result<Checkout> {
        let state = fields.state.unwrap_or(CheckoutState::Provisioning);
        if !state.is_live() {
            return Err(Error::invalid("state", "of a new checkout must be `provisioning`, `ready` or `in_use`"));
        }
        ensure_at_most(self.task.checkouts.len() + 1, LIVE_CHECKOUTS_PER_TASK, "live checkouts a task")?;
        self.task.checkouts_made += 1;
        let number = self.task.checkouts_made;
        let checkout = Checkout {
            attempt: self.live_run()?.attempt,
            first_attempt: None,
            task: self.task.id.clone(),
            ring: self.task.ring.clone(),
            number,
            kind,
            state,
            cleanup_owner: fields.cleanup_owner.unwrap_or_default(),
            path: fields.path.clone(),
            host: fields.host.clone(),
            branch: fields.branch.clone(),
            base_commit: fields.base_commit.clone(),
            created_at: self.now,
            updated_at: self.now,
        };
        let bytes_before = self.task.checkout_bytes();
        self.put_checkout(checkout.clone(), None);
        self.task.require_room_for_checkouts(bytes_before)?;
        Ok(checkout)
    }

    pub fn reuse_checkout(&mut self, mut checkout: Checkout, fields: &CheckoutFields) -> Result<Checkout> {
        let is_free = checkout.state == CheckoutState::Ready
            || (checkout.state == CheckoutState::InUse && checkout.cleanup_owner == CleanupOwner::External);
        if !is_free {
            let message = format!("only a ready checkout can be reused, and this one is {}", checkout.state);
            return Err(Code::CheckoutInvalidTransition.because(message));
        }
        let attempt = self.live_run()?.attempt;
        if attempt != checkout.attempt {
            checkout.first_attempt.get_or_insert(checkout.attempt);
            checkout.attempt = attempt;
        }
        self.update_checkout(
            checkout,
            &CheckoutFields { state: fields.state.or(Some(CheckoutState::InUse)), ..fields.clone() },
        )
    }

    pub fn update_checkout(&mut self, mut checkout: Checkout, fields: &CheckoutFields) -> Result<Checkout> {
        let from = checkout.state;
        checkout.state = fields.state.unwrap_or(from);
        if checkout.state != from && !from.next().contains(&checkout.state) {
            let message = format!("a checkout that is {from} can't become {}", checkout.state);
            return Err(Code::CheckoutInvalidTransition.because(message).with("allowed", from.next()));
        }
        checkout.cleanup_owner = fields.cleanup_owner.unwrap_or(checkout.cleanup_owner);
        checkout.path = fields.path.clone().or(checkout.path);
        checkout.host = fields.host.clone().or(checkout.host);
        checkout.branch = fields.branch.clone().or(checkout.branch);
        checkout.base_commit = fields.base_commit.clone().or(checkout.base_commit);
        let (number, bytes_before) = (checkout.number, self.task.checkout_bytes());
        self.put_checkout(checkout, Some(from));
        if fields.describes_the_place() {
            self.task.require_room_for_checkouts(bytes_before)?;
        }
        // A new owner may be one whose run or task is already over.
        if self.task.run.is_none() {
            self.leave_checkouts();
        }
        if self.task.is_terminal() {
            self.orphan_task_checkouts();
        }
        Ok(self.checkouts[&number].clone())
    }

    pub(super) fn leave_checkouts(&mut self) {
        self.move_checkouts(|checkout| match checkout.cleanup_owner {
            CleanupOwner::RunAttempt | CleanupOwner::RingJanitor => CheckoutState::Orphaned,
            CleanupOwner::Task => CheckoutState::Ready,
            CleanupOwner::External => checkout.state,
        });
    }

    pub(super) fn orphan_task_checkouts(&mut self) {
        self.move_checkouts(|checkout| {
            if checkout.cleanup_owner == CleanupOwner::Task { CheckoutState::Orphaned } else { checkout.state }
        });
    }

    pub(super) fn move_checkouts(&mut self, next: impl Fn(&Checkout) -> CheckoutState) {
        for checkout in self.task.checkouts.clone() {
            let (from, state) = (checkout.state, next(&checkout));
            if state != from {
                self.put_checkout(Checkout { state, ..checkout }, Some(from));
            }
        }
    }

    fn put_checkout(&mut self, mut checkout: Checkout, from: Option<CheckoutState>) {
        checkout.updated_at = self.now;
        let kind = if from.is_some() { EventKind::CheckoutUpdated } else { EventKind::CheckoutCreated };
        let id = CheckoutId::of(&checkout.task, checkout.number);
        self.record(kind).during(checkout.attempt).about(id).moved(from, checkout.state);
        self.task.checkouts.retain(|live| live.number != checkout.number);
        if checkout.state.is_live() {
            self.task.checkouts.push(checkout.clone());
        }
        self.checkouts.insert(checkout.number, checkout);
    }
}
