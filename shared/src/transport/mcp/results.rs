//! Results and messages, cut down for a model's context.

use serde_json::Value;

use super::tool_name;
use crate::catalog::{self, Entry};

/// The caller's own JSON, which is left as it is.
const OPAQUE: [&str; 2] = ["metadata", "payload"];
/// What a write would only repeat back to the one who is working on it.
const ECHOES: [&str; 5] = ["body", "metadata", "spawn_hint", "notes", "summary"];

pub fn brief(entry: &Entry, mut result: Value) -> Value {
    let drops_echoes = entry.writes() && result.get("context").is_none();
    // The top level stays whole where absence is the answer, as in `{"task": null}` or an empty list.
    let answers_by_absence = result.get("id").is_none();
    match &mut result {
        Value::Object(fields) if answers_by_absence => fields.values_mut().for_each(|value| prune(value, drops_echoes)),
        entity => prune(entity, drops_echoes),
    }
    result
}

fn prune(value: &mut Value, drops_echoes: bool) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| prune(item, drops_echoes)),
        Value::Object(fields) => fields.retain(|name, value| {
            if !OPAQUE.contains(&name.as_str()) {
                prune(value, drops_echoes);
            }
            let is_empty = value.is_null()
                || value.as_array().is_some_and(Vec::is_empty)
                || (name.ends_with("_count") && *value == 0);
            !(is_empty || (drops_echoes && ECHOES.contains(&name.as_str())))
        }),
        _ => {}
    }
}

/// Turns each `` `tasks.create` `` into the name that a model can call.
pub fn in_tool_names(text: &str) -> String {
    let parts = text.split('`').map(|part| catalog::find(part).map_or_else(|| part.to_owned(), tool_name));
    Vec::from_iter(parts).join("`")
}
