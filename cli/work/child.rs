//! The agent's process. It leads a process group, and nothing in that group outlives the attempt or the runner.

use std::{
    cell::{Cell, RefCell},
    process::{ExitStatus, Stdio},
    time::Duration,
};

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::{Child, Command},
    time::{Instant, timeout},
};

use crate::render;

/// Even if every byte has to be replaced by a three-byte mark, it fits a summary.
const KEPT_BYTES: usize = 16 * 1024;
const TIME_TO_EXIT: Duration = Duration::from_secs(5);
/// Reads the group's id, then waits for the pipe to close, which it does however the runner dies.
const GUARDIAN: &str = r#"read -r group; read -r _; kill -s KILL -- "-$group""#;

/// The end of what the agent has printed.
pub struct Output {
    standard: RefCell<Vec<u8>>,
    both: RefCell<Vec<u8>>,
    pub last_heard: Cell<Instant>,
}

fn text_of(tail: &RefCell<Vec<u8>>) -> String {
    String::from_utf8_lossy(&tail.borrow()).trim().to_owned()
}

impl Output {
    pub fn new() -> Self {
        Self { standard: RefCell::default(), both: RefCell::default(), last_heard: Cell::new(Instant::now()) }
    }

    /// Standard output, if there was any: agents print their answer there, and their progress elsewhere.
    pub fn answer(&self) -> String {
        Some(text_of(&self.standard)).filter(|text| !text.is_empty()).unwrap_or_else(|| self.everything())
    }

    pub fn everything(&self) -> String {
        text_of(&self.both)
    }

    async fn follow(&self, pipe: Option<impl AsyncRead + Unpin>, is_standard: bool, line: &ProgressBar) {
        let (Some(mut pipe), mut buffer) = (pipe, vec![0; KEPT_BYTES]) else { return };
        while let Ok(count @ 1..) = pipe.read(&mut buffer).await {
            for tail in [&self.both].into_iter().chain(is_standard.then_some(&self.standard)) {
                let mut tail = tail.borrow_mut();
                tail.extend(&buffer[..count]);
                let excess = tail.len().saturating_sub(KEPT_BYTES);
                tail.drain(..excess);
            }
            self.last_heard.set(Instant::now());
            if !line.is_hidden() {
                line.set_message(render::cell(&self.everything().lines().next_back().unwrap_or_default().into()));
            }
        }
    }
}

/// Runs the agent until it exits, or until `stop` gives a reason to end it.
pub async fn run<Reason>(
    mut command: Command,
    output: &Output,
    line: &ProgressBar,
    stop: impl Future<Output = Reason>,
) -> Result<Result<ExitStatus, Reason>> {
    let mut guardian = Command::new("/bin/sh");
    guardian
        .args(["-c", GUARDIAN])
        .env_clear()
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut guardian = guardian.spawn().context("can't start /bin/sh")?;
    let mut agent = command
        .process_group(0)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("can't start the agent")?;
    let group = agent.id().and_then(|id| Pid::from_raw(id.cast_signed())).context("the agent has no process id")?;
    let pipe = guardian.stdin.as_mut().context("the guardian has no input")?;
    tokio::io::AsyncWriteExt::write_all(pipe, format!("{}\n", group.as_raw_nonzero()).as_bytes()).await?;

    let (standard, errors) = (agent.stdout.take(), agent.stderr.take());
    let mut reading = std::pin::pin!(futures_util::future::maybe_done(async {
        tokio::join!(output.follow(standard, true, line), output.follow(errors, false, line))
    }));
    let mut ending = std::pin::pin!(async {
        let ending = end(&mut agent, group, stop).await;
        // Closing its input makes it kill whatever the agent left running.
        let _ = guardian.wait().await;
        ending
    });
    let ending = tokio::select! {
        ending = &mut ending => ending,
        () = &mut reading => ending.await,
    };
    // Something that left the group may hold the pipes open.
    let _ = timeout(Duration::from_secs(1), reading).await;
    ending
}

async fn end<Reason>(
    agent: &mut Child,
    group: Pid,
    stop: impl Future<Output = Reason>,
) -> Result<Result<ExitStatus, Reason>> {
    let reason = tokio::select! {
        status = agent.wait() => return Ok(Ok(status?)),
        reason = stop => reason,
    };
    let _ = kill_process_group(group, Signal::TERM);
    let _ = timeout(TIME_TO_EXIT, agent.wait()).await;
    Ok(Err(reason))
}
