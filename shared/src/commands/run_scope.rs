//! What a run's key may do: read its ring, add to it, and act for its own run. Anything not listed is refused.

use serde_json::Value;

use crate::domain::{CheckoutId, Code, DeliveryId, Result, RunId, TaskId};

const IN_ITS_RING: &[&str] = &[
    "identity.whoami",
    "tasks.get",
    "tasks.list",
    "tasks.context",
    "tasks.explain",
    "tasks.comments.list",
    "tasks.graph.get",
    "events.list",
    "runs.get",
    "runs.list",
    "deliveries.get",
    "deliveries.list",
    "checkouts.get",
    "tasks.create",
    "tasks.comment",
    "plans.apply",
    "signals.emit",
    "signals.batch_emit",
    "workflow.create_handoff",
];

const FOR_ITS_RUN: &[&str] = &[
    "tasks.heartbeat",
    "tasks.release",
    "tasks.ask",
    "runs.heartbeat",
    "runs.progress",
    "runs.submit",
    "runs.terminate",
    "runs.logs.append",
    "runs.logs.list",
    "deliveries.create",
    "deliveries.update",
    "checkouts.create",
    "checkouts.update",
];

pub fn check_command(run: &RunId, command: &str) -> Result<()> {
    if IN_ITS_RING.contains(&command) || FOR_ITS_RUN.contains(&command) {
        return Ok(());
    }
    Err(Code::Forbidden.because(format!("this key is only for working on {run}, so it can't call `{command}`")))
}

pub fn check_target(run: &RunId, command: &str, input: &Value) -> Result<()> {
    let task = run.parts().map(|(task, _)| task);
    let id = |field: &str| input[field].as_str();
    let is_own = id("run_id").is_none_or(|id| id == run.as_str())
        && id("task_id").is_none_or(|id| Some(TaskId::from_text(id)) == task)
        && id("delivery_id").is_none_or(|id| DeliveryId::from_text(id).parts().is_some_and(|(of, _)| of == *run))
        && id("checkout_id").is_none_or(|id| CheckoutId::from_text(id).parts().map(|(of, _)| of) == task);
    if is_own || !FOR_ITS_RUN.contains(&command) {
        return Ok(());
    }
    Err(Code::Forbidden.because(format!("this key acts only for {run}")))
}
