//! Printing, and making users' text safe for a terminal. Escaped, it can't move the cursor, reorder a line or forge
//! another.

use std::{
    fmt,
    io::{self, Write},
};

use anyhow::Result;
use chorus_shared::domain::Usage;
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Debug)]
pub struct OutputError(pub io::Error);

impl fmt::Display for OutputError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "can't write the result: {}", self.0)
    }
}

impl std::error::Error for OutputError {}

pub fn print(text: &str) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", text.trim_end()).map_err(OutputError)?)
}

/// Adds no line break.
pub fn print_piece(text: &str) -> Result<()> {
    let mut output = io::stdout();
    Ok(output.write_all(text.as_bytes()).and_then(|()| output.flush()).map_err(OutputError)?)
}

pub fn complain_of_outage(error: &anyhow::Error) {
    eprintln!("{}; trying until it answers", block(&format!("{error:#}")));
}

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
pub fn cell(value: &impl Serialize) -> String {
    match json!(value) {
        Value::Null => String::new(),
        Value::Array(items) => Vec::from_iter(items.iter().map(cell)).join(", "),
        Value::String(text) => line(&text),
        other => line(&other.to_string()),
    }
}

/// The same JSON, with escapes for the controls that JSON itself lets through.
pub fn json(value: &impl Serialize) -> String {
    escaped(&format!("{:#}", json!(value)), &['\n'], json_escape)
}

pub fn json_line(value: &impl Serialize) -> String {
    escaped(&json!(value).to_string(), &[], json_escape)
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

/// One run's usage, as part of a sentence.
pub fn spending(usage: &Usage) -> String {
    let cost = usage.cost_usd.map_or("cost unknown".into(), |cost| cost.to_string());
    format!(
        "{} tokens in, {} cached, {} out, {cost}",
        usage.input_tokens, usage.cached_input_tokens, usage.output_tokens
    )
}
