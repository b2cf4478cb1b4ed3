//! Results as text for people. Everything that came from a server passes through `text` on its way out.

mod drawing;
mod outline;
mod status;
mod summary;
mod tables;
mod text;
mod usage;

use std::{
    fmt,
    io::{self, Write},
};

use anyhow::Result;
use chorus_shared::commands::Entry;
pub use drawing::Format;
use serde_json::{Map, Value};
pub use summary::signal_line;
pub use text::{age, block, cell, json, json_line, line};
pub use usage::spending;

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

pub fn result(entry: &Entry, input: &Map<String, Value>, result: &Value) -> String {
    match entry.spec.name {
        "rings.status" => status::ring(result),
        "rings.graph" => Format::Tree.draw(result),
        "usage.get" => usage::report(result).unwrap_or_else(|| outline::of(result)),
        "tasks.explain" => status::explanation(result),
        "plans.apply" => tables::plan(input, result),
        "tasks.prune" => tables::pruning(result),
        _ if result["deleted"].is_string() => format!("Deleted {}.", cell(&result["deleted"])),
        "admin.import_legacy" => tables::legacy_import(result),
        _ if result["has_more"].is_boolean() => tables::page(result),
        _ if entry.writes() => summary::of_change(result),
        _ => outline::of(result),
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
