//! Taking the work out of a checkout and into the user's repository, whether it was committed or not.

use std::{
    ffi::{OsStr, OsString},
    fs,
    os::unix::ffi::{OsStrExt, OsStringExt},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{AS_CHORUS, Checkout, Git, TaskRefs, entries, lfs, submodules};
use crate::machine::process;

/// Where a checkout's work goes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Destination {
    pub branch: String,
    /// The ref for a snapshot: a commit on top of the work that holds every file as it was left.
    pub unfinished: String,
    /// The commit at which the agent started.
    pub start: String,
    /// The refs of earlier snapshots, which a new one replaces.
    pub earlier_unfinished: Vec<String>,
}

#[derive(Clone)]
pub struct Saved {
    /// The last commit of the work.
    pub tip: String,
    /// None if the attempt has changed nothing.
    pub snapshot: Option<String>,
    pub has_uncommitted_files: bool,
    /// What is in the checkout and could not be saved.
    pub left_behind: Option<&'static str>,
}

struct Files {
    tree: String,
    has_nested_repository: bool,
}

impl Checkout<'_> {
    pub async fn save(&self, to: &Destination) -> Result<Saved> {
        let (view, head) = (self.view()?, self.head().await?);
        let tip = self.tip_of_the_work(&view, &head, to).await?;
        let committed = view.run(["rev-parse", "HEAD^{tree}"]).await?;
        let submodules = submodules::paths(&view).await?;
        // The commits are saved even if the files can't be.
        let files = self.write_files(&view, &submodules).await.ok();
        let tree = files.as_ref().map_or(&committed, |files| &files.tree);
        let is_dirty = *tree != committed;

        let mut snapshot = None;
        if is_dirty || tip != to.start || !to.earlier_unfinished.is_empty() {
            let tree = if head == tip { tree.clone() } else { format!("{tip}^{{tree}}") };
            let commit = self.commit_snapshot(&view, &tree, &tip).await?;
            self.store(&commit, &tip, to).await?;
            snapshot = Some(commit);
        }
        let left_behind = match &files {
            None => Some("files that git can't read"),
            Some(files) if files.has_nested_repository => Some("a repository inside it"),
            _ if is_dirty && head != tip => Some("uncommitted changes on another branch"),
            _ if submodules::have_changes(&view, &submodules, &to.start, tree).await? => Some("changes to a submodule"),
            _ => has_other_commits(&view, &tip).await?.then_some("commits on another branch, or a stash"),
        };
        Ok(Saved { tip, snapshot, has_uncommitted_files: is_dirty, left_behind })
    }

    /// It is the tip of the attempt's branch, unless the agent went on with new commits somewhere else.
    async fn tip_of_the_work(&self, view: &Git, head: &str, to: &Destination) -> Result<String> {
        let given = view.resolve(&format!("refs/heads/{}", to.branch)).await?.unwrap_or_else(|| to.start.clone());
        let is_rebasing =
            ["rebase-merge", "rebase-apply"].iter().any(|name| self.tree.join(".git").join(name).exists());
        if head == given || is_rebasing || self.own_commits(head, std::slice::from_ref(&given)).await?.is_empty() {
            return Ok(given);
        }
        Ok(if given == to.start || view.contains(head, &given).await? { head.to_owned() } else { given })
    }

    async fn write_files(&self, view: &Git, submodules: &[Vec<u8>]) -> Result<Files> {
        let untracked = view.bytes(["ls-files", "-z", "--others", "--exclude-standard"]).await?;
        let nested = Vec::from_iter(entries(&untracked).filter(|path| path.ends_with(b"/")));
        // `git add` would run git inside each submodule, with settings that the agent could have written.
        let left_out = nested.iter().copied().chain(submodules.iter().map(Vec::as_slice));
        let mut add = view.command(["add", "--all", "--", "."]);
        add.env("GIT_LITERAL_PATHSPECS", "0");
        add.args(left_out.map(|path| OsString::from_vec([b":(exclude,literal)", path].concat())));
        view.capture(add).await?.text()?;
        if !submodules.is_empty() {
            let mut update = view.command(["update-index", "--remove", "--"]);
            update.args(submodules.iter().map(|path| OsStr::from_bytes(path)));
            view.capture(update).await?.text()?;
        }
        Ok(Files { tree: view.run(["write-tree"]).await?, has_nested_repository: !nested.is_empty() })
    }

    async fn commit_snapshot(&self, view: &Git, tree: &str, tip: &str) -> Result<String> {
        let merge_head = self.tree.join(".git/MERGE_HEAD");
        let merging =
            if merge_head.is_file() { view.commit(fs::read_to_string(merge_head)?.trim()).await? } else { None };
        let commit = ["commit-tree", "--no-gpg-sign", "-m", "Unfinished work", tree, "-p", tip];
        view.run(AS_CHORUS.into_iter().chain(commit).chain(merging.iter().flat_map(|commit| ["-p", commit]))).await
    }

    async fn store(&self, snapshot: &str, tip: &str, to: &Destination) -> Result<()> {
        let git = self.repo.git(&self.stop);
        lfs::keep_objects(&self.tree, self.repo).await?;
        let mut fetch =
            git.command(["-c", "protocol.file.allow=always", "-c", "protocol.version=2", "fetch", "--quiet"]);
        fetch.args(["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--update-shallow"]);
        fetch.arg(Self::view_folder(&self.tree)).arg(format!("+{snapshot}:{}", to.unfinished));
        git.capture(fetch)
            .await?
            .text()
            .with_context(|| format!("can't save the work in {}", self.repo.path.display()))?;
        if tip != to.start {
            git.set_branch(&to.branch, tip).await?;
        }
        for replaced in &to.earlier_unfinished {
            git.delete_ref(replaced).await?;
        }
        Ok(())
    }

    pub async fn contains(&self, tip: &str, commit: &str) -> Result<bool> {
        self.view()?.contains(tip, commit).await
    }

    /// The commits up to `tip` that are the task's own, oldest first. The last is `tip`, unless there are none.
    pub async fn own_commits(&self, tip: &str, upstream: &[String]) -> Result<Vec<String>> {
        let view = self.view()?;
        let mut list = view.command(["rev-list", "--reverse", "--topo-order", "--stdin", tip, "--not"]);
        // What the agent only checked out or pulled is someone else's work.
        list.args(upstream).args(TaskRefs::exclusions()).arg("--remotes");
        process::set_input(&mut list, &self.others_work_file());
        Ok(view.capture(list).await?.text()?.lines().map(str::to_owned).collect())
    }

    /// Whether the commits up to `tip` only join those of `upstream`.
    pub async fn has_only_merges(&self, tip: &str, upstream: &[String]) -> Result<bool> {
        let list = ["rev-list", "--max-count=1", "--no-merges", tip, "--not"];
        Ok(self.view()?.run(list.into_iter().chain(upstream.iter().map(String::as_str))).await?.is_empty())
    }
}

async fn has_other_commits(view: &Git, tip: &str) -> Result<bool> {
    let list = ["rev-list", "--max-count=1", "HEAD", "--branches", "--glob=refs/stas[h]", "--not", tip, "--remotes"];
    Ok(!view.run(list.into_iter().chain(["--alternate-refs"])).await?.is_empty())
}
