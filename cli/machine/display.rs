//! A live line for each attempt on a terminal, and a plain line for each thing that happens.

use std::{
    io::{self, Write},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use chorus_shared::domain::{KeyMask, Title, limits};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;

use super::output::{Tail, cut_to};
use crate::{client::Client, terminal};

#[derive(Clone)]
pub struct Display {
    lines: MultiProgress,
    style: ProgressStyle,
    last_complaint: Arc<Mutex<Option<Instant>>>,
}

impl Display {
    pub fn new() -> Result<Self> {
        Ok(Self {
            last_complaint: Arc::default(),
            lines: MultiProgress::new(),
            style: ProgressStyle::with_template("{spinner} {elapsed:>4} {prefix:30!} {wide_msg}")?,
        })
    }

    pub fn say(&self, text: &str) {
        // The terminal may have closed, and the runner still has tasks to release.
        let _ = self.lines.suspend(|| writeln!(io::stderr(), "{}", terminal::line(&one_line(text))));
    }

    /// Shows the end of a program's output.
    pub fn quote(&self, output: &str) {
        const LINES: usize = 30;
        let lines = Vec::from_iter(output.lines());
        for line in &lines[lines.len().saturating_sub(LINES)..] {
            let _ = self.lines.suspend(|| writeln!(io::stderr(), "  | {}", terminal::block(line)));
        }
    }

    /// A copy of the client that waits out any outage, and says so here.
    pub fn patient(&self, client: &Client) -> Client {
        let display = self.clone();
        client.patient(move |error| display.say_once_a_minute(&format!("{error:#}; trying until it answers")))
    }

    /// For an outage, which every call meets.
    fn say_once_a_minute(&self, text: &str) {
        let mut last = self.last_complaint.lock();
        if last.is_none_or(|last| last.elapsed() >= Duration::from_secs(60)) {
            *last = Some(Instant::now());
            self.say(text);
        }
    }

    /// The line goes when it is dropped.
    pub fn live_line(&self, title: &str) -> ProgressBar {
        let line = ProgressBar::no_length().with_style(self.style.clone()).with_prefix(terminal::line(title));
        let line = self.lines.add(line.with_finish(ProgressFinish::AndClear));
        if !line.is_hidden() {
            line.enable_steady_tick(Duration::from_millis(200));
        }
        line
    }
}

fn one_line(text: &str) -> String {
    Vec::from_iter(text.lines().map(str::trim).filter(|line| !line.is_empty())).join(" ")
}

/// Puts the last line of some output on a live line.
pub fn show_last_line(live_line: &ProgressBar, output: &[u8]) {
    const SEARCHED_BYTES: usize = 400;
    if !live_line.is_hidden() {
        let mut latest = Tail::of(SEARCHED_BYTES);
        latest.push(output);
        if let Some(line) = latest.text().lines().next_back() {
            live_line.set_message(terminal::line(line.trim()));
        }
    }
}

/// Any text as the one-line reason that `chorus status` shows.
pub fn as_reason(text: &str) -> Title {
    Title(cut_to(&KeyMask::default().apply(&one_line(text)), limits::TITLE_CHARS))
}
