//! Making merge commits with no working tree, and moving a branch of the user's repository forward.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::PathBuf};

use anyhow::{Context, Result};
use tokio_util::sync::CancellationToken;

use super::{Git, Repo, entries};
use crate::machine::process;

#[derive(Clone)]
pub enum Merge {
    Commit(String),
    /// The paths that conflict.
    Conflict(Vec<String>),
}

impl Git {
    /// A file of `tip` that still has a marker from a conflict with `merged`, which was merged by its hash.
    pub async fn file_with_marker(&self, tip: &str, merged: &str) -> Result<Option<String>> {
        let marker = format!("^>>>>>>> {merged}");
        let found = self.ask(["grep", "-I", "--name-only", "--no-color", "--basic-regexp", "-e", &marker, tip]).await?;
        Ok(found.and_then(|names| Some(names.lines().next()?.split_once(':')?.1.to_owned())))
    }

    /// Returns the merged tree, with markers in any files that conflict, and the paths of those files.
    pub(super) async fn merge_trees(&self, one: &str, other: &str) -> Result<(String, Option<Vec<String>>)> {
        let merge = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", one, other];
        let captured = self.capture(self.command(merge)).await?;
        let has_conflicts = captured.code == 1 && !captured.output.is_empty();
        let listing = if has_conflicts { captured.output } else { captured.bytes().context("git can't merge it")? };
        let mut parts = entries(&listing).map(|part| String::from_utf8_lossy(part).into_owned());
        let tree = parts.next().context("git made no tree")?;
        Ok((tree, has_conflicts.then(|| parts.collect())))
    }
}

impl Repo {
    /// It always makes a commit of its own, and no ref changes.
    pub async fn merge(&self, onto: &str, work: &str, message: &str, stop: &CancellationToken) -> Result<Merge> {
        let git = self.git(stop);
        let (tree, conflicts) = git.merge_trees(onto, work).await?;
        if let Some(paths) = conflicts {
            return Ok(Merge::Conflict(paths));
        }
        let commit = ["commit-tree", &tree, "-p", onto, "-p", work, "-m", message];
        let signing = self.signs_commits.then_some("-S");
        Ok(Merge::Commit(git.run(self.identity.iter().copied().chain(commit).chain(signing)).await?))
    }

    /// Moves a branch to a commit that contains it, together with the working tree that has it checked out, if any.
    /// Git refuses if that would lose a commit or touch uncommitted work.
    pub async fn fast_forward(&self, branch: &str, commit: &str, stop: &CancellationToken) -> Result<()> {
        let full_name = format!("refs/heads/{branch}");
        let Some(folder) = self.folder_on(branch, stop).await? else {
            let fetch = ["-c", "protocol.file.allow=always", "-c", "protocol.version=2", "fetch", "--no-tags"];
            let rest = ["--no-write-fetch-head", "--no-recurse-submodules", ".", &format!("{commit}:{full_name}")];
            return self.change_refs(&self.git(stop), &[&fetch[..], &rest].concat()).await;
        };
        let merge = ["merge", "--ff-only", "--quiet", "--no-squash", "--no-autostash", "--no-overwrite-ignore", commit];
        let merged = self.change_refs(&Git::new(&folder, stop), &merge).await;
        merged.with_context(|| format!("{branch} is checked out in {}, which can't move forward", folder.display()))
    }

    /// Git keeps any of them that someone has checked out.
    pub async fn delete_branches(&self, branches: &[&str], stop: &CancellationToken) -> Result<()> {
        self.change_refs(&self.git(stop), &[&["branch", "--quiet", "--delete", "--force"], branches].concat()).await
    }

    /// If git were killed here, it would leave its locks or half of a change in the user's repository.
    async fn change_refs(&self, git: &Git, arguments: &[&str]) -> Result<()> {
        let mut command = git.command(arguments);
        process::let_finish(&mut command, &self.common_dir.join("chorus-lander-turn"));
        git.capture(command).await?.bytes().map(drop)
    }

    pub(super) async fn folder_on(&self, branch: &str, stop: &CancellationToken) -> Result<Option<PathBuf>> {
        let listing = self.git(stop).bytes(["worktree", "list", "--porcelain", "-z"]).await?;
        let (full_name, mut folder) = (format!("refs/heads/{branch}"), None);
        for line in entries(&listing) {
            folder = line.strip_prefix(b"worktree ").or(folder);
            if line.strip_prefix(b"branch ") == Some(full_name.as_bytes()) {
                return Ok(folder.map(|path| OsStr::from_bytes(path).into()));
            }
        }
        Ok(None)
    }
}
