//! Starting other programs: git, set-up, the agent and the check. Each runs under a [`guard`].

use std::{
    cell::Cell,
    ffi::OsStr,
    path::{Path, PathBuf},
    process::Stdio,
    sync::OnceLock,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::Command,
    time::{Instant, sleep, sleep_until},
};
use tokio_util::sync::CancellationToken;

use super::guard;

const READ_BYTES: usize = 64 * 1024;
/// A process that the guard could not find may hold the output open for ever.
const TIME_TO_DRAIN: Duration = Duration::from_secs(1);
/// Set when the runner is started from a git hook, they would point every step at that hook's repository.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Output,
    Errors,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Code(i32),
    Stopped,
}

/// All that a program printed.
pub struct Captured {
    pub code: i32,
    pub output: Vec<u8>,
    pub errors: String,
}

/// The path of this program, as it was at the first call. After an upgrade the system reports a deleted file.
pub fn chorus_program() -> &'static Path {
    static PATH: OnceLock<PathBuf> = OnceLock::new();
    PATH.get_or_init(|| std::env::current_exe().unwrap_or_else(|_| "chorus".into()))
}

/// A command for [`run`] or [`capture`].
pub fn command(program: impl AsRef<OsStr>, folder: &Path) -> Command {
    let mut command = Command::new(chorus_program());
    command.arg(guard::VERB).arg(program).current_dir(folder);
    command.env("PWD", folder).env("GIT_TERMINAL_PROMPT", "0");
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    command
}

pub fn set_input(command: &mut Command, file: &Path) {
    command.env(guard::INPUT_VARIABLE, file);
}

/// For a program that would leave a mess if it were cut short. Those that are given the same file take turns.
pub fn let_finish(command: &mut Command, lock_file: &Path) {
    command.env(guard::LOCK_VARIABLE, lock_file);
}

/// Runs the program until it exits or `stop` finishes. Nothing that it started is left running afterwards.
pub async fn run(
    mut command: Command,
    stop: impl Future<Output = ()>,
    mut on_output: impl FnMut(Stream, &[u8]),
) -> Result<Exit> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut guard = command.spawn().context("can't start a process")?;
    let (Some(mut lifeline), Some(mut output), Some(mut errors)) =
        (guard.stdin.take(), guard.stdout.take(), guard.stderr.take())
    else {
        bail!("a new process has no pipes");
    };

    let reading = async {
        let (mut from_output, mut from_errors) = (vec![0; READ_BYTES], vec![0; READ_BYTES]);
        let (mut is_output_open, mut is_errors_open) = (true, true);
        while is_output_open || is_errors_open {
            tokio::select! {
                count = output.read(&mut from_output), if is_output_open => match count {
                    Ok(count @ 1..) => on_output(Stream::Output, &from_output[..count]),
                    _ => is_output_open = false,
                },
                count = errors.read(&mut from_errors), if is_errors_open => match count {
                    Ok(count @ 1..) => on_output(Stream::Errors, &from_errors[..count]),
                    _ => is_errors_open = false,
                },
            }
            // All attempts share one thread, and a flood of output must not delay their heartbeats.
            tokio::task::yield_now().await;
        }
    };
    let ending = async {
        tokio::select! {
            status = guard.wait() => return anyhow::Ok(Exit::Code(status?.code().unwrap_or(1))),
            () = stop => {}
        }
        // It fails only if the guard has just exited.
        let _ = lifeline.write_all(b".").await;
        guard.wait().await?;
        Ok(Exit::Stopped)
    };

    tokio::pin!(reading, ending);
    let exit = tokio::select! {
        exit = &mut ending => exit,
        () = &mut reading => return ending.await,
    };
    tokio::select! {
        () = reading => {}
        () = sleep(TIME_TO_DRAIN) => {}
    }
    exit
}

/// Runs a program whose output is wanted whole. It is an error if it is stopped, or is silent for `longest_silence`.
pub async fn capture(
    command: Command,
    stop: &CancellationToken,
    longest_silence: Option<Duration>,
) -> Result<Captured> {
    ensure!(!stop.is_cancelled(), "it was stopped");
    let last_heard = Cell::new(Instant::now());
    let silence = async {
        let Some(longest) = longest_silence else { return std::future::pending().await };
        while last_heard.get().elapsed() < longest {
            sleep_until(last_heard.get() + longest).await;
        }
    };
    let stopping = async {
        stop.run_until_cancelled(silence).await;
    };
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    let exit = run(command, stopping, |stream, bytes| {
        last_heard.set(Instant::now());
        if stream == Stream::Output { output.extend(bytes) } else { errors.extend(bytes) }
    });
    match exit.await? {
        Exit::Code(code) => Ok(Captured { code, output, errors: String::from_utf8_lossy(&errors).into_owned() }),
        Exit::Stopped if stop.is_cancelled() => bail!("it was stopped"),
        Exit::Stopped => bail!("there was no answer for {} s", longest_silence.unwrap_or_default().as_secs()),
    }
}

impl Captured {
    /// The output, if the program succeeded.
    pub fn bytes(self) -> Result<Vec<u8>> {
        // Progress is redrawn with carriage returns, and says nothing about a failure.
        let is_progress = |line: &&str| line.trim_end_matches([' ', '\r']).contains('\r') || line.ends_with(", done.");
        // Nor do git's statistics, or its hints, which are for someone who typed the command.
        let is_aside =
            |line: &&str| ["Delta compression ", "Total ", "hint:"].iter().any(|start| line.starts_with(start));
        let complaint =
            Vec::from_iter(self.errors.lines().filter(|line| !is_progress(line) && !is_aside(line)).map(str::trim_end));
        ensure!(
            self.code == 0,
            "{}",
            [complaint.join("\n").trim(), &String::from_utf8_lossy(&self.output)].join("\n").trim()
        );
        Ok(self.output)
    }

    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).trim_ascii().to_owned())
    }
}
