//! Running git. It runs no hook, and what comes from a task reaches it only as a full ref name or a commit's hash.

mod checkout;
mod diff;
mod folder_in_use;
mod history;
mod lfs;
mod merging;
mod names;
mod origin;
mod repo;
mod saving;
mod submodules;

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
pub use checkout::Checkout;
pub use folder_in_use::FolderInUse;
pub use merging::Merge;
pub use names::{TaskRefs, branch_in};
pub use origin::{Origin, PushError};
pub use repo::Repo;
pub use saving::{Destination, Saved};
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

use super::process::{self, Captured};

/// Nothing runs on git's behalf, and nothing goes on in the background.
const SETTINGS: [&str; 5] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
];
/// The author of the commits that the runner makes by itself.
const AS_CHORUS: [&str; 4] = ["-c", "user.name=Chorus", "-c", "user.email=chorus@localhost"];

pub const LONGEST_SILENCE: Duration = Duration::from_secs(120);

/// The hash that each full ref name stands for.
pub type Refs = BTreeMap<String, String>;

#[derive(Clone)]
pub struct Git {
    folder: PathBuf,
    /// It takes the place of the folder's own `.git`.
    git_dir: Option<PathBuf>,
    stop: CancellationToken,
}

impl Git {
    pub fn new(folder: &Path, stop: &CancellationToken) -> Self {
        Self { folder: folder.to_owned(), git_dir: None, stop: stop.clone() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn command(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = process::command("git", &self.folder);
        // Git's own messages are read for a push's fate, so they must not be translated.
        command.env("LANGUAGE", "C").env("GIT_NO_REPLACE_OBJECTS", "1").env("GIT_LITERAL_PATHSPECS", "1");
        if let Some(git_dir) = &self.git_dir {
            command.env("GIT_DIR", git_dir).env("GIT_WORK_TREE", &self.folder);
        }
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        command
    }

    async fn capture(&self, command: Command) -> Result<Captured> {
        process::capture(command, &self.stop, None).await
    }

    /// Returns what it printed.
    pub async fn run(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<String> {
        self.capture(self.command(arguments)).await?.text().context("git failed")
    }

    async fn bytes(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Vec<u8>> {
        self.capture(self.command(arguments)).await?.bytes().context("git failed")
    }

    /// For a command that may fetch from somewhere other than origin, and reports its progress.
    async fn run_unless_silent(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<String> {
        process::capture(self.command(arguments), &self.stop, Some(LONGEST_SILENCE)).await?.text().context("git failed")
    }

    /// For the commands whose exit code 1 means "no".
    async fn ask(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Option<String>> {
        let captured = self.capture(self.command(arguments)).await?;
        if captured.code == 1 { Ok(None) } else { captured.text().context("git failed").map(Some) }
    }

    /// The commit that a hash stands for, if it is one and the repository has it.
    pub async fn commit(&self, hash: &str) -> Result<Option<String>> {
        let is_hash = (7..=64).contains(&hash.len()) && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_hash { self.resolve(hash).await } else { Ok(None) }
    }

    pub async fn head(&self) -> Result<Option<String>> {
        self.resolve("HEAD").await
    }

    async fn resolve(&self, name: &str) -> Result<Option<String>> {
        let mut command = self.command(["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")]);
        // A partial clone would ask origin for a missing commit, with no limit on the wait.
        command.env("GIT_NO_LAZY_FETCH", "1");
        Ok(self.capture(command).await?.text().ok())
    }

    pub async fn current_branch(&self) -> Result<Option<String>> {
        let name = self.ask(["symbolic-ref", "--quiet", "HEAD"]).await?;
        Ok(name.and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned)))
    }

    pub async fn refs(&self) -> Result<Refs> {
        Ok(parse_refs(&self.run(["for-each-ref", "--format=%(objectname)%09%(refname)"]).await?))
    }

    pub async fn contains(&self, tip: &str, commit: &str) -> Result<bool> {
        Ok(tip == commit || self.ask(["merge-base", "--is-ancestor", commit, tip]).await?.is_some())
    }

    /// The refs whose history has the commit, among those whose names start with `prefix`.
    pub async fn refs_containing(&self, commit: &str, prefix: &str) -> Result<Vec<String>> {
        let names = self.run(["for-each-ref", "--format=%(refname)", "--contains", commit, prefix]).await?;
        Ok(names.lines().map(str::to_owned).collect())
    }

    pub async fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        self.ask(["merge-base", one, other]).await
    }

    /// The best common ancestors of `tip` and all of `others` together.
    pub async fn merge_bases(&self, tip: &str, others: &[&str]) -> Result<Vec<String>> {
        let bases = self.ask(["merge-base", "--all", tip].iter().chain(others)).await?;
        Ok(bases.unwrap_or_default().lines().map(str::to_owned).collect())
    }

    pub async fn parents(&self, commit: &str) -> Result<Vec<String>> {
        Ok(self.run(["rev-parse", &format!("{commit}^@")]).await?.lines().map(str::to_owned).collect())
    }

    pub async fn file_at(&self, commit: &str, name: &str) -> Result<Option<Vec<u8>>> {
        let Some(blob) = self.ask(["rev-parse", "--verify", "--quiet", &format!("{commit}:{name}")]).await? else {
            return Ok(None);
        };
        self.bytes(["cat-file", "blob", &blob]).await.map(Some)
    }

    /// Whether a file at the top of the working tree differs from the last commit's.
    pub async fn is_uncommitted(&self, name: &str) -> Result<bool> {
        if !self.folder.join(name).is_file() {
            return Ok(false);
        }
        let committed = self.ask(["rev-parse", "--verify", "--quiet", &format!("HEAD:{name}")]).await?;
        Ok(committed != Some(self.run(["hash-object", "--", name]).await?))
    }

    /// Git refuses to move a branch that someone has checked out.
    pub async fn set_branch(&self, branch: &str, commit: &str) -> Result<()> {
        self.run(["branch", "--force", "--no-track", branch, commit]).await.map(drop)
    }

    pub async fn set_ref(&self, name: &str, commit: &str) -> Result<()> {
        self.run(["update-ref", name, commit]).await.map(drop)
    }

    pub async fn delete_ref(&self, name: &str) -> Result<()> {
        self.run(["update-ref", "-d", name]).await.map(drop)
    }
}

fn parse_refs(listing: &str) -> Refs {
    listing.lines().filter_map(|line| line.split_once('\t')).map(|(hash, name)| (name.into(), hash.into())).collect()
}

/// Git shows it as the repository that it can't find.
const NO_PUSHING: &str = "/this checkout cannot push; commit, and the runner hands the work in/";

/// The parts of a listing that git made with `-z`.
fn entries(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|byte| *byte == 0).filter(|entry| !entry.is_empty())
}
