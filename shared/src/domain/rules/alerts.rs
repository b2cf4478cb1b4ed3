//! Telling a task's creator of what no one asked for: a hold, or an objection to work that was already done.

use super::Change;
use crate::domain::{
    Address, CheckStatus, Delivery, DeliveryId, DeliveryState, Dispute, DoneWhen, EventKind, HoldReason, Label, Name,
    ReviewDecision, Signal, SignalId, SignalType, Stage, Urgency, excerpt,
};

impl Delivery {
    /// What speaks against it, in words.
    fn objections(&self, gate: DoneWhen) -> Vec<String> {
        let failures = self.unpassed_checks().into_iter().filter(|(_, status)| *status == CheckStatus::Failed);
        let mut found = Vec::from_iter(failures.map(|(name, _)| format!("check `{}` failed", excerpt(name))));
        if self.verdict() == Some(ReviewDecision::ChangesRequested) {
            found.push("a reviewer asked for changes".into());
        }
        if self.state == DeliveryState::Dismissed {
            found.push("its delivery was dismissed".into());
        }
        if found.is_empty() && !self.meets(gate) {
            found.push("it got a commit that no one has approved".into());
        }
        found
    }
}

impl Change {
    /// Call it before `delivery` replaces the stored one.
    pub(super) fn note_dispute(&mut self, attempt: u32, delivery: &Delivery) {
        let is_tasks_result = self.task.stage == Stage::Done && attempt == self.task.attempts;
        let Some(run) = self.run(attempt).filter(|_| is_tasks_result) else { return };
        let Some(stored) = run.deciding_deliveries().find(|stored| stored.number == delivery.number) else { return };
        let gate = if run.primary == Some(delivery.number) { self.task.done_when } else { DoneWhen::Delivered };
        let (known, present) = (stored.objections(gate), delivery.objections(gate));
        let delivery_id = DeliveryId::of(&self.task.id, attempt, delivery.number);
        if present.is_empty() {
            self.task.dispute.take_if(|dispute| dispute.delivery_id == delivery_id);
        }
        let Some(objection) = present.into_iter().find(|objection| !known.contains(objection)) else { return };
        if self.task.dispute.is_none() {
            self.record(EventKind::TaskDisputed).during(attempt).about(&delivery_id).reason = Some(objection.clone());
            self.task.dispute = Some(Dispute { delivery_id, objection, since: self.now });
        }
    }

    /// The alert that this change calls for, if any.
    pub fn alert(&self, new_id: impl FnOnce() -> SignalId) -> Option<Signal> {
        let (task, id) = (&self.task, &self.task.id);
        let announces = |kind| self.events.iter().any(|event| event.kind == kind && event.reason.is_some());
        let (tag, news) = match (task.hold, &task.dispute) {
            (Some(hold), _) if hold.reason != HoldReason::Manual && announces(EventKind::TaskBlocked) => {
                ("hold", format!("is held as {}; `chorus tasks retry {id}` lifts that", hold.reason))
            }
            (_, Some(Dispute { objection, .. })) if announces(EventKind::TaskDisputed) => {
                ("dispute", format!("is done, but then {objection}; `chorus tasks reopen {id}` returns it to work"))
            }
            _ => return None,
        };
        let content = format!("{id} ({}) {news}", excerpt(&task.title.0));
        let to = Address { to_identity: Some(task.created_by.clone()), ..Address::default() };
        let alert = Signal::new(new_id(), SignalType::Alert, content, (Name::system(), Name::system()), to, self.now);
        Some(Signal {
            urgency: Urgency(0.8),
            task: Some(id.clone()),
            confined_to: Some(task.ring.clone()),
            tags: [Label(tag.into())].into(),
            ..alert
        })
    }
}
