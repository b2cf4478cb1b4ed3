//! The task and its context, as Markdown for the agent.

use serde_json::Value;

use super::start_point::StartPoint;

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A labelled quotation, or nothing if there is nothing to quote.
fn quote(label: &str, value: &Value) -> String {
    if value.is_null() { String::new() } else { format!("{label}:\n\n> {}\n\n", text(value).replace('\n', "\n> ")) }
}

fn section(heading: &str, entries: impl Iterator<Item = String>) -> String {
    let entries: String = entries.collect();
    if entries.is_empty() { entries } else { format!("## {heading}\n\n{entries}") }
}

fn attempt(attempt: &Value) -> String {
    let mut parts = format!("### Attempt {}: {}\n\n", attempt["attempt_number"], text(&attempt["state"]));
    for delivery in each(&attempt["deliveries"]) {
        for review in each(&delivery["reviews"]) {
            parts += &quote(
                &format!("Review by {} ({})", text(&review["reviewer"]), text(&review["decision"])),
                &review["text"],
            );
        }
        let failed = each(&delivery["checks"])
            .filter(|check| check["status"] == "failed" && check["commit"] == delivery["head"]);
        parts.extend(failed.map(|check| quote("Failed check", &check["name"])));
        parts += &quote("Pull request", &delivery["pr"]["url"]);
    }
    parts += &quote("Why it ended", &attempt["termination_reason"]);
    parts += &quote("Its summary or last output", &attempt["summary"]);
    parts.extend(each(&attempt["notes"]).map(|note| quote("Note", &note["text"])));
    parts
}

fn blocker(blocker: &Value) -> String {
    let artifacts: String = each(&blocker["artifact_refs"]).map(|artifact| quote("Artifact", artifact)).collect();
    format!(
        "### {} ({})\n\n{}{artifacts}",
        text(&blocker["title"]),
        text(&blocker["state"]),
        quote("Result", &blocker["summary"])
    )
}

fn answer(answer: &Value) -> String {
    let verdict = format!("It was {} by {}", text(&answer["decision"]), text(&answer["decided_by"]));
    quote("Question", &answer["question"])
        + &if answer["reason"].is_null() { format!("{verdict}.\n\n") } else { quote(&verdict, &answer["reason"]) }
}

fn instructions(task: &Value, start: Option<&StartPoint>) -> String {
    let mut lines = vec![match start {
        Some(_) if task["expects"] == "report" => {
            "You are in a git worktree. What you print last is handed in as your report.".to_owned()
        }
        Some(start) => format!(
            "You are in a git worktree, on branch `{}`. Commit your work: only commits are handed in.",
            start.branch
        ),
        None => "You are in an empty folder. What you print last is handed in as your report.".to_owned(),
    }];
    let unmerged = start.iter().flat_map(|start| &start.unmerged);
    lines.extend(unmerged.map(|commit| {
        format!("First run `git merge {commit}` and resolve its conflicts: this task builds on that commit.")
    }));
    lines.push("Exit when you are done. The lease is kept for you, and the task is completed for you.".into());
    lines.push(format!(
        "If you need a person's answer, run `chorus tasks ask {} --claim-lock {} --question \"…\"`, and exit. If no one can be asked, decide for yourself, and say so.",
        text(&task["id"]),
        text(&task["claim_lock"])
    ));
    lines.push(format!(
        "This is run `{}`. The file named by `$CHORUS_PROMPT_FILE` is this text, kept up to date with new comments.",
        text(&task["run_id"])
    ));
    lines.iter().map(|line| format!("- {line}\n")).collect()
}

pub fn render(task: &Value, context: &Value, start: Option<&StartPoint>) -> String {
    let comment = |comment: &Value| {
        quote(&format!("{}, {}", text(&comment["author"]), text(&comment["created_at"])), &comment["text"])
    };
    let omitted = context["omitted"].as_object().is_some_and(|counts| counts.values().any(|count| count != 0));
    [
        format!("# {}\n\n", text(&task["title"])),
        task["body"].as_str().map(|body| format!("{body}\n\n")).unwrap_or_default(),
        quote("Hint", &task["spawn_hint"]),
        quote("Metadata", &task["metadata"]),
        section("Answers", each(&context["answers"]).map(answer)),
        section("Comments, newest first", each(&context["comments"]).map(comment)),
        section("Earlier attempts, newest first", each(&context["attempts"]).map(attempt)),
        section("What this builds on", each(&context["blockers"]).map(blocker)),
        if omitted {
            "Some older history is left out; `chorus runs list` and `chorus tasks comments list` have it.\n\n".into()
        } else {
            String::new()
        },
        format!("## How to work\n\n{}", instructions(task, start)),
    ]
    .concat()
}
