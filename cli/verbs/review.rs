//! `chorus review`: reading submitted work, and deciding on it.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};
use chorus_shared::{
    commands::{
        deliveries::{diff::GetDiff, review::ReviewDelivery},
        identities::whoami::WhoAmI,
        rings::status::GetRingStatus,
        tasks::{context::GetContext, get::GetTask},
    },
    domain::{
        Diff, LineComment, Prose, ReviewDecision,
        rules::{ReviewFields, Seen},
    },
    views::{DeliveryView, TaskView},
};
use serde_json::json;

use super::{
    diff::{delivery_named, wants_colour},
    render::review::dossier,
};
use crate::{client::Client, terminal};

#[derive(clap::Args)]
#[command(after_help = "With no terminal to ask on, it prints the command for each decision.

Examples:
  chorus review
  chorus review $TASK")]
pub struct Options {
    /// The task's id, or that of one of its deliveries. Default: each task that waits for a review
    #[arg(value_name = "TASK")]
    task: Option<String>,
    /// The ring, if no task is given. Default: your only one
    #[arg(long, conflicts_with = "task")]
    ring: Option<String>,
}

struct Work {
    task: TaskView,
    delivery: DeliveryView,
    diff: Option<Diff>,
}

enum Choice {
    Decide(ReviewFields),
    Skip,
    Quit,
}

pub async fn run(options: Options, as_json: bool) -> Result<()> {
    let client = Client::from_profile()?;
    let (names, has_more) = match options.task {
        Some(name) => (vec![name], false),
        None => awaiting_review(&client, options.ring.as_deref()).await?,
    };
    if names.is_empty() && !as_json {
        terminal::print("Nothing waits for a review.")?;
    }
    for name in &names {
        let work = read(&client, name).await?;
        if as_json {
            terminal::print(&terminal::json(
                &json!({"task": work.task, "delivery": work.delivery, "diff": work.diff}),
            ))?;
        } else if !review(&client, &work).await? {
            return Ok(());
        }
    }
    if has_more {
        eprintln!("More work has been submitted than one list holds. Run `chorus review` again for the rest.");
    }
    Ok(())
}

/// The deliveries, longest waiting first, and whether there may be more.
async fn awaiting_review(client: &Client, ring: Option<&str>) -> Result<(Vec<String>, bool)> {
    let status = client.call(GetRingStatus { name: client.ring_or_own(ring).await?, brief: Some(true) }).await?;
    let has_more = status.counts.submitted.value > status.submitted.len();
    Ok((status.submitted.into_iter().filter_map(|item| item.subject_id).collect(), has_more))
}

async fn read(client: &Client, name: &str) -> Result<Work> {
    let delivery = delivery_named(client, name).await?;
    let view = client.call(GetDiff { delivery_id: delivery.id.clone() }).await?;
    ensure!(view.revision == delivery.revision, "{} changed while it was being read; try again", delivery.id);
    let task = client.call(GetTask { task_id: delivery.task_id.clone() }).await?;
    Ok(Work { task, delivery, diff: view.diff })
}

/// Returns whether to go on to the next.
async fn review(client: &Client, work: &Work) -> Result<bool> {
    let Work { task, delivery, diff } = work;
    let context = client.call(GetContext { task_id: task.id.clone() }).await?;
    let mut earlier = context.attempts.iter().flat_map(|attempt| &attempt.deliveries);
    let earlier = earlier.find(|other| other.is_primary && other.created_at < delivery.created_at);
    terminal::print_piece(&format!("{}\n\n", dossier(task, delivery, earlier, diff.as_ref(), wants_colour())))?;

    if let Some(reason) = why_not_to_ask(client, work).await? {
        terminal::print_piece(&format!("{reason}\n\n"))?;
        return Ok(true);
    }
    if !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
        terminal::print_piece(&commands_for(delivery))?;
        return Ok(true);
    }
    let review = match ask(work)? {
        Choice::Decide(review) => review,
        Choice::Skip => return Ok(true),
        Choice::Quit => return Ok(false),
    };
    let (decision, words) = (review.decision, json!({"text": review.text, "comments": review.comments}));
    let places = Vec::from_iter(review.comments.iter().flatten().map(LineComment::place));
    let reviewed = client.call(ReviewDelivery { delivery_id: delivery.id.clone(), review }).await;
    reviewed.with_context(|| match decision {
        ReviewDecision::Approved => "your approval was not recorded".into(),
        ReviewDecision::ChangesRequested => format!("your feedback was not recorded. It was {words}"),
    })?;
    terminal::print_piece(&match decision {
        ReviewDecision::Approved => "Approved.\n\n".into(),
        ReviewDecision::ChangesRequested if places.is_empty() => {
            "Sent back, with no comment on a single line.\n\n".into()
        }
        ReviewDecision::ChangesRequested => format!("Sent back, with comments on {}.\n\n", terminal::cell(&places)),
    })?;
    Ok(true)
}

async fn why_not_to_ask(client: &Client, Work { task, delivery, .. }: &Work) -> Result<Option<String>> {
    if task.run_id.as_ref() != Some(&delivery.run_id) {
        return Ok(Some(format!("There is nothing to decide: that attempt is over, and the task is {}.", task.state)));
    }
    let is_author = delivery.authors.contains(&client.call(WhoAmI {}).await?.name);
    Ok(is_author.then(|| "You are an author of this work, so someone else must review it.".into()))
}

/// A shell refuses the placeholder, so a request for changes can't be pasted with no feedback in it.
fn commands_for(delivery: &DeliveryView) -> String {
    let command = format!("chorus deliveries review {} --revision {} --decision", delivery.id, delivery.revision);
    format!(
        "To approve:\n  $ {command} approved\nTo ask for changes:\n  $ {command} changes_requested --text <feedback>\n\n"
    )
}

fn ask(Work { task, delivery, diff }: &Work) -> Result<Choice> {
    let seen = Seen { commit: None, revision: Some(delivery.revision) };
    // What was typed while the work was loading, such as a second "a", is no decision on it.
    rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush)?;
    loop {
        terminal::print_piece(&format!("{:?}: [a]pprove, ask for [c]hanges, [s]kip or [q]uit? ", task.title.0))?;
        let Some(answer) = read_line()? else { return Ok(Choice::Quit) };
        let (decision, lines) = match answer.trim().to_lowercase().as_str() {
            "a" | "approve" => (ReviewDecision::Approved, Vec::new()),
            "c" | "changes" => (ReviewDecision::ChangesRequested, read_feedback()?),
            "s" | "skip" => return Ok(Choice::Skip),
            "q" | "quit" => return Ok(Choice::Quit),
            _ => continue,
        };
        if decision == ReviewDecision::ChangesRequested && lines.is_empty() {
            continue;
        }
        let (mut comments, mut text) = (Vec::new(), Vec::new());
        for line in lines {
            match line_comment(&line, diff.as_ref()) {
                Some(comment) => comments.push(comment),
                None => text.push(line),
            }
        }
        return Ok(Choice::Decide(ReviewFields {
            decision,
            text: Some(Prose(text.join("\n"))),
            comments: Some(comments),
            seen,
        }));
    }
}

/// None at the end of the input.
fn read_line() -> Result<Option<String>> {
    Ok(io::stdin().lines().next().transpose()?)
}

/// An empty line doesn't end it, so that the rest of a pasted text is never taken for the next decision.
fn read_feedback() -> Result<Vec<String>> {
    terminal::print("What should change? For one place, start a line with PATH:LINE: and then the comment.")?;
    terminal::print("End with a line that has only a full stop.")?;
    let mut lines = Vec::new();
    while let Some(line) = read_line()?.filter(|line| line.trim() != ".") {
        lines.push(line);
    }
    Ok(if lines.iter().all(|line| line.trim().is_empty()) { Vec::new() } else { lines })
}

/// A line such as `src/main.rs:12: Name this better`, whose path is one of the diff's. A range goes to its first line.
fn line_comment(line: &str, diff: Option<&Diff>) -> Option<LineComment> {
    let typed = line.trim();
    // The diff shows each path with `b/` before it.
    let spellings = [Some(typed), typed.strip_prefix("b/")].into_iter().flatten();
    let mut candidates =
        spellings.flat_map(|typed| diff.into_iter().flat_map(|diff| &diff.files).map(move |file| (typed, file)));
    candidates.find_map(|(typed, file)| {
        let (lines, text) = typed.strip_prefix(&file.path.0)?.strip_prefix(':')?.split_once([':', ' '])?;
        let line = lines.split('-').next()?.parse().ok().filter(|line| *line > 0)?;
        let text = Some(text.trim()).filter(|text| !text.is_empty())?;
        Some(LineComment { path: file.path.clone(), line: Some(line), text: text.into() })
    })
}
