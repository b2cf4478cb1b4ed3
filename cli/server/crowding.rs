//! Keeping room for short calls, such as heartbeats, however many connections are held open.

use std::sync::Arc;

use anyhow::Result;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// macOS refuses more.
const MOST_FILES: u64 = if cfg!(target_os = "macos") { 10_240 } else { 1 << 20 };

#[derive(Clone)]
pub struct Seats {
    free: Arc<Semaphore>,
    /// How many only short calls may take.
    reserved: usize,
}

impl Seats {
    /// Raises the process's limit on open files as far as it may go.
    pub fn within_file_limit() -> Self {
        let limit = getrlimit(Resource::Nofile);
        let most = limit.maximum.unwrap_or(MOST_FILES).min(MOST_FILES);
        let raised = setrlimit(Resource::Nofile, Rlimit { current: Some(most), ..limit });
        let files = if raised.is_ok() { most } else { limit.current.unwrap_or(most) } as usize;
        // The rest are for the store and for webhooks.
        let connections = files - files / 8;
        Self { free: Arc::new(Semaphore::new(connections)), reserved: connections / 4 }
    }

    pub async fn take(&self) -> Result<OwnedSemaphorePermit> {
        Ok(self.free.clone().acquire_owned().await?)
    }

    pub fn are_scarce(&self) -> bool {
        self.free.available_permits() < self.reserved
    }
}
