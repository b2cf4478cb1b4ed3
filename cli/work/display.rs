//! A live line for each slot on a terminal, and a plain line for each thing that happens.

use std::time::Duration;

use anyhow::Result;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;

use crate::render;

pub struct Display {
    slots: MultiProgress,
    style: ProgressStyle,
}

impl Display {
    pub fn new() -> Result<Self> {
        Ok(Self {
            slots: MultiProgress::new(),
            style: ProgressStyle::with_template("{spinner} {elapsed:>4} {prefix:30!} {wide_msg}")?,
        })
    }

    pub fn say(&self, text: &str) {
        self.slots.suspend(|| eprintln!("{}", render::cell(&text.into())));
    }

    /// The line goes when it is dropped.
    pub fn slot(&self, title: &Value) -> ProgressBar {
        let line = ProgressBar::no_length().with_style(self.style.clone()).with_prefix(render::cell(title));
        let line = self.slots.add(line.with_finish(ProgressFinish::AndClear));
        line.enable_steady_tick(Duration::from_millis(200));
        line
    }
}
