//! What the runner and the lander both do on this machine: run git and the project's scripts, and show progress.

pub mod display;
pub mod git;
pub mod guard;
pub mod output;
pub mod process;
pub mod project;
pub mod script;
pub mod shift;

use std::{
    fs::File,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use anyhow::Result;
use chorus_shared::domain::{Label, limits};

use crate::{client::profile, files};

pub fn host() -> String {
    output::cut_to(&rustix::system::uname().nodename().to_string_lossy(), limits::LABEL_CHARS / 2)
}

/// What tells this runner or lander from the others of its identity.
pub fn process_label() -> Label {
    Label(format!("{} (process {})", host(), std::process::id()))
}

/// Makes the folder that checkouts go under, and returns its real path.
pub fn work_folder(given: Option<PathBuf>) -> Result<PathBuf> {
    let folder =
        given.map_or_else(|| profile::default_data_folder().map(|data| data.with_file_name("chorus-work")), Ok)?;
    files::create_private_folder(&folder)?;
    Ok(folder.canonicalize()?)
}

/// The lock is on the folder itself. It is worth nothing if the folder has been removed since it was opened.
pub fn lock_folder(folder: &Path) -> Option<File> {
    let lock = File::open(folder).ok().filter(|lock| lock.try_lock().is_ok())?;
    (lock.metadata().ok()?.ino() == folder.metadata().ok()?.ino()).then_some(lock)
}
