//! Ctrl-C and SIGTERM.

use std::io::{self, IsTerminal};

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};

/// Listens from this call on, not from the first poll.
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Also when the program's terminal closes. A program that `nohup` started has none, and keeps ignoring that signal.
pub fn stop_or_hang_up_signal() -> Result<impl Future<Output = ()>> {
    let stop = stop_signal()?;
    let mut hang_up = io::stderr().is_terminal().then(|| signal(SignalKind::hangup())).transpose()?;
    Ok(async move {
        tokio::select! {
            () = stop => {}
            Some(()) = async { hang_up.as_mut()?.recv().await } => {}
        }
    })
}
