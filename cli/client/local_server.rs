//! Finding the server of a data folder on this machine, and starting one in the background if there is none.
//!
//! A server writes its address in the folder, and holds a lock on that file for as long as it runs. A key is so never
//! sent to some other program that has since taken the port.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use chorus_shared::domain::to_json;
use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};

use crate::files;

const ADDRESS_FILE: &str = "server.json";
const LOG_FILE: &str = "server.log";
const TIME_TO_START_OR_STOP: Duration = Duration::from_secs(30);
const LOOK_EVERY: Duration = Duration::from_millis(10);

#[derive(Serialize, Deserialize)]
pub struct LocalServer {
    pub url: String,
    process_id: i32,
}

/// For the server that has the folder's store open. It counts as running until the result is dropped.
pub fn announce(folder: &Path, url: &str) -> Result<File> {
    let mut file = files::create_private(&folder.join(ADDRESS_FILE))?;
    let server = LocalServer { url: url.into(), process_id: std::process::id().try_into()? };
    file.write_all(to_json(&server).as_bytes())?;
    file.lock()?;
    Ok(file)
}

pub fn is_announced(folder: &Path) -> bool {
    folder.join(ADDRESS_FILE).exists()
}

fn last_announced(folder: &Path) -> Option<LocalServer> {
    serde_json::from_slice(&fs::read(folder.join(ADDRESS_FILE)).ok()?).ok()
}

pub fn running(folder: &Path) -> Option<LocalServer> {
    let is_locked = File::open(folder.join(ADDRESS_FILE)).is_ok_and(|file| file.try_lock_shared().is_err());
    is_locked.then(|| last_announced(folder))?
}

/// Returns the server's URL. It keeps its last port if that is free, so that links to the board go on working.
pub fn start_unless_running(folder: &Path) -> Result<String> {
    if let Some(server) = running(folder) {
        return Ok(server.url);
    }
    files::create_private_folder(folder)?;
    let turn = File::open(folder)?;
    turn.lock()?;
    if let Some(server) = running(folder) {
        return Ok(server.url);
    }

    let port = last_announced(folder).and_then(|server| server.url.rsplit(':').next()?.parse().ok()).unwrap_or(0_u16);
    let log = folder.join(LOG_FILE);
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["serve", "--on-demand", "--listen", &format!("127.0.0.1:{port}"), "--data"]).arg(folder);
    command.current_dir("/").stdin(Stdio::null()).stdout(Stdio::null()).stderr(files::create_private(&log)?);
    let (mut child, began) = (command.spawn().context("can't start a server")?, Instant::now());
    loop {
        if let Some(server) = running(folder) {
            return Ok(server.url);
        }
        if child.try_wait()?.is_some() || began.elapsed() > TIME_TO_START_OR_STOP {
            bail!("the server of {} did not start: {}", folder.display(), fs::read_to_string(log)?.trim());
        }
        sleep(LOOK_EVERY);
    }
}

/// Returns whether one was running.
pub fn stop(folder: &Path) -> Result<bool> {
    let Some(server) = running(folder) else { return Ok(false) };
    kill_process(Pid::from_raw(server.process_id).context("the server gave no process id")?, Signal::TERM)?;
    let began = Instant::now();
    while running(folder).is_some() {
        ensure!(began.elapsed() < TIME_TO_START_OR_STOP, "process {} has not stopped", server.process_id);
        sleep(LOOK_EVERY);
    }
    Ok(true)
}
