//! A diff, file by file, with comments on its lines.

use std::collections::HashMap;

use maud::{Html, html};

use super::decision::COMMENT_FIELDS;
use crate::{
    domain::{ChangedFile, Diff, LineComment, Name},
    transport::board::widgets::counted,
    views::DeliveryView,
};

struct Line<'a> {
    /// Its CSS class.
    kind: &'static str,
    old: Option<u32>,
    new: Option<u32>,
    text: &'a str,
}

/// The header that only repeats the file's name is left out. What it says of a mode, a rename or binary content stays.
fn lines(patch: &str) -> Vec<Line<'_>> {
    let (mut lines, mut numbers) = (Vec::new(), None::<(u32, u32)>);
    for text in patch.split_terminator('\n') {
        let unnumbered = |kind| Line { kind, old: None, new: None, text };
        if text.starts_with("diff --git ") {
            numbers = None;
        } else if text.starts_with("@@") {
            let start =
                |sign| text.split([' ', ',']).find_map(|word| word.strip_prefix(sign)?.parse().ok()).unwrap_or(1);
            numbers = Some((start('-'), start('+')));
            lines.push(unnumbered("hunk"));
        } else if let Some((old, new)) = &mut numbers {
            let (kind, in_old, in_new) = match text.as_bytes().first() {
                Some(b'+') => ("added", false, true),
                Some(b'-') => ("removed", true, false),
                Some(b'\\') => ("hunk", false, false),
                _ => ("same", true, true),
            };
            lines.push(Line { kind, old: in_old.then_some(*old), new: in_new.then_some(*new), text });
            *old = old.saturating_add(in_old.into());
            *new = new.saturating_add(in_new.into());
        } else if !["index ", "--- ", "+++ "].iter().any(|start| text.starts_with(start)) {
            lines.push(unnumbered("hunk"));
        }
    }
    lines
}

/// What a file's patch adds and removes, in order, wherever in the file that is.
fn edits(file: &ChangedFile) -> Option<Vec<&str>> {
    let lines = lines(file.patch.as_deref()?);
    let edits =
        Vec::from_iter(lines.iter().filter(|line| ["added", "removed"].contains(&line.kind)).map(|line| line.text));
    // A binary file or a rename has no lines, and is known by its header.
    if edits.is_empty() { file.patch.as_deref().map(|whole| vec![whole]) } else { Some(edits) }
}

fn counterpart<'a>(file: &ChangedFile, other: &'a Diff) -> Option<&'a ChangedFile> {
    other.files.iter().find(|it| it.path == file.path)
}

/// A file whose patch was cut is never taken to be the same.
fn is_as_before(file: &ChangedFile, earlier: &Diff) -> bool {
    edits(file).is_some_and(|now| counterpart(file, earlier).and_then(edits) == Some(now))
}

pub fn comparison(now: &Diff, then: &Diff) -> String {
    let same = now.files.iter().filter(|file| is_as_before(file, then)).count();
    let dropped = Vec::from_iter(
        then.files.iter().filter(|file| counterpart(file, now).is_none()).map(|file| file.path.0.as_str()),
    );
    let dropped =
        if dropped.is_empty() { String::new() } else { format!(" No longer changed: {}.", dropped.join(", ")) };
    let differing = counted(now.files.len() - same, "file");
    format!(
        "Different now: {differing}, with a bar beside each new edit. The same: {}.{dropped}",
        counted(same, "file")
    )
}

/// Characters that would hide or reorder code are spelt out.
fn visible(text: &str) -> String {
    let is_hidden = |it: char| {
        (it.is_control() && it != '\t') || matches!(it, '\u{200b}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let text = text.strip_suffix('\r').unwrap_or(text);
    if !text.contains(is_hidden) {
        return text.to_owned();
    }
    text.chars().map(|it| if is_hidden(it) { it.escape_unicode().to_string() } else { it.to_string() }).collect()
}

pub fn files(diff: &Diff, earlier: Option<&Diff>, delivery: &DeliveryView, form: Option<&str>) -> Html {
    let current = delivery.reviews.iter().rev().filter(|review| review.is_current);
    let comments =
        Vec::from_iter(current.flat_map(|review| review.comments.iter().map(|comment| (&review.reviewer, comment))));
    html! {
        h2 {
            "Files" span.count { (diff.files.len() + diff.unlisted_files as usize) }
            @if form.is_some() { span.count.end { "Click a line's number to comment on it" } }
        }
        @if diff.unlisted_files > 0 { p.banner { "Only the first " (diff.files.len()) " are listed. Read the rest in the repository." } }
        @for (number, file) in diff.files.iter().enumerate() {
            @let is_as_before = earlier.is_some_and(|earlier| is_as_before(file, earlier));
            details.file open[!is_as_before] {
                summary {
                    code { (visible(&file.path.0)) }
                    @if let Some((added, removed)) = file.added.zip(file.removed) { span.size.done { "+" (added) } span.size.held { "−" (removed) } }
                    @if is_as_before { span.pill.todo { "as you last saw it" } }
                    @else if earlier.is_some() { span.pill.review { "changed since your review" } }
                    @if file.patch.is_none() { span.pill.blocked { "too large to show" } }
                }
                (patch(file, earlier, &comments))
                @if let Some(form) = form { (comment_box(number, file, form)) }
            }
        }
    }
}

fn patch(file: &ChangedFile, earlier: Option<&Diff>, comments: &[(&Name, &LineComment)]) -> Html {
    // Each edit that the earlier patch had accounts for one equal edit now.
    let mut seen = HashMap::<_, usize>::new();
    for edit in earlier.and_then(|earlier| counterpart(file, earlier)).and_then(edits).unwrap_or_default() {
        *seen.entry(edit).or_default() += 1;
    }
    let mut is_new = |line: &Line<'_>| match seen.get_mut(line.text) {
        _ if earlier.is_none() || !["added", "removed"].contains(&line.kind) => false,
        Some(left @ 1..) => {
            *left -= 1;
            false
        }
        _ => true,
    };
    let comments = Vec::from_iter(comments.iter().filter(|(_, comment)| comment.path == file.path));
    html! {
        div.lines {
            @for line in lines(file.patch.as_deref().unwrap_or_default()) {
                div.(line.kind).fresh[is_new(&line)] data-old=[line.old] data-new=[line.new] { (visible(line.text)) }
                @for (reviewer, comment) in comments.iter().filter(|(_, it)| it.line.is_some() && it.line == line.new) {
                    p.remark.prose { strong { (reviewer) } " " (comment.text) }
                }
            }
        }
    }
}

/// It serves the keyboard, and a browser with no script. A click on a line puts a copy of it there.
fn comment_box(number: usize, file: &ChangedFile, form: &str) -> Html {
    let [comment, path, line] = COMMENT_FIELDS.map(|field| format!("{field}{number}"));
    html! {
        details.commenting {
            summary { "Comment on this file" }
            div.remark {
                input type="hidden" form=(form) name=(path) value=(file.path);
                label { "Line" input type="number" form=(form) name=(line) min="1" placeholder="Any"; }
                textarea form=(form) name=(comment) rows="2" aria-label={ "Comment on " (file.path) } placeholder="It is sent with your decision" {}
            }
        }
    }
}
