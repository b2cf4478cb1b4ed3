//! Aligned columns.

use comfy_table::{Table, presets};
use serde::Serialize;

use crate::terminal::{cell, shortened};

const WIDEST_CELL: usize = 70;

pub fn aligned(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

pub fn with_header<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    aligned([header.map(String::from)].into_iter().chain(rows).map(Vec::from))
}

/// A cell that may be cut short. Ids and paths never are, since people copy them.
pub fn short(value: &impl Serialize) -> String {
    shortened(cell(value), WIDEST_CELL)
}
