//! Any result as indented `name  value` lines, leaving out what is empty.

use serde_json::Value;

use crate::terminal::{block, cell};

pub fn of(value: &Value) -> String {
    let lines = lines(value);
    if lines.is_empty() { "Nothing to show.".into() } else { lines.join("\n") }
}

pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Number(number) => number.as_i64() == Some(0),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_empty),
        Value::Bool(_) => false,
    }
}

fn lines(value: &Value) -> Vec<String> {
    match value {
        Value::Object(fields) => {
            let shown = || fields.iter().filter(|(_, value)| !is_empty(value));
            let width = shown().map(|(name, _)| name.len()).max().unwrap_or(0);
            let field = |(name, value): (&String, &Value)| {
                // The caller's own JSON is shown as it is, zeros and all.
                let inner =
                    if ["metadata", "payload"].contains(&name.as_str()) { vec![cell(value)] } else { lines(value) };
                hanging(&format!("{:width$}  ", cell(name)), inner)
            };
            shown().flat_map(field).collect()
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            items.iter().flat_map(|item| hanging("- ", lines(item))).collect()
        }
        Value::String(text) => block(text).lines().map(str::to_owned).collect(),
        other => vec![cell(other)],
    }
}

/// `lead` before the first line, and as much space before the others.
fn hanging(lead: &str, lines: Vec<String>) -> Vec<String> {
    let indent = " ".repeat(lead.len());
    let led = |(position, line)| format!("{}{line}", if position == 0 { lead } else { &indent }).trim_end().to_owned();
    lines.into_iter().enumerate().map(led).collect()
}
