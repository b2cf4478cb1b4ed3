//! Taking the work out of a checkout and into the user's repository, whether it was committed or not.

use std::fs;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{AS_CHORUS, Checkout, Git, TaskRefs, checkout::entries, lfs, submodules};
use crate::work::process;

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
        let view = self.view()?;
        let head = view.head().await?.context("its HEAD is not a commit")?;
        let tip = tip_of_the_work(&view, &head, to).await?;
        let files = self.write_files(&view).await?;
        let is_dirty = files.tree != view.run(["rev-parse", "HEAD^{tree}"]).await?;

        let mut snapshot = None;
        if is_dirty || tip != to.start || !to.earlier_unfinished.is_empty() {
            let tree = if head == tip { files.tree.clone() } else { format!("{tip}^{{tree}}") };
            let commit = self.commit_snapshot(&view, &tree, &tip).await?;
            self.store(&commit, &tip, to).await?;
            snapshot = Some(commit);
        }
        let left_behind = if files.has_nested_repository {
            Some("a repository inside it")
        } else if is_dirty && head != tip {
            Some("uncommitted changes on another branch")
        } else if submodules::have_changes(&view, &to.start, &files.tree).await? {
            Some("changes to a submodule")
        } else {
            has_other_commits(&view, &tip).await?.then_some("commits on another branch, or a stash")
        };
        Ok(Saved { tip, snapshot, has_uncommitted_files: is_dirty, left_behind })
    }

    /// `git add` would run git inside each submodule, with settings that the agent could have written.
    async fn write_files(&self, view: &Git) -> Result<Files> {
        let listing = view.bytes(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).await?;
        let (nested, files): (Vec<_>, Vec<_>) = entries(&listing).partition(|path| path.ends_with(b"/"));
        let list_file = Self::view_folder(&self.tree).join("files-to-save");
        fs::write(&list_file, files.join(&0))?;
        let mut update = view.command(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
        process::set_input(&mut update, &list_file);
        view.capture(update).await?.text()?;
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

    pub async fn require_readable(&self) -> Result<()> {
        self.view()?.head().await?.context("its HEAD is not a commit").map(drop)
    }

    pub async fn contains(&self, tip: &str, commit: &str) -> Result<bool> {
        self.view()?.contains(tip, commit).await
    }

    /// The commits up to `tip` that are the task's own, oldest first. The last is `tip`, unless there are none.
    pub async fn own_commits(&self, tip: &str, upstream: &[String]) -> Result<Vec<String>> {
        let view = self.view()?;
        let mut list = view.command(["rev-list", "--reverse", "--topo-order", "--first-parent", tip, "--not"]);
        // What the agent only pulled is someone else's work.
        list.args(upstream).args(TaskRefs::exclusions()).arg("--remotes");
        Ok(view.capture(list).await?.text()?.lines().map(str::to_owned).collect())
    }

    /// Whether the commits up to `tip` only join those of `upstream`.
    pub async fn has_only_merges(&self, tip: &str, upstream: &[String]) -> Result<bool> {
        let list = ["rev-list", "--max-count=1", "--no-merges", tip, "--not"];
        Ok(self.view()?.run(list.into_iter().chain(upstream.iter().map(String::as_str))).await?.is_empty())
    }
}

/// The agent may have left the branch that it was given, before or after it committed.
async fn tip_of_the_work(view: &Git, head: &str, to: &Destination) -> Result<String> {
    let given = view.resolve(&format!("refs/heads/{}", to.branch)).await?.filter(|tip| *tip != to.start);
    match given {
        Some(tip) if !view.contains(head, &tip).await? => Ok(tip),
        _ => Ok(head.to_owned()),
    }
}

async fn has_other_commits(view: &Git, tip: &str) -> Result<bool> {
    let list = ["rev-list", "--max-count=1", "HEAD", "--branches", "--glob=refs/stas[h]", "--not", tip, "--remotes"];
    Ok(!view.run(list.into_iter().chain(["--alternate-refs"])).await?.is_empty())
}
