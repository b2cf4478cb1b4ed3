//! What a command that works on many tasks has done.

use chorus_shared::commands::{
    deletion::{Deleted, prune::Pruned},
    graph::{
        add::Blocker,
        apply_plan::{AppliedPlan, ApplyPlan, PlanTask},
    },
    transfer::import_legacy::ImportedLegacy,
};

use super::{
    layout::Layout,
    table::{short, with_header},
};
use crate::terminal::cell;

pub fn plan(plan: &ApplyPlan, applied: &AppliedPlan) -> String {
    let row = |task: &PlanTask| {
        let (key, id, title) = (cell(&task.key), cell(&applied.ids.get(&task.key)), short(&task.title));
        if !applied.new_keys.contains(&task.key) {
            return [key, "exists".into(), id, title, "(left as it was)".into()];
        }
        let blockers = Vec::from_iter(task.blocked_by.iter().flatten().map(blocker_name));
        [key, "new".into(), id, title, short(&blockers)]
    };
    let table = with_header(["KEY", "", "ID", "TITLE", "WAITS ON"], plan.tasks.iter().map(row));
    let verb = if applied.dry_run { "Would create" } else { "Created" };
    format!("{table}\n\n{verb} {} with {}.", counted(applied.created, "task"), counted(applied.edges, "edge"))
}

fn blocker_name(blocker: &Blocker) -> String {
    match blocker {
        Blocker::Task(key_or_id) => key_or_id.to_string(),
        Blocker::Edge(edge) => match &edge.external {
            Some(external) => external.id.to_string(),
            None => cell(&edge.blocker_task_id),
        },
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Layout for ImportedLegacy {
    fn text(&self) -> String {
        let verb = if self.dry_run { "Would import" } else { "Imported" };
        let totals =
            format!("{verb} tasks: {}, edges: {}, signals: {}.", self.created, self.edges, self.signals_created);
        if self.quarantined.is_empty() {
            return totals;
        }
        let rows = self.quarantined.iter().map(|row| [cell(&row.task_id), cell(&row.entry), cell(&row.reason)]);
        format!("{}\n\n{totals}", with_header(["TASK", "QUARANTINED", "REASON"], rows))
    }
}

impl Layout for Pruned {
    fn text(&self) -> String {
        let verb = if self.dry_run { "Would delete" } else { "Deleted" };
        format!("{verb} old finished tasks: {}. Kept for the tasks that depend on them: {}.", self.deleted, self.kept)
    }
}

impl Layout for Deleted {
    fn text(&self) -> String {
        format!("Deleted {}.", cell(&self.deleted))
    }
}
