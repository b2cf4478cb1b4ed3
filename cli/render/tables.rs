//! Lists as aligned tables.

use comfy_table::{Table, presets};
use serde_json::{Map, Value};

use super::{
    items, outline,
    text::{cell, shortened, task_state},
};

const WIDEST_CELL: usize = 70;

const COLUMNS: &[(&str, &[&str])] = &[
    ("tasks", &["id", "state", "priority", "claimed_by", "title"]),
    ("runs", &["id", "state", "claimed_by_identity", "started_at", "termination_reason", "summary"]),
    ("deliveries", &["id", "kind", "state", "is_primary", "head", "summary"]),
    ("deliveries", &["id", "type", "status", "attempts", "next_attempt_at", "last_answer"]),
    ("webhooks", &["id", "url", "enabled", "rings", "kinds"]),
    ("checkouts", &["id", "kind", "state", "host", "path"]),
    ("events", &["at", "kind", "task_id", "from_state", "to_state", "actor", "reason"]),
    ("signals", &["id", "receipt_state", "signal_type", "urgency", "from_identity", "content"]),
    ("signals", &["id", "delivery_state", "signal_type", "urgency", "from_identity", "content"]),
    ("identities", &["name", "type", "is_admin", "rings", "roles", "capabilities"]),
    ("keys", &["id", "identity", "created_at", "revoked_at"]),
    ("rings", &["name", "paused", "done_when"]),
    ("roles", &["name", "created_at"]),
];

pub fn aligned(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}

pub fn page(page: &Value) -> String {
    let Some((plural, rows)) = page.as_object().into_iter().flatten().find(|(_, value)| value.is_array()) else {
        return outline::of(page);
    };
    let fits = |(name, columns): &&(&str, &[&str])| name == plural && rows[0].get(columns[1]).is_some();
    let listing = match COLUMNS.iter().find(fits) {
        _ if items(rows).is_empty() => format!("No {}.", cell(&plural.as_str().into())),
        None => outline::of(rows),
        Some((_, columns)) => {
            let header = columns.iter().map(|column| column.to_uppercase().replace('_', " ")).collect();
            let show = |row: &Value, column: &str| match column {
                "state" => task_state(row),
                "id" | "path" | "url" => cell(&row[column]),
                "last_answer" => {
                    shortened(format!("{} {}", cell(&row[column]["status"]), cell(&row[column]["text"])), WIDEST_CELL)
                        .trim()
                        .into()
                }
                _ => shortened(cell(&row[column]), WIDEST_CELL),
            };
            aligned(
                [header]
                    .into_iter()
                    .chain(items(rows).iter().map(|row| columns.iter().map(|column| show(row, column)).collect())),
            )
        }
    };
    if page["has_more"] == true {
        format!("{listing}\n\nThere are more: add --after {}", cell(&page["cursor"]))
    } else {
        listing
    }
}

pub fn plan(input: &Map<String, Value>, result: &Value) -> String {
    let is_dry = result["dry_run"] == true;
    let row = |task: &Value| {
        let key = &task["key"];
        let (id, title) =
            (cell(&result["ids"][key.as_str().unwrap_or_default()]), shortened(cell(&task["title"]), WIDEST_CELL));
        if !items(&result["new_keys"]).contains(key) {
            return vec![cell(key), "exists".into(), id, title, "(left as it was)".into()];
        }
        let blockers = task["blocked_by"].as_array().map_or(std::slice::from_ref(&task["blocked_by"]), Vec::as_slice);
        let name = |edge: &Value| {
            cell(
                [&edge["blocker_task_id"], &edge["external"]["id"]]
                    .into_iter()
                    .find(|name| !name.is_null())
                    .unwrap_or(edge),
            )
        };
        vec![
            cell(key),
            "new".into(),
            id,
            title,
            shortened(Vec::from_iter(blockers.iter().map(name)).join(", "), WIDEST_CELL),
        ]
    };
    let header = ["KEY", "", "ID", "TITLE", "WAITS ON"].map(String::from).to_vec();
    let table = aligned([header].into_iter().chain(input.get("tasks").map_or(&[][..], items).iter().map(row)));
    let count = |field, noun| format!("{} {noun}{}", cell(&result[field]), if result[field] == 1 { "" } else { "s" });
    let verb = if is_dry { "Would create" } else { "Created" };
    format!("{table}\n\n{verb} {} with {}.", count("created", "task"), count("edges", "edge"))
}

pub fn legacy_import(result: &Value) -> String {
    let verb = if result["dry_run"] == true { "Would import" } else { "Imported" };
    let [tasks, edges, signals] = ["created", "edges", "signals_created"].map(|field| cell(&result[field]));
    let rows = items(&result["quarantined"])
        .iter()
        .map(|row| ["task_id", "entry", "reason"].map(|field| cell(&row[field])).to_vec());
    let table = if rows.len() == 0 {
        String::new()
    } else {
        aligned([["TASK", "QUARANTINED", "REASON"].map(String::from).to_vec()].into_iter().chain(rows)) + "\n\n"
    };
    format!("{table}{verb} tasks: {tasks}, edges: {edges}, signals: {signals}.")
}

pub fn pruning(result: &Value) -> String {
    let verb = if result["dry_run"] == true { "Would delete" } else { "Deleted" };
    let [deleted, kept] = ["deleted", "kept"].map(|field| cell(&result[field]));
    format!("{verb} old finished tasks: {deleted}. Kept for the tasks that depend on them: {kept}.")
}
