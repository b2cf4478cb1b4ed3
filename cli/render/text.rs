//! Users' text, made safe for a terminal: it can't move the cursor, reorder a line or forge another.

use serde_json::Value;

fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escaped(text: &str, keep: &[char], escape: impl Fn(char) -> String) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unsafe(character) && !keep.contains(&character) {
            shown += &escape(character);
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Keeps line breaks and tabs.
pub fn block(text: &str) -> String {
    escaped(&text.replace("\r\n", "\n"), &['\n', '\t'], |character| character.escape_default().to_string())
}

pub fn line(text: &str) -> String {
    escaped(text, &[], |character| character.escape_default().to_string())
}

/// Any value, on one line.
pub fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Array(items) => Vec::from_iter(items.iter().map(cell)).join(", "),
        Value::String(text) => line(text),
        other => cell(&other.to_string().into()),
    }
}

/// The same JSON, with escapes for the controls that JSON itself lets through.
pub fn json(value: &Value) -> String {
    escaped(&format!("{value:#}"), &['\n'], json_escape)
}

pub fn json_line(value: &Value) -> String {
    escaped(&value.to_string(), &[], json_escape)
}

fn json_escape(character: char) -> String {
    format!("\\u{:04x}", u32::from(character))
}

pub fn shortened(text: String, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

pub fn age(seconds: i64) -> String {
    match seconds.max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// A task's state in the words that matter most: `ready` says little of one that is held or being worked on.
pub fn task_state(task: &Value) -> String {
    match (&task["hold"]["reason"], cell(&task["state"])) {
        (Value::Null, _) if task["execution_state"] == "in_flight" => "in flight".into(),
        (Value::Null, state) => state,
        (reason, state) => format!("{state} ({})", cell(reason)),
    }
}
