//! A live line for each attempt on a terminal, and a plain line for each thing that happens.

use std::{
    io::{self, Write},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;

use crate::terminal;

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

    /// For an outage, which every call meets.
    pub fn say_once_a_minute(&self, text: &str) {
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

pub fn one_line(text: &str) -> String {
    Vec::from_iter(text.lines().map(str::trim).filter(|line| !line.is_empty())).join(" ")
}
