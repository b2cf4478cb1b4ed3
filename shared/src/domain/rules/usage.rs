//! Recording what a run has spent: on the run, in its task's total and in its ring's ledger.

use super::Change;
use crate::domain::{LedgerEntry, Result, RunId, Usage};

impl Change {
    pub fn record_usage(&mut self, attempt: u32, reported: Option<&Usage>) -> Result<()> {
        let Some(reported) = reported else { return Ok(()) };
        let run = self.run_mut(attempt)?;
        let counted = run.usage.clone();
        let usage = counted.as_ref().map_or_else(|| reported.clone(), |counted| counted.at_least(reported));
        if counted.as_ref() == Some(&usage) {
            return Ok(());
        }
        run.usage = Some(usage.clone());
        let (started_at, identity, agent) = (run.started_at, run.claimant.clone(), run.executor_kind.clone());

        let task = &mut self.task;
        task.usage.get_or_insert_default().count(&usage, counted.as_ref());
        self.ledger_entry = Some(LedgerEntry {
            ring: task.ring.clone(),
            run: RunId::of(&task.id, attempt),
            started_at,
            identity,
            agent,
            repo: task.base_repo.clone(),
            plan: task.plan.clone(),
            usage,
        });
        Ok(())
    }
}
