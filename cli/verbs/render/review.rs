//! All that a reviewer needs to see of a delivery.

use chorus_shared::{
    domain::{Check, Diff, Prose, UsageTotal},
    views::{DeliveryView, ReviewView, TaskView},
};

use super::diff;
use crate::terminal::{self, cell};

const OUTPUT_LINES: usize = 8;

/// Others' words are indented, so that they can't pass for a heading or a command of Chorus's own.
fn section(heading: &str, text: &str) -> String {
    let lines = Vec::from_iter(terminal::block(text.trim_end()).lines().map(|line| format!("    {line}")));
    format!("{heading}\n{}", lines.join("\n"))
}

fn review(review: &ReviewView) -> String {
    let age = if review.is_current { "" } else { ", of earlier content" };
    let comments = review.comments.iter().map(|comment| format!("{}: {}", comment.place(), comment.text));
    let words = Vec::from_iter(review.text.iter().cloned().chain(comments)).join("\n");
    section(&format!("Review by {}: {}{age}", review.reviewer, review.decision), &words).trim_end().into()
}

fn facts(task: &TaskView, delivery: &DeliveryView) -> String {
    let mut facts = vec![format!("{}  {}", task.id, cell(&task.title))];
    let (kind, revision, state) = (delivery.kind, delivery.revision, delivery.state);
    facts.push(format!("{}: a {kind} by {}, revision {revision}, {state}", delivery.id, cell(&delivery.authors)));
    if delivery.head.is_some() {
        let base = task.base_branch.as_ref().or(delivery.base_branch.as_ref());
        let target = base.map(|branch| format!(", for {}", cell(branch))).unwrap_or_default();
        let branch = delivery.branch.as_ref().map(|branch| format!(" on {}", cell(branch))).unwrap_or_default();
        facts.push(format!("Head: {}{branch}{target}", cell(&delivery.head)));
    }
    facts.extend(delivery.pr.iter().flat_map(|pr| &pr.url).map(|url| format!("Pull request: {}", cell(url))));
    facts.extend(delivery.artifact_refs.iter().map(|artifact| format!("Artifact: {}", cell(artifact))));
    let at_head = delivery.checks.iter().filter(|check| check.commit == delivery.head);
    let checks = Vec::from_iter(at_head.map(|Check { name, status, .. }| format!("{} {status}", cell(name))));
    facts.push(format!("Checks: {}", if checks.is_empty() { "none".into() } else { checks.join(", ") }));
    facts.push(format!(
        "Spent on the task: {}",
        task.usage.as_ref().map_or("nothing was reported".into(), UsageTotal::in_words)
    ));
    facts.join("\n")
}

/// `earlier` is the delivery of the attempt before, which says why there is a new one.
pub fn dossier(
    task: &TaskView,
    delivery: &DeliveryView,
    earlier: Option<&DeliveryView>,
    diff: Option<&Diff>,
    in_colour: bool,
) -> String {
    let mut parts = vec![facts(task, delivery)];
    parts.extend(task.body().map(|body| section("The task", body)));
    parts.extend(
        earlier.iter().flat_map(|earlier| &earlier.reviews).map(|it| format!("Before this attempt. {}", review(it))),
    );
    parts.extend(earlier.iter().flat_map(|earlier| &earlier.sent_back).map(|it| {
        format!("Before this attempt, {} sent the work back: {}.", it.by, it.cause.to_string().replace('_', " "))
    }));
    parts.extend(delivery.summary.iter().map(|summary| section("The report", summary)));
    let end_of =
        |Prose(text): &Prose| Vec::from_iter(text.lines()).rchunks(OUTPUT_LINES).next().unwrap_or_default().join("\n");
    let outputs = delivery.check_outputs.iter();
    parts.extend(outputs.map(|it| section(&format!("The end of the output of {}", cell(&it.name)), &end_of(&it.text))));
    parts.extend(delivery.reviews.iter().map(review));
    match diff {
        Some(diff) => {
            let subjects = diff.subjects.iter().map(|it| format!("{:.10}  {}", it.commit.0, cell(&it.subject)));
            parts.extend((!diff.subjects.is_empty()).then(|| section("Commits", &Vec::from_iter(subjects).join("\n"))));
            parts.push(section("Files", &diff::files(diff)));
            parts.push(diff::patches(diff, in_colour).trim_end().into());
            parts.extend(diff::what_is_cut(diff, delivery));
        }
        None if delivery.head.is_some() => {
            parts.push("Its worker gave no diff, so read the commits in the repository.".into())
        }
        None => {}
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}
