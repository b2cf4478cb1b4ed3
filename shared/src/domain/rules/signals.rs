//! Every change to a signal once it has been sent. Each move of its routing state goes through `route`.

use crate::domain::{
    Address, Code, Decision, Error, Identity, IdentityType, Name, Prose, Result, Routing, Signal, SignalType,
    TaskStatus, Time, Verdict, limits,
};

impl Signal {
    /// Applies what time alone has done, and returns whether that is anything.
    pub fn age(&mut self, now: Time) -> bool {
        let has_expired = self.lease_expires_at.take_if(|expiry| *expiry <= now).is_some();
        if has_expired {
            self.routing =
                if self.delivery_count >= limits::SIGNAL_DELIVERIES { Routing::DeadLetter } else { Routing::Pending };
            self.claimed_by = None;
            self.task_status = Some(TaskStatus::Open);
        }
        let has_gone_stale = self.goes_stale_at().is_some_and(|time| time < now);
        self.is_stale |= has_gone_stale;
        has_expired || has_gone_stale
    }

    fn route(&mut self, to: Routing) -> Result<()> {
        if !self.routing.next().contains(&to) {
            let message = format!("{} is {}, and can't become {to}", self.id, self.routing);
            return Err(Code::SignalInvalidTransition.because(message).with("delivery_state", self.routing));
        }
        self.routing = to;
        self.lease_expires_at.take_if(|_| to != Routing::Leased);
        Ok(())
    }

    fn require_recipient(&self, caller: &Identity, verb: &str) -> Result<()> {
        if caller.is_admin || self.reaches(caller) {
            return Ok(());
        }
        Err(Code::Forbidden.because(format!("only a recipient of a signal may {verb} it")))
    }

    fn require_holder(&self, caller: &Identity) -> Result<()> {
        match self
            .claimed_by
            .as_ref()
            .filter(|holder| self.routing == Routing::Leased && **holder != caller.name && !caller.is_admin)
        {
            Some(holder) => {
                Err(Code::Forbidden
                    .because(format!("`{holder}` holds this signal; only it or an admin may act for it")))
            }
            None => Ok(()),
        }
    }

    fn require_task(&self) -> Result<()> {
        if self.signal_type == SignalType::Task {
            return Ok(());
        }
        let message = format!(
            "this is for imported task signals, and {} is a {}; for work, use `tasks.claim`",
            self.id, self.signal_type
        );
        Err(Code::SignalWrongType.because(message))
    }

    pub fn ack(&mut self, caller: &Identity) -> Result<()> {
        self.require_recipient(caller, "ack")?;
        self.require_holder(caller)?;
        if self.is_open_approval() {
            return Err(Code::SignalInvalidTransition
                .because("this approval request is undecided; `approvals.decide` closes it"));
        }
        self.close(caller, TaskStatus::Done)
    }

    fn close(&mut self, caller: &Identity, status: TaskStatus) -> Result<()> {
        if self.routing.is_active() {
            self.acked_by = Some(caller.name.clone());
            self.task_status = self.task_status.and(Some(status));
        }
        self.route(Routing::Acked)
    }

    pub fn claim(&mut self, caller: &Identity, until: Time) -> Result<()> {
        self.require_task()?;
        self.require_recipient(caller, "claim")?;
        if self.routing == Routing::Leased {
            return Err(Code::SignalAlreadyClaimed
                .because(format!("{} is claimed; its holder can use `signals.extend_claim`", self.id)));
        }
        if let Some(status @ (TaskStatus::Done | TaskStatus::Cancelled)) = self.task_status {
            return Err(Code::SignalInvalidTransition.because(format!("{} is {status}", self.id)));
        }
        self.route(Routing::Leased)?;
        self.delivery_count += 1;
        self.claimed_by = Some(caller.name.clone());
        self.lease_expires_at = Some(until);
        self.task_status = Some(TaskStatus::Claimed);
        Ok(())
    }

    pub fn extend_claim(&mut self, caller: &Identity, until: Time) -> Result<()> {
        self.require_task()?;
        if self.routing != Routing::Leased {
            return Err(Code::SignalInvalidTransition
                .because(format!("{} is {}, so there is no claim to extend", self.id, self.routing)));
        }
        self.require_holder(caller)?;
        self.lease_expires_at = Some(until);
        self.route(Routing::Leased)
    }

    pub fn cancel(&mut self, caller: &Identity) -> Result<()> {
        self.require_task()?;
        if caller.name != self.from_identity {
            self.require_holder(caller)?;
        }
        if self.task_status == Some(TaskStatus::Done) {
            return Err(Code::SignalInvalidTransition.because(format!("{} is done", self.id)));
        }
        self.close(caller, TaskStatus::Cancelled)
    }

    pub fn require_approval_request(&self) -> Result<()> {
        if self.signal_type == SignalType::ApprovalRequest {
            return Ok(());
        }
        Err(Code::SignalWrongType.because(format!("{} is a {}, not an approval_request", self.id, self.signal_type)))
    }

    pub fn decide(&mut self, caller: &Identity, decision: Verdict, reason: Option<&Prose>, now: Time) -> Result<()> {
        self.require_approval_request()?;
        self.require_recipient(caller, "decide")?;
        self.to.require_may_decide(&self.from_identity, caller)?;
        if !self.is_open_approval() {
            let how = self
                .decision
                .as_ref()
                .map_or("closed".into(), |made| format!("{} by `{}`", made.decision, made.decided_by));
            return Err(Code::ApprovalAlreadyDecided.because(format!("{} has been {how}", self.id)));
        }
        let reason = reason.filter(|reason| !reason.is_blank()).map(|reason| reason.0.clone());
        if self.is_question() && decision == Verdict::Approved && reason.is_none() {
            return Err(Error::invalid("reason", "is required, because this is a question; give your answer there"));
        }
        self.decision = Some(Decision { decision, reason, decided_by: caller.name.clone(), decided_at: now });
        self.close(caller, TaskStatus::Done)
    }

    /// Where a reply by `replier` goes if it names no address, so that it reaches no one new.
    pub fn address_for_reply(&self, replier: &Name) -> Address {
        let is_shared = self.to.to_identity.is_none() && self.to.to_role.is_none();
        if is_shared || self.from_identity == *replier || self.from_identity == Name::system() {
            return self.to.clone();
        }
        Address { to_identity: Some(self.from_identity.clone()), ..Address::default() }
    }

    /// Drops all that anyone wrote in it. A request that is still open is rejected, so no task waits on it for ever.
    pub fn delete(&mut self, admin: &Name, now: Time) {
        if self.is_open_approval() {
            let decision = Verdict::Rejected;
            self.decision = Some(Decision { decision, reason: None, decided_by: admin.clone(), decided_at: now });
        }
        if let Some(decision) = &mut self.decision {
            decision.reason = None;
        }
        self.content = "[deleted]".into();
        self.tags.clear();
        self.resources.clear();
        self.metadata = None;
        self.payload = None;
        self.routing = Routing::Acked;
        self.lease_expires_at = None;
        self.is_deleted = true;
    }
}

impl Address {
    /// For an approval request that `asker` sent to this address, and a caller who is an admin or a recipient.
    pub fn require_may_decide(&self, asker: &Name, caller: &Identity) -> Result<()> {
        if caller.name == *asker {
            return Err(Code::Forbidden.because("you asked for this approval, so someone else must decide it"));
        }
        if self.to_identity.is_none() && self.to_role.is_none() && caller.r#type != IdentityType::Human {
            return Err(
                Code::Forbidden.because("a request to a whole ring, or to everyone, takes a human to decide it")
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::SignalId;

    #[test]
    fn routing_moves_along_exactly_the_published_table() {
        use Routing::*;
        let states = [Pending, Leased, Acked, Failed, DeadLetter];
        let table = ["-xx--", "xxxxx", "--x--", "---xx", "----x"];
        for (from, row) in states.into_iter().zip(table) {
            for (to, cell) in states.into_iter().zip(row.chars()) {
                let sender = (Name::system(), Name::system());
                let signal = Signal::new(
                    SignalId::new(1),
                    SignalType::Task,
                    "c".into(),
                    sender,
                    Address::default(),
                    Time::default(),
                );
                assert_eq!(Signal { routing: from, ..signal }.route(to).is_ok(), cell == 'x', "{from} to {to}");
            }
        }
    }
}
