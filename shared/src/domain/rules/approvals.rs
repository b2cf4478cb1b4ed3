//! Tasks that wait on an approval, through the edge `{system: "approval", id: <signal id>}`.
//!
//! Such an edge is only ever set from its request's decision, never by a caller.

use super::{Change, graph_limit};
use crate::domain::{
    Code, Dependency, EventKind, Hold, HoldReason, Identity, IdentityType, Label, Result, Signal, SignalType, Target,
    Task, Verdict, ensure_at_most, json_bytes, limits,
};

impl Signal {
    /// A question that was asked from a task is part of that task. Any other stays with its recipients.
    pub fn question_for(&self, task: &Task, reader: &Identity) -> Option<&str> {
        (self.task.as_ref() == Some(&task.id) || self.is_visible_to(reader)).then_some(&self.content)
    }

    /// Refuses a new signal whose row would have no room left for its waiters, its decision or its ack.
    pub fn require_room(&self) -> Result<()> {
        if self.signal_type == SignalType::ApprovalRequest {
            ensure_at_most(json_bytes(self), limits::APPROVAL_REQUEST_BYTES, "bytes of JSON an approval request")
        } else {
            ensure_at_most(json_bytes(self), limits::SIGNAL_BYTES, "bytes of JSON a signal")
        }
    }

    pub fn add_waiter(&mut self, task: &Task) -> Result<()> {
        self.require_approval_request()?;
        if self.decision.is_none() && !self.is_open_approval() {
            return Err(Code::ApprovalAlreadyDecided
                .because(format!("{} was closed with no decision, so a task would wait for ever", self.id)));
        }
        if *self.waiters_ring.get_or_insert_with(|| task.ring.clone()) != task.ring {
            return Err(Code::TaskDependencyCrossRing
                .because(format!("tasks of another ring wait on {}; ask again for this one", self.id)));
        }
        self.waiters.insert(task.id.clone());
        if self.waiters.len() > limits::DEPENDENTS {
            return Err(graph_limit(limits::DEPENDENTS, "tasks waiting on one approval"));
        }
        Ok(())
    }
}

impl Dependency {
    fn is_rejected_approval(&self) -> bool {
        self.on.is_decided_approval() && !self.satisfied
    }
}

impl Change {
    /// Sets this task's edge to `request`, if it has one, from the request's decision, if it has one.
    pub fn follow_approval(&mut self, request: &Signal) {
        let Some(verdict) = request.decision.as_ref().map(|made| made.decision) else { return };
        let Some(dependency) =
            self.task.dependencies.iter_mut().find(|edge| edge.on.approval_id().as_ref() == Some(&request.id))
        else {
            return;
        };
        let Target::External(external) = &mut dependency.on else { return };
        if external.state.is_some() {
            return;
        }
        external.state = Some(Label(verdict.to_string()));
        dependency.satisfied = verdict == Verdict::Approved;
        let dependency = dependency.clone();
        self.task.answers.push(request.id.clone());
        self.task.answers.drain(..self.task.answers.len().saturating_sub(limits::CONTEXT_ANSWERS));
        self.record_edge(EventKind::DependencyUpdated, &dependency, Some(false));
        self.hold_if_rejected();
    }

    pub(super) fn hold_if_rejected(&mut self) {
        if !self.task.is_terminal()
            && self.task.hold.is_none()
            && self.task.dependencies.iter().any(Dependency::is_rejected_approval)
        {
            match self.task.version {
                0 => self.task.hold = Some(Hold { reason: HoldReason::Rejected, since: self.now }),
                _ => self.hold(HoldReason::Rejected),
            }
        }
    }

    pub(super) fn drop_rejected_approvals(&mut self, caller: &Identity) -> Result<()> {
        let rejected: Vec<_> = self.task.dependencies.extract_if(.., |edge| edge.is_rejected_approval()).collect();
        if !rejected.is_empty() && caller.r#type != IdentityType::Human {
            return Err(Code::Forbidden
                .because("an approval that this task waits on was rejected, so it takes a human to retry it"));
        }
        for edge in &rejected {
            self.record_edge(EventKind::DependencyRemoved, edge, Some(false));
        }
        Ok(())
    }
}
