//! A client's request, as the model reads it.

use std::fmt;

use serde_json::Value;

pub struct Request {
    pub caller: &'static str,
    pub command: &'static str,
    pub input: Value,
}

impl fmt::Display for Request {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {} {}", self.caller, self.command, self.input)
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl Request {
    pub fn id(&self) -> &str {
        text(&self.input["transition_id"])
    }

    /// The event that is this request's effect on a task that exists.
    pub fn effect(&self) -> Option<&'static str> {
        Some(match self.command {
            "tasks.claim" | "tasks.claim_next" => "task.claimed",
            "runs.heartbeat" => "run.heartbeat",
            "runs.submit" => "run.submitted",
            "runs.terminate" | "tasks.release" | "tasks.ask" => "run.terminated",
            "checkouts.create" if self.input["reuse"].is_null() => "checkout.created",
            "checkouts.create" | "checkouts.update" => "checkout.updated",
            "deliveries.update" => "delivery.updated",
            "deliveries.review" => "delivery.reviewed",
            "tasks.dependencies.add" => "dependency.added",
            "tasks.dependencies.remove" => "dependency.removed",
            "tasks.comment" => "task.commented",
            "tasks.cancel" => "task.cancelled",
            "tasks.retry" => "task.retried",
            "tasks.reopen" => "task.reopened",
            _ => return None,
        })
    }

    /// The attempt that its sender holds, or believes that it does. A worker gives its checkout its run's id as a path.
    pub fn attempt(&self) -> Option<u64> {
        ["run_id", "claim_lock", "path"]
            .iter()
            .find_map(|field| self.input[field].as_str())?
            .rsplit('.')
            .next()?
            .parse()
            .ok()
    }

    pub fn new_tasks(&self) -> &[Value] {
        if self.command == "tasks.create" { std::slice::from_ref(&self.input) } else { list(&self.input["tasks"]) }
    }

    pub fn new_signals(&self) -> &[Value] {
        if self.input["content"].is_string() { std::slice::from_ref(&self.input) } else { list(&self.input["signals"]) }
    }
}
