//! Filling in what a plan leaves out.

use serde_json::{Map, Value, json};

use crate::domain::DeliveryKind;

pub fn set_default(fields: &mut Map<String, Value>, name: &str, value: Value) {
    if fields.get(name).is_none_or(|given| given.is_null() || given == "") {
        fields.insert(name.into(), value);
    }
}

/// A report has nothing to merge, so it keeps the ring's own gate.
pub fn set_task_defaults(task: &mut Map<String, Value>, base_repo: Value, done_when: Value) {
    set_default(task, "base_repo", base_repo);
    if task.get("expects") != Some(&json!(DeliveryKind::Report)) {
        set_default(task, "done_when", done_when);
    }
}
