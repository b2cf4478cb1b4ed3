//! The guard: a second `chorus` process that stands between the runner and each program that it starts. The lander
//! uses it in the same way.
//!
//! The guard leads a new session, so the program has no terminal to prompt on. Its standard input is a pipe from the
//! runner: a byte asks the program to stop, and the pipe's closing, which happens however the runner dies, kills it.
//! The guard exits only once everything that the program started is gone too.

use std::{
    env,
    ffi::OsString,
    fs::File,
    io::{self, Read},
    os::unix::process::CommandExt,
    process::{Command, ExitCode, Stdio},
    sync::mpsc::{self, Receiver, Sender},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use rustix::process::{self, Pid, Signal, WaitOptions};

/// The first argument that makes `chorus` a guard. The program and its arguments follow.
pub(super) const VERB: &str = "__guard";
/// Names the file that the program gets as its standard input.
pub(super) const INPUT_VARIABLE: &str = "CHORUS_GUARD_INPUT";
/// Names a file. The guard locks it first, and then lets the program finish whatever happens to the runner.
pub(super) const LOCK_VARIABLE: &str = "CHORUS_GUARD_LOCK";
/// The exit codes that a shell gives for the same things.
pub const CANNOT_START: u8 = 127;
const KILLED_BY_SIGNAL: i32 = 128;

const TIME_TO_STOP: Duration = Duration::from_secs(5);
const TIME_TO_FINISH: Duration = Duration::from_secs(300);
const TIME_TO_DIE: Duration = Duration::from_secs(2);
const KILL_EVERY: Duration = Duration::from_millis(10);

enum News {
    ProgramExited(i32),
    AllGone,
    StopAsked,
    RunnerDied,
}

pub fn run_if_asked() -> Option<ExitCode> {
    let mut arguments = env::args_os().skip(1);
    arguments.next().filter(|first| first == VERB)?;
    let code = guard(arguments).unwrap_or_else(|error| {
        eprintln!("{error:#}");
        CANNOT_START
    });
    Some(code.into())
}

fn guard(mut arguments: impl Iterator<Item = OsString>) -> Result<u8> {
    process::setsid().context("can't leave the terminal")?;
    descendants::adopt();
    let program = arguments.next().context("the guard was given no program")?;
    let input = env::var_os(INPUT_VARIABLE).map(File::open).transpose()?.map_or(Stdio::null(), Stdio::from);
    let lock = env::var_os(LOCK_VARIABLE).map(File::create).transpose()?;
    lock.as_ref().map(File::lock).transpose()?;
    let started = Command::new(&program)
        .args(arguments)
        .env_remove(INPUT_VARIABLE)
        .env_remove(LOCK_VARIABLE)
        .stdin(input)
        .process_group(0)
        .spawn();
    let group = Pid::from_child(&started.with_context(|| format!("can't start {}", program.display()))?);

    let (sender, news) = mpsc::channel();
    let watch: fn(Pid, &Sender<News>) = if lock.is_some() { allow_time_to_finish } else { listen_to_runner };
    for listen in [reap, watch] {
        let sender = sender.clone();
        thread::spawn(move || listen(group, &sender));
    }
    let code = wait_for_program(group, &news);
    kill_the_rest(group, &news);
    Ok(code as u8)
}

fn reap(program: Pid, sender: &Sender<News>) {
    while let Ok(Some((child, status))) = process::wait(WaitOptions::empty()) {
        if child == program {
            let signalled = status.terminating_signal().map(|signal| KILLED_BY_SIGNAL + signal);
            let _ = sender.send(News::ProgramExited(status.exit_status().or(signalled).unwrap_or(1)));
        }
    }
    let _ = sender.send(News::AllGone);
}

fn listen_to_runner(_: Pid, sender: &Sender<News>) {
    while io::stdin().read_exact(&mut [0]).is_ok() {
        let _ = sender.send(News::StopAsked);
    }
    let _ = sender.send(News::RunnerDied);
}

fn allow_time_to_finish(_: Pid, sender: &Sender<News>) {
    thread::sleep(TIME_TO_FINISH);
    let _ = sender.send(News::StopAsked);
}

/// Returns the program's exit code, or that of a killed one if it is about to be killed.
fn wait_for_program(group: Pid, news: &Receiver<News>) -> i32 {
    let mut next = news.recv().ok();
    if matches!(next, Some(News::StopAsked)) {
        let _ = process::kill_process_group(group, Signal::TERM);
        next = news.recv_timeout(TIME_TO_STOP).ok();
    }
    match next {
        Some(News::ProgramExited(code)) => code,
        _ => KILLED_BY_SIGNAL + Signal::KILL.as_raw(),
    }
}

/// Killing a child makes its own children the guard's, so this goes round until there are none.
fn kill_the_rest(group: Pid, news: &Receiver<News>) {
    let _ = process::kill_process_group(group, Signal::KILL);
    let began = Instant::now();
    while began.elapsed() < TIME_TO_DIE && !matches!(news.recv_timeout(KILL_EVERY), Ok(News::AllGone)) {
        for child in descendants::children() {
            let _ = process::kill_process(child, Signal::KILL);
        }
    }
}

/// Only Linux can find a process that has left the program's group.
#[cfg(target_os = "linux")]
mod descendants {
    use std::fs;

    use rustix::process::{Pid, getpid, set_child_subreaper};

    pub fn adopt() {
        let _ = set_child_subreaper(Some(getpid()));
        // Under another name it survives `pkill chorus`, and so can clear up after the runner.
        let _ = rustix::thread::set_name(c"step-guard");
    }

    pub fn children() -> Vec<Pid> {
        let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        let ids =
            String::from_iter(threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()));
        ids.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?)).collect()
    }
}

#[cfg(not(target_os = "linux"))]
mod descendants {
    pub fn adopt() {}

    pub fn children() -> Vec<rustix::process::Pid> {
        Vec::new()
    }
}
