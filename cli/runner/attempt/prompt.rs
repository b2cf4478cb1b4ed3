//! The task and its context, as Markdown for the agent.

use chorus_shared::{
    domain::{CheckStatus, DeliveryKind, LineComment, SendBackCause},
    views::{Answer, BlockerResult, CommentView, Context, EarlierAttempt, RunView, SendBackView, TaskView},
};

use super::{finder::EarlierWork, preparation::Code};
use crate::{machine::script::ScriptFailure, runner::agents::Agent};

pub const ABOUT_UNCOMMITTED_FILES: &str = "## Your work was not handed in\n\nYou left uncommitted changes, and only \
    commits are \
    handed in. Look at `git status`, commit what belongs to the task, and exit.\n";

/// A labelled quotation, or nothing if there is nothing to quote.
fn quote(label: &str, text: Option<impl AsRef<str>>) -> String {
    text.map(|text| format!("{label}:\n\n> {}\n\n", text.as_ref().replace('\n', "\n> "))).unwrap_or_default()
}

fn section(heading: &str, entries: impl Iterator<Item = String>) -> String {
    let entries: String = entries.collect();
    if entries.is_empty() { entries } else { format!("## {heading}\n\n{entries}") }
}

fn attempt(EarlierAttempt { run, deliveries }: &EarlierAttempt) -> String {
    let mut parts = format!("### Attempt {}: {}\n\n", run.attempt_number, run.state);
    for delivery in deliveries {
        for review in &delivery.reviews {
            parts += &quote(&format!("Review by {} ({})", review.reviewer, review.decision), review.text.as_ref());
            let on_line = |it: &LineComment| quote(&format!("{} on {:?}", review.reviewer, it.place()), Some(&it.text));
            parts.extend(review.comments.iter().map(on_line));
        }
        parts.extend(delivery.sent_back.iter().map(send_back));
        let failed =
            delivery.checks.iter().filter(|check| check.status == CheckStatus::Failed && check.commit == delivery.head);
        parts.extend(failed.map(|check| quote("Failed check", Some(&check.name.0))));
        parts += &quote("Pull request", delivery.pr.as_ref().and_then(|pr| Some(&pr.url.as_ref()?.0)));
    }
    parts += &quote("Why it ended", run.termination_reason.as_ref());
    parts += &quote("Its summary or last output", run.summary.as_ref());
    parts.extend(run.notes.iter().map(|note| quote("Note", Some(&note.text))));
    parts
}

fn send_back(sent_back: &SendBackView) -> String {
    let what = match sent_back.cause {
        SendBackCause::Conflict => "It could not land, because it conflicts with the base branch in these files",
        SendBackCause::CheckFailed => "It could not land, because it fails the check once merged with the base branch",
    };
    quote(what, Some(sent_back.detail.as_deref().unwrap_or_default()))
}

fn blocker(blocker: &BlockerResult) -> String {
    let artifacts =
        String::from_iter(blocker.artifact_refs.iter().map(|artifact| quote("Artifact", Some(&artifact.0))));
    format!("### {} ({})\n\n{}{artifacts}", blocker.title.0, blocker.state, quote("Result", blocker.summary.as_ref()))
}

fn answer(Answer { question, decision, .. }: &Answer) -> String {
    let verdict = format!("It was {} by {}", decision.decision, decision.decided_by);
    let reply =
        if decision.reason.is_some() { quote(&verdict, decision.reason.as_ref()) } else { format!("{verdict}.\n\n") };
    quote("Question", question.as_ref()) + &reply
}

fn comment(comment: &CommentView) -> String {
    quote(&format!("{}, {}", comment.author, comment.created_at), Some(&comment.text))
}

fn about_the_checkout(code: &Code<'_>) -> Vec<String> {
    let branch = &code.start.branch;
    let mut lines = vec![format!(
        "You are in a git checkout, on branch `{branch}`. Commit your work: only commits are handed in. Don't push."
    )];
    if let Some(earlier_work) = &code.start.earlier_work {
        let state =
            if matches!(earlier_work, EarlierWork::Snapshot(_)) { ", perhaps with uncommitted changes" } else { "" };
        lines.push(format!("The last attempt's work is here{state}. Go on from it."));
    }
    lines.extend(code.open_merge.iter().map(|commit| {
        let base = &code.start.base.name;
        format!("A merge of {base} (commit {commit}) is in progress. Resolve its conflicts, keeping what both sides meant, and commit.")
    }));
    let others = code.unmerged.iter().filter(|commit| code.open_merge.as_ref() != Some(commit));
    let when = if code.open_merge.is_some() { "Then" } else { "First" };
    lines.extend(others.map(|commit| {
        format!("{when} run `git merge {commit}` and resolve its conflicts: this task builds on that commit.")
    }));
    lines.extend(
        code.project.check.iter().map(|check| format!("Your commits must pass `{check}`. Run it before you finish.")),
    );
    lines
}

fn instructions(task: &TaskView, run: &RunView, code: Option<&Code<'_>>, agent: &Agent) -> String {
    let mut lines = match code {
        Some(code) if task.expects != Some(DeliveryKind::Report) => about_the_checkout(code),
        Some(_) => vec!["You are in a git checkout. What you print last is handed in as your report.".into()],
        None => vec!["You are in a folder of this task's own. What you print last is handed in as your report.".into()],
    };
    lines.extend(
        agent.dialect().map(|dialect| format!("Unless you were given more, you may only {}.", dialect.grants())),
    );
    lines.push("Exit when you are done. The lease is kept for you, and the task is completed for you.".into());
    lines.push(format!(
        "If you need a person's answer, run `chorus tasks ask {} --claim-lock {} --question \"…\"`, and exit. If no \
            one \
         can be asked, decide for yourself, and say so.",
        task.id, run.claim_lock
    ));
    lines.push(format!(
        "This is run `{}`. The file named by `$CHORUS_PROMPT_FILE` is this text, kept up to date with new comments.",
        run.id
    ));
    lines.iter().map(|line| format!("- {line}\n")).collect()
}

pub fn render(task: &TaskView, run: &RunView, context: &Context, code: Option<&Code<'_>>, agent: &Agent) -> String {
    let omitted = &context.omitted;
    let is_cut_short = omitted.attempts + omitted.comments + omitted.answers + omitted.long_texts > 0;
    let setup_failure = code.and_then(|code| code.setup_failure.as_ref());
    [
        format!("# {}\n\n", task.title.0),
        task.body().map(|body| format!("{body}\n\n")).unwrap_or_default(),
        quote("Hint", task.spawn_hint.as_ref().and_then(Option::as_ref)),
        quote("Metadata", task.metadata.iter().flatten().next().map(ToString::to_string)),
        section("Answers", context.answers.iter().map(answer)),
        section("Comments, newest first", context.comments.iter().map(comment)),
        section("Earlier attempts, newest first", context.attempts.iter().map(attempt)),
        section("What this builds on", context.blockers.iter().map(blocker)),
        if is_cut_short {
            "Some older history is left out; `chorus runs list` and `chorus tasks comments list` have it.\n\n".into()
        } else {
            String::new()
        },
        section(
            "Set-up failed",
            setup_failure.iter().map(|failure| quote(&format!("Mend this: {}", failure.what), Some(&failure.output))),
        ),
        section(
            "The project's instructions",
            code.iter().flat_map(|code| &code.project.instructions).map(|text| format!("{text}\n\n")),
        ),
        format!("## How to work\n\n{}", instructions(task, run, code, agent)),
    ]
    .concat()
}

pub fn about_failed_check(failure: &ScriptFailure, has_uncommitted_files: bool) -> String {
    let output = quote(&format!("In a fresh checkout of your last commit, {}", failure.what), Some(&failure.output));
    let reminder = if has_uncommitted_files { "Your uncommitted changes were not part of it. " } else { "" };
    format!("## The check failed\n\n{output}{reminder}Mend the cause, commit, and exit.\n")
}

pub fn about_missing_work(why: &str) -> String {
    format!(
        "## Your work was not handed in\n\n{}Only commits are handed in. Commit, and exit.\n",
        quote("The reason", Some(why))
    )
}
