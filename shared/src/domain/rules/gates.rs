//! What keeps an author from getting round its task's gate, by any way but a review.

use super::{Change, edit::default_gate};
use crate::domain::{Code, DoneWhen, Error, Identity, IdentityType, Result, Ring, Task, Waiver};

impl Identity {
    fn is_plain_agent(&self) -> bool {
        self.r#type == IdentityType::Agent && !self.is_admin
    }
}

impl Task {
    /// Whether ending it in any way but completion would free tasks that are meant to wait for its review.
    pub fn guards_dependents(&self) -> bool {
        self.done_when != DoneWhen::Delivered && !self.is_terminal() && !self.dependents.is_empty()
    }

    /// The refusal for an author of a task that [guards its dependents](Self::guards_dependents).
    pub fn refuse_author(&self, action: &str) -> Error {
        Code::Forbidden.because(format!(
            "you have held a run of {}, and other tasks wait for it to be {}, so someone else must {action}",
            self.id, self.done_when
        ))
    }

    /// Refuses an author that would take its disputed task off the list of disputes.
    pub fn require_may_archive(&self, caller: &Identity, is_author: bool) -> Result<()> {
        if self.dispute.is_some() && is_author && !caller.is_admin {
            return Err(Code::Forbidden.because("your work on this task is disputed, so someone else must archive it"));
        }
        Ok(())
    }

    /// Whether this task asks less of its deliveries than `before` did.
    pub fn is_laxer_than(&self, before: &Task) -> bool {
        self.done_when < before.done_when || (before.expects.is_some() && self.expects != before.expects)
    }

    /// Refuses an agent that has put the task below its ring's gate, or further below. `before` is None for a new task.
    pub fn require_rings_gate(&self, before: Option<&Task>, ring: &Ring, caller: &Identity) -> Result<()> {
        let least = default_gate(ring, self.expects);
        let was_as_low = before.is_some_and(|before| {
            before.done_when <= self.done_when && before.done_when < default_gate(ring, before.expects)
        });
        if self.done_when >= least || was_as_low || !caller.is_plain_agent() {
            return Ok(());
        }
        Err(Code::Forbidden.because(format!(
            "`done_when` must be at least `{least}` in ring `{}`; only a person or an admin may give a task less",
            ring.name
        )))
    }
}

/// Whoever has just edited a task.
pub struct Editor<'a> {
    pub identity: &'a Identity,
    /// It has held a run of the task.
    pub is_author: bool,
    /// The edit gave a `done_when`, even if that is the one that the task had.
    pub named_the_gate: bool,
}

impl Change {
    /// Refuses an edit that weakens the task's gate more than the editor may. `before` is the task as it was.
    pub fn guard_gate(&mut self, before: &Task, ring: &Ring, editor: &Editor<'_>) -> Result<()> {
        self.task.require_rings_gate(Some(before), ring, editor.identity)?;
        if editor.is_author && self.task.is_laxer_than(before) {
            let message = "you have held a run of this task, so someone else must weaken its `done_when` or `expects`";
            return Err(Code::Forbidden.because(message));
        }
        let has_new_terms = (self.task.done_when, self.task.expects) != (before.done_when, before.expects);
        if editor.named_the_gate || has_new_terms {
            self.note_waiver(before, editor.identity);
        }
        Ok(())
    }

    /// Remembers what an agent has weakened. A person's or an admin's edit stands for good.
    fn note_waiver(&mut self, before: &Task, caller: &Identity) {
        let task = &mut self.task;
        if !caller.is_plain_agent() {
            task.waiver = None;
        } else if task.is_laxer_than(before) {
            let mut waiver = Waiver { by: caller.name.clone(), gate: before.done_when, expects: before.expects };
            if let Some(earlier) = task.waiver.take().filter(|earlier| earlier.by == caller.name) {
                waiver.gate = waiver.gate.max(earlier.gate);
                waiver.expects = earlier.expects.or(waiver.expects);
            }
            task.waiver = Some(waiver);
        }
    }

    /// Call it when a run has just been opened.
    pub(super) fn withdraw_own_waiver(&mut self) {
        let task = &mut self.task;
        let is_claimants = |waiver: &mut Waiver| task.run.as_ref().is_some_and(|run| run.claimant == waiver.by);
        if let Some(waiver) = task.waiver.take_if(is_claimants) {
            task.done_when = task.done_when.max(waiver.gate);
            task.expects = waiver.expects;
        }
    }
}
