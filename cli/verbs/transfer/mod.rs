//! `chorus export` and `chorus import`. Neither holds more than a page of rows at a time.

pub mod export;
pub mod import;

use std::time::Duration;

use anyhow::Result;
use chorus_shared::commands::transfer::Progress;
use indicatif::{ProgressBar, ProgressStyle};

/// On standard error, and only if that is a terminal.
fn progress(what: &'static str, total: Option<u64>) -> Result<ProgressBar> {
    let (bar, template) = match total {
        Some(total) => (ProgressBar::new(total), "{msg} {wide_bar} {bytes}/{total_bytes} {eta}"),
        None => (ProgressBar::no_length(), "{spinner} {msg} {bytes} {elapsed}"),
    };
    let bar = bar.with_style(ProgressStyle::with_template(template)?).with_message(what);
    bar.enable_steady_tick(Duration::from_millis(120));
    Ok(bar)
}

async fn wait_as_told(step: &Progress) {
    tokio::time::sleep(Duration::from_secs(step.wait_seconds.try_into().unwrap_or(0))).await;
}
