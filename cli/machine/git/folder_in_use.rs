//! A folder of the user's that has a branch checked out, and the uncommitted work in it.
//!
//! Git itself refuses a merge that would touch that work. But it refuses a whole batch, and overwrites `ORIG_HEAD`.

use std::{collections::HashSet, ffi::OsStr, os::unix::ffi::OsStrExt, path::Path};

use anyhow::{Result, ensure};
use tokio_util::sync::CancellationToken;

use super::{Git, Repo, entries};

/// In a status, two letters and a space come before each path.
const STATUS_BYTES: usize = 3;

pub struct FolderInUse {
    git: Git,
    /// The tracked files that have changes, staged or not.
    changed: HashSet<Vec<u8>>,
}

impl Repo {
    /// None if the branch is not checked out.
    pub async fn folder_in_use(&self, branch: &str, stop: &CancellationToken) -> Result<Option<FolderInUse>> {
        let Some(folder) = self.folder_on(branch, stop).await? else { return Ok(None) };
        let git = Git::new(&folder, stop);
        let options = ["--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules"];
        let status = git.bytes(["--no-optional-locks", "status"].iter().chain(&options)).await?;
        let changed = entries(&status).filter_map(|entry| entry.get(STATUS_BYTES..)).map(<[u8]>::to_vec).collect();
        Ok(Some(FolderInUse { git, changed }))
    }
}

impl FolderInUse {
    /// Fails if the changes from one commit to the other would touch uncommitted work.
    pub async fn require_room_for(&self, from: &str, to: &str) -> Result<()> {
        let changes = self.git.bytes(["diff-tree", "-r", "-z", "--name-status", from, to]).await?;
        let mut parts = entries(&changes);
        while let Some((status, name)) = parts.next().zip(parts.next()) {
            let (folder, path) = (self.git.folder(), Path::new(OsStr::from_bytes(name)));
            let is_taken = status == b"A" && folder.join(path).symlink_metadata().is_ok_and(|it| !it.is_dir());
            ensure!(
                !is_taken && !self.changed.contains(name),
                "it changes {}, which has uncommitted work in {}. Commit that, or put it aside",
                path.display(),
                folder.display()
            );
        }
        Ok(())
    }
}
