//! What a write did: an id and a state first, then only what the caller needs next.

use serde_json::{Map, Value};

use super::{outline, text::cell};

fn headline(entity: &Value) -> String {
    let hold =
        entity["hold"]["reason"].as_str().map(|reason| format!(" ({})", cell(&reason.into()))).unwrap_or_default();
    format!("{}   State: {}{hold}", cell(&entity["id"]), cell(&entity["state"]))
}

pub fn of_change(result: &Value) -> String {
    let (task, run) = (&result["task"], &result["run"]);
    let mut details = Vec::new();
    let first = if run.is_object() {
        details.push(("task", format!("{}   {}", headline(task), cell(&task["title"])).into()));
        details.extend(["claim_lock", "claim_expires", "retry_at"].map(|field| (field, task[field].clone())));
        if result["context"].is_object() {
            details.extend([("body", task["body"].clone()), ("context", result["context"].clone())]);
        }
        details.push(("signal", result["signal"]["id"].clone()));
        headline(run)
    } else if task.is_object() {
        details.push(("dependency", result["dependency"]["id"].clone()));
        headline(task)
    } else if result.get("task").is_some() {
        "No task to take.".into()
    } else if result["signal_type"].is_string() {
        let state = [&result["receipt_state"], &result["approval"]["decision"], &result["delivery_state"]]
            .into_iter()
            .find(|state| state.is_string());
        format!("{}   State: {}", cell(&result["id"]), state.map(cell).unwrap_or_default())
    } else if result["state"].is_string() {
        headline(result)
    } else {
        return outline::of(result);
    };
    details.extend(["new_comments", "unblocked"].map(|field| (field, result[field].clone())));
    let details: Value = Map::from_iter(details.into_iter().map(|(field, value)| (field.to_owned(), value))).into();
    if outline::is_empty(&details) { first } else { format!("{first}\n{}", outline::of(&details)) }
}

pub fn signal_line(signal: &Value) -> String {
    let [at, kind, from, content, id] =
        ["created_at", "signal_type", "from_identity", "content", "id"].map(|field| cell(&signal[field]));
    format!("{at}  {kind}  {from}: {content}  {id}")
}
