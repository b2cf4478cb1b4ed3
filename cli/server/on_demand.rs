//! A server that a client has started in the background.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::{Context, Result};
use tokio::{
    net::TcpListener,
    time::{Instant, sleep},
};

use crate::client::local_server;

const LONGEST_IDLE: Duration = Duration::from_secs(30 * 60);
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// It leaves the client's terminal, whose Ctrl-C is not for it. If the preferred port is taken, any will do.
pub async fn detach_and_bind(preferred: &str) -> Result<TcpListener> {
    rustix::process::setsid().context("can't leave the terminal")?;
    match TcpListener::bind(preferred).await {
        Ok(socket) => Ok(socket),
        Err(_) => Ok(TcpListener::bind("127.0.0.1:0").await?),
    }
}

/// Finishes once no one has called for a long time, or the data folder has been removed.
pub async fn until_unneeded(folder: PathBuf, was_called: Arc<AtomicBool>) {
    let mut last_call = Instant::now();
    while last_call.elapsed() < LONGEST_IDLE && local_server::is_announced(&folder) {
        sleep(LOOK_EVERY).await;
        if was_called.swap(false, Ordering::Relaxed) {
            last_call = Instant::now();
        }
    }
}
