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

/// All that a file's patch says, but for the line numbers, which other people's work moves.
fn substance(file: &ChangedFile) -> Option<Vec<&str>> {
    let is_numbering = |line: &&str| line.starts_with("@@") || line.starts_with("index ");
    let patch = file.patch.as_deref()?;
    let kept = Vec::from_iter(patch.split('\n').filter(|line| !is_numbering(line)));
    // A binary file has no lines, and is known by the hashes in its header.
    Some(if patch.contains("@@ -") { kept } else { vec![patch] })
}

/// For each line that is added or removed, the unchanged line above it and its own text. None for the others.
fn edits<'a>(lines: &[Line<'a>]) -> Vec<Option<(&'a str, &'a str)>> {
    let mut above = "";
    let mut edits = Vec::new();
    for line in lines {
        if line.kind == "same" {
            above = line.text;
        }
        edits.push(["added", "removed"].contains(&line.kind).then_some((above, line.text)));
    }
    edits
}

fn counterpart<'a>(file: &ChangedFile, other: &'a Diff) -> Option<&'a ChangedFile> {
    other.files.iter().find(|it| it.path == file.path)
}

/// A file whose patch was cut is never taken to be the same.
fn is_as_before(file: &ChangedFile, earlier: &Diff) -> bool {
    substance(file).is_some_and(|now| counterpart(file, earlier).and_then(substance) == Some(now))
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

/// `earlier` is what the visitor last reviewed, with its diff.
pub fn files(
    diff: &Diff,
    earlier: Option<(&DeliveryView, &Diff)>,
    delivery: &DeliveryView,
    form: Option<&str>,
) -> Html {
    let earlier_reviews = earlier.iter().flat_map(|(delivery, _)| &delivery.reviews);
    let commented = Vec::from_iter(earlier_reviews.flat_map(|review| &review.comments).map(|comment| &comment.path));
    let earlier = earlier.map(|(_, diff)| diff);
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
            @let has_comment = commented.contains(&&file.path);
            details.file open[!is_as_before || has_comment] {
                summary {
                    code { (visible(&file.path.0)) }
                    @if let Some((added, removed)) = file.added.zip(file.removed) { span.size.done { "+" (added) } span.size.held { "−" (removed) } }
                    @if is_as_before && has_comment { span.pill.blocked { "unchanged, though it had a comment" } }
                    @else if is_as_before { span.pill.todo { "as you last saw it" } }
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
    let earlier_patch = earlier.and_then(|earlier| counterpart(file, earlier)?.patch.as_deref());
    for edit in edits(&lines(earlier_patch.unwrap_or_default())).into_iter().flatten() {
        *seen.entry(edit).or_default() += 1;
    }
    let mut is_new = |edit| match seen.get_mut(&edit) {
        Some(left @ 1..) => {
            *left -= 1;
            false
        }
        _ => earlier.is_some(),
    };
    let lines = lines(file.patch.as_deref().unwrap_or_default());
    let comments = Vec::from_iter(comments.iter().filter(|(_, comment)| comment.path == file.path));
    html! {
        div.lines {
            @for (line, edit) in lines.iter().zip(edits(&lines)) {
                div.(line.kind).fresh[edit.is_some_and(&mut is_new)] data-old=[line.old] data-new=[line.new] { (visible(line.text)) }
                @for (reviewer, comment) in comments.iter().filter(|(_, it)| it.line.is_some() && it.line == line.new) {
                    p.remark.prose { strong { (reviewer) } " " (comment.text) }
                }
            }
        }
    }
}

/// It serves the keyboard, and a browser with no script. A click on a line puts a copy of it there.
fn comment_box(number: usize, file: &ChangedFile, form: &str) -> Html {
    let [comment, path, line, removed] = COMMENT_FIELDS.map(|field| format!("{field}{number}"));
    html! {
        details.commenting {
            summary { "Comment on this file" }
            div.remark {
                input type="hidden" form=(form) name=(path) value=(file.path);
                input type="hidden" form=(form) name=(removed);
                label { "Line" input type="number" form=(form) name=(line) min="1" placeholder="Any"; }
                textarea form=(form) name=(comment) rows="2" aria-label={ "Comment on " (file.path) } placeholder="It is sent with your decision" {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Location;

    #[test]
    fn a_file_is_as_before_only_if_nothing_but_its_numbering_differs() {
        let file = |patch: &str| ChangedFile {
            path: Location("a".into()),
            added: None,
            removed: None,
            patch: Some(patch.into()),
        };
        let text = "index 1..2\n@@ -1 +1,2 @@\n+check()\n drop()\n";
        for (then, now, is_same) in [
            (text, "index 3..4\n@@ -7 +7,2 @@\n+check()\n drop()\n", true),
            (text, "index 1..2\n@@ -1 +1,2 @@\n drop()\n+check()\n", false),
            (text, &format!("old mode 100644\nnew mode 100755\n{text}"), false),
            ("index 1..2\nBinary files differ\n", "index 1..3\nBinary files differ\n", false),
        ] {
            let earlier = Diff { subjects: Vec::new(), files: vec![file(then)], unlisted_files: 0 };
            assert_eq!(is_as_before(&file(now), &earlier), is_same, "{now}");
        }
    }
}
