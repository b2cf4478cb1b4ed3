//! Linking tasks to approval gates. A gate lists its waiters, and is written with each new one,
//! so a decision at that moment either knows of it or makes the link start again.

use std::collections::BTreeMap;

use super::{Step, Tx, signals::OpenSignal};
use crate::{
    domain::{
        Signal, SignalId, TaskId,
        limits::GATES_PER_CHANGE,
        rules::{Change, graph_limit},
    },
    store::{Job, Remaining, keys},
};

impl Tx<'_> {
    /// Enters the tasks with each of `gates` that they have an edge to, and applies any decision already made.
    pub async fn link_gates(&mut self, changes: &mut [&mut Change], gates: Vec<SignalId>) -> Step<()> {
        let mut waiting: BTreeMap<_, Vec<usize>> = gates.into_iter().map(|gate| (gate, Vec::new())).collect();
        if waiting.len() > GATES_PER_CHANGE {
            return Err(graph_limit(GATES_PER_CHANGE, "approvals named in one call").into());
        }
        for (position, change) in changes.iter().enumerate() {
            for gate in change.task.dependencies.iter().filter_map(|edge| edge.on.gate()) {
                waiting.entry(gate).and_modify(|positions| positions.push(position));
            }
        }
        for (id, positions) in waiting {
            let mut gate = self.open_signal(&id).await?;
            for position in positions {
                gate.signal.add_waiter(&changes[position].task)?;
                changes[position].follow_gate(&gate.signal);
            }
            self.save_signal(gate);
        }
        Ok(())
    }

    /// Saves a gate that has just been decided, with the job that tells its waiters.
    pub fn save_decision(&mut self, gate: OpenSignal) -> Signal {
        if let Some(ring) = &gate.signal.waiters_ring {
            let job = self.draft_job(ring, Remaining::Waiters { gate: gate.signal.id.clone(), after: None }, None);
            self.put(&job);
        }
        self.save_signal(gate)
    }

    /// Tells up to `width` waiters that sort after `after`, and returns what is left.
    pub(super) async fn tell_waiters(
        &mut self,
        job: &mut Job,
        gate: SignalId,
        after: Option<TaskId>,
        width: usize,
    ) -> Step<Option<Remaining>> {
        // Asserted, because the job can show before the decision that it was committed with.
        let Some(signal) = self.get::<Signal>(keys::signal(&gate)).await? else { return Ok(None) };
        let mut left = signal.waiters.iter().filter(|id| Some(*id) > after.as_ref());
        let ids: Vec<_> = left.by_ref().take(width).collect();
        self.load(ids.iter().map(|id| keys::task(id))).await?;
        for id in &ids {
            // One that doesn't exist yet is part of a plan, whose job looks at the gate as it writes the task.
            let Some(mut change) = self.open_if_readable(id).await? else { continue };
            change.actor = signal.decision.as_ref().map_or(change.actor, |made| made.decided_by.clone());
            change.follow_gate(&signal);
            job.unblocked.extend(change.was_unblocked().then(|| (*id).clone()));
            if !change.events.is_empty() {
                self.save(change);
            }
        }
        Ok(left.next().map(|_| Remaining::Waiters { gate, after: ids.last().map(|id| (*id).clone()) }))
    }

    /// For a task that is being written some time after it was linked.
    pub(super) async fn catch_up_with_gates(&mut self, draft: &mut Change) -> Step<()> {
        for id in Vec::from_iter(draft.task.unsatisfied().filter_map(|edge| edge.on.gate())) {
            self.get::<Signal>(keys::signal(&id)).await?.iter().for_each(|gate| draft.follow_gate(gate));
        }
        Ok(())
    }
}
