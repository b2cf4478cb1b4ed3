//! Results as text for people. Everything that came from a server passes through `text` on its way out.

mod drawing;
mod outline;
mod status;
mod summary;
mod tables;
mod text;

use std::{
    fmt,
    io::{self, Write},
};

use anyhow::Result;
use chorus_shared::commands::Entry;
pub use drawing::Format;
use serde_json::{Map, Value};
pub use summary::signal_line;
pub use text::{block, cell, json, json_line};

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

pub fn result(entry: &Entry, input: &Map<String, Value>, result: &Value) -> String {
    match entry.spec.name {
        "rings.status" => status::ring(result),
        "rings.graph" => Format::Tree.draw(result),
        "tasks.explain" => status::explanation(result),
        "plans.apply" => tables::plan(input, result),
        "admin.import_legacy" => tables::legacy_import(result),
        _ if result["has_more"].is_boolean() => tables::page(result),
        _ if entry.writes() => summary::of_change(result),
        _ => outline::of(result),
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
