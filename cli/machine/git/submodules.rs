//! A checkout's submodules.

use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt, path::Path};

use anyhow::{Context, Result};

use super::{Git, NO_PUSHING, entries};

/// How git's listings start a submodule's entry.
const MODE: &str = "160000";

fn has_any(git: &Git) -> bool {
    git.folder.join(".gitmodules").is_file()
}

/// Each comes from the user's own copy under `users_tree` if that has the commit, and else from its address.
pub(super) async fn fill(git: &Git, users_tree: &Path) -> Result<()> {
    if !has_any(git) {
        return Ok(());
    }
    let listing =
        git.ask(["config", "--null", "--file=.gitmodules", "--get-regexp", "^submodule\\..*\\.path$"]).await?;
    for (key, path) in listing.unwrap_or_default().split('\0').filter_map(|entry| entry.split_once('\n')) {
        // `.gitmodules` may still name one that has been removed.
        if !git.run(["ls-files", "--stage", "--", path]).await?.starts_with(MODE) {
            continue;
        }
        let update = ["submodule", "update", "--init", "--progress", "--", path];
        let users_copy = users_tree.join(path);
        let mut is_filled = false;
        if users_copy.join(".git").exists() {
            let url_key = format!("{}.url", key.trim_end_matches(".path"));
            git.run([OsStr::new("config"), url_key.as_ref(), users_copy.as_ref()]).await?;
            is_filled = git.run_unless_silent(["-c", "protocol.file.allow=always"].iter().chain(&update)).await.is_ok();
            git.run(["submodule", "sync", "--", path]).await?;
        }
        if !is_filled {
            git.run_unless_silent(update).await.with_context(|| format!("can't fetch the submodule {path}"))?;
        }
        let inner = Git::new(&git.folder.join(path), &git.stop);
        // One with `update = none` stays empty.
        if inner.folder.join(".git").exists() {
            inner.run(["config", "remote.origin.pushurl", NO_PUSHING]).await?;
            Box::pin(fill(&inner, &users_copy)).await?;
        }
    }
    Ok(())
}

/// Moves them to the commits that the work names.
pub(super) async fn follow_head(git: &Git) -> Result<()> {
    if has_any(git) {
        git.run_unless_silent(["submodule", "update", "--recursive", "--progress"]).await?;
    }
    Ok(())
}

pub(super) async fn paths(view: &Git) -> Result<Vec<Vec<u8>>> {
    let staged = view.bytes(["ls-files", "-z", "--stage"]).await?;
    let submodules = entries(&staged).filter(|entry| entry.starts_with(MODE.as_bytes()));
    Ok(submodules.filter_map(|entry| entry.splitn(2, |byte| *byte == b'\t').nth(1)).map(<[u8]>::to_vec).collect())
}

/// Whether one has moved between two trees, or has files that differ from its index.
pub(super) async fn have_changes(view: &Git, paths: &[Vec<u8>], start: &str, now: &str) -> Result<bool> {
    for path in paths.iter().map(|path| OsStr::from_bytes(path)) {
        if view
            .ask([OsStr::new("diff-tree"), "--quiet".as_ref(), start.as_ref(), now.as_ref(), "--".as_ref(), path])
            .await?
            .is_none()
        {
            return Ok(true);
        }
        let inner = Git { folder: view.folder.join(path), ..view.clone() };
        let link = inner.folder.join(".git");
        if !link.is_file() {
            continue;
        }
        // Its index is read under the view's settings, and never under its own.
        let index = inner.folder.join(fs::read_to_string(link)?.trim().trim_start_matches("gitdir: ")).join("index");
        let mut list = inner.command(["ls-files", "--modified", "--others", "--exclude-standard"]);
        list.env("GIT_INDEX_FILE", index);
        if !inner.capture(list).await?.text()?.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}
