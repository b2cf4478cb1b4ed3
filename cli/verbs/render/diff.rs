//! A delivery's diff.

use chorus_shared::{
    domain::{ChangedFile, Diff, Label},
    views::DeliveryView,
};

use super::table::aligned;
use crate::terminal::{self, cell};

const BOLD: &str = "\x1b[1m";
const RED: &str = "\x1b[31m";
const GREEN: &str = "\x1b[32m";
const CYAN: &str = "\x1b[36m";
const PLAIN: &str = "\x1b[0m";

pub fn files(diff: &Diff) -> String {
    let row = |file: &ChangedFile| {
        let size =
            file.added.zip(file.removed).map_or("binary".into(), |(added, removed)| format!("+{added} -{removed}"));
        vec![cell(&file.path), size, if file.patch.is_none() { "(cut)" } else { "" }.into()]
    };
    let more = if diff.unlisted_files > 0 { format!("\nand {} more", diff.unlisted_files) } else { String::new() };
    if diff.files.is_empty() { "No file is changed.".into() } else { aligned(diff.files.iter().map(row)) + &more }
}

pub fn patches(diff: &Diff, in_colour: bool) -> String {
    let mut text = String::new();
    for patch in diff.files.iter().filter_map(|file| file.patch.as_deref()) {
        let mut is_in_hunks = false;
        for line in terminal::block(patch).lines() {
            is_in_hunks |= line.starts_with("@@");
            let colour = match line.as_bytes().first() {
                _ if !is_in_hunks => Some(BOLD),
                Some(b'@') => Some(CYAN),
                Some(b'+') => Some(GREEN),
                Some(b'-') => Some(RED),
                _ => None,
            };
            text += &colour
                .filter(|_| in_colour)
                .map_or_else(|| format!("{line}\n"), |colour| format!("{colour}{line}{PLAIN}\n"));
        }
    }
    text
}

/// None if the diff is whole.
pub fn what_is_cut(diff: &Diff, delivery: &DeliveryView) -> Option<String> {
    let mut cut = Vec::from_iter(diff.files.iter().filter(|file| file.patch.is_none()).map(|file| cell(&file.path)));
    if diff.unlisted_files > 0 {
        cut.push(format!("{} files that are not listed", diff.unlisted_files));
    }
    // People paste the command, so a worker's text goes in only if it is a hash.
    let hash = |commit: &Option<Label>, placeholder: &str| {
        let commit = commit.as_ref().filter(|Label(text)| text.bytes().all(|byte| byte.is_ascii_hexdigit()));
        commit.map_or(placeholder.to_owned(), ToString::to_string)
    };
    let (base, head) = (hash(&delivery.base_commit, "<base>"), hash(&delivery.head, "<head>"));
    (!cut.is_empty()).then(|| {
        format!("Cut for their size: {}.\nIn a clone, this shows it all: git diff {base} {head}", cut.join(", "))
    })
}
