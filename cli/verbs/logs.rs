//! `chorus logs`: an attempt's log, as text for a terminal.

use std::time::Duration;

use anstream::adapter::StripBytes;
use anyhow::{Result, ensure};
use chorus_shared::{
    commands::{
        runs::{get::GetRun, list_log::ListLog},
        tasks::get::GetTask,
    },
    domain::{Label, RunId, TaskId},
    views::{RunView, TaskView},
};
use serde_json::json;
use tokio::time::sleep;

use crate::{client::Client, terminal};

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// A runner hears of a cancel at its next heartbeat, and sends the rest of the log once its agent has stopped.
const LOOKS_AFTER_AN_ENDING: u32 = 4;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  chorus logs $TASK --follow\n  chorus logs $TASK --attempt 1")]
pub struct Options {
    /// The task's id
    #[arg(value_name = "TASK")]
    task: String,
    /// Keep printing until the attempt ends or is handed in. A task that has had no attempt is waited for
    #[arg(long, short)]
    follow: bool,
    /// Which attempt, counted from 1. Default: the latest
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    attempt: Option<u32>,
}

struct Printer {
    run_id: RunId,
    cursor: Option<Label>,
    as_json: bool,
    /// It remembers a colour code that is cut between two chunks.
    colours: StripBytes,
    is_inside_line: bool,
}

pub async fn run(options: Options, as_json: bool) -> Result<()> {
    let mut client = Client::from_profile()?;
    let task_id = TaskId::from_text(options.task);
    let mut task = client.call(GetTask { task_id }).await?;
    if options.follow {
        client = client.patient(terminal::complain_of_outage);
        task = wait_for_attempt(&client, task, options.attempt.unwrap_or(1)).await?;
    }
    let attempt = options.attempt.unwrap_or(task.attempt_count);
    ensure!(task.attempt_count > 0, "{} has had no attempt yet", task.id);
    ensure!(attempt <= task.attempt_count, "the latest attempt at {} is number {}", task.id, task.attempt_count);

    let run_id = RunId::of(&task.id, attempt);
    let colours = StripBytes::new();
    let mut printer = Printer { run_id: run_id.clone(), cursor: None, as_json, colours, is_inside_line: false };
    let mut run = client.call(GetRun { run_id: run_id.clone() }).await?;
    let mut looks_left = if options.follow && is_working(&run) { LOOKS_AFTER_AN_ENDING } else { 0 };
    printer.print_new(&client).await?;
    while looks_left > 0 {
        sleep(LOOK_EVERY).await;
        if !printer.print_new(&client).await? {
            run = client.call(GetRun { run_id: run_id.clone() }).await?;
            looks_left -= u32::from(!is_working(&run));
        }
    }
    if printer.is_inside_line {
        terminal::print_piece("\n")?;
    }
    if !as_json {
        eprintln!("{}", footer(&run, task.attempt_count));
    }
    Ok(())
}

async fn wait_for_attempt(client: &Client, mut task: TaskView, attempt: u32) -> Result<TaskView> {
    if task.attempt_count < attempt && !task.state.is_terminal() {
        eprintln!("Waiting for attempt {attempt} to start. Ctrl-C stops.");
    }
    while task.attempt_count < attempt && !task.state.is_terminal() {
        sleep(LOOK_EVERY).await;
        task = client.call(GetTask { task_id: task.id }).await?;
    }
    Ok(task)
}

fn is_working(run: &RunView) -> bool {
    run.ended_at.is_none() && run.submitted_at.is_none()
}

fn footer(run: &RunView, attempts: u32) -> String {
    let mut footer = format!("Attempt {} of {attempts}: {}", run.attempt_number, run.state);
    footer.extend(run.termination_reason.iter().filter_map(|reason| Some(format!(" ({})", reason.lines().next()?))));
    footer.extend(run.usage.iter().map(|usage| format!("; {}", terminal::spending(usage))));
    terminal::line(&footer)
}

impl Printer {
    /// Returns whether there was anything new.
    async fn print_new(&mut self, client: &Client) -> Result<bool> {
        let mut has_printed = false;
        loop {
            let page =
                client.call(ListLog { run_id: self.run_id.clone(), after: self.cursor.take(), last: None }).await?;
            for chunk in &page.chunks {
                has_printed = true;
                if self.as_json {
                    terminal::print(&terminal::json_line(&json!(chunk)))?;
                } else {
                    self.print_text(&chunk.text)?;
                }
            }
            self.cursor = Some(page.cursor);
            if !page.has_more {
                return Ok(has_printed);
            }
        }
    }

    fn print_text(&mut self, text: &str) -> Result<()> {
        let plain = Vec::from_iter(self.colours.strip_next(text.as_bytes())).concat();
        // A progress bar redraws its line with a carriage return.
        let plain = String::from_utf8_lossy(&plain).replace("\r\n", "\n").replace('\r', "\n");
        if !plain.is_empty() {
            self.is_inside_line = !plain.ends_with('\n');
        }
        terminal::print_piece(&terminal::block(&plain))
    }
}
