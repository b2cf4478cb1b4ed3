//! An attempt's own clone. It borrows the objects of the user's repository, and can fetch but not push.
//!
//! Once set-up or an agent has run in it, its `.git` may hold any hook or setting. From then on the runner uses only
//! the *view*: a git folder outside the tree, with the runner's own settings and links to the clone's data.

use std::{
    collections::BTreeSet,
    fs::{self, OpenOptions},
    io::{self, Write},
    os::unix::{ffi::OsStrExt, fs::symlink},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use tokio_util::sync::CancellationToken;

use super::{AS_CHORUS, Git, NO_PUSHING, Refs, Repo, TaskRefs, entries, lfs, submodules};
use crate::machine::process;

/// Git replaces these files and never writes into them, so the view links them afresh before each use.
const REPLACED_FILES: [&str; 4] = ["HEAD", "index", "packed-refs", "shallow"];

pub struct Checkout<'a> {
    pub(super) repo: &'a Repo,
    pub(super) tree: PathBuf,
    pub(super) stop: CancellationToken,
}

impl<'a> Checkout<'a> {
    pub fn at(repo: &'a Repo, tree: &Path, stop: &CancellationToken) -> Self {
        Self { repo, tree: tree.to_owned(), stop: stop.clone() }
    }

    pub fn tree(&self) -> &Path {
        &self.tree
    }

    /// Removes the checkout at `tree`, if there is one.
    pub async fn remove(tree: &Path) -> Result<()> {
        for folder in [Self::view_folder(tree), tree.to_owned()].into_iter().filter(|folder| folder.exists()) {
            let target = folder.clone();
            if tokio::task::spawn_blocking(|| fs::remove_dir_all(target)).await?.is_err() {
                // Some build tools make their folders read-only.
                let mut remove = process::command("sh", Path::new("/"));
                remove.args(["-c", r#"chmod -R u+rwx "$0"; rm -rf "$0""#]).arg(&folder);
                if let Err(error) = process::capture(remove, &CancellationToken::new(), None).await?.text() {
                    bail!("can't remove {}: {error}", folder.display());
                }
            }
        }
        Ok(())
    }

    pub(super) fn view_folder(tree: &Path) -> PathBuf {
        tree.with_extension("git")
    }

    /// It lists what the refs held at the start, but for the task's own, in the form that `git rev-list` leaves out.
    pub(super) fn others_work_file(&self) -> PathBuf {
        Self::view_folder(&self.tree).join("others-work")
    }

    /// Only for the steps before set-up.
    fn git(&self) -> Git {
        Git::new(&self.tree, &self.stop)
    }

    /// Makes the clone, with `refs` as its refs and `branch` checked out at `commit`.
    pub async fn create(&self, refs: &Refs, branch: &str, commit: &str) -> Result<()> {
        let (git, git_dir) = (self.git(), self.tree.join(".git"));
        fs::create_dir(&self.tree)?;
        let mut init = git.command(["init", "--quiet", "--template=", "--object-format", &self.repo.object_format]);
        init.env("GIT_DEFAULT_REF_FORMAT", "files");
        git.capture(init).await?.text()?;

        fs::write(
            git_dir.join("objects/info/alternates"),
            self.repo.common_dir.join("objects").as_os_str().as_bytes(),
        )?;
        fs::create_dir(git_dir.join("info"))?;
        for inherited in ["shallow", "info/exclude", "info/attributes"] {
            ignore_missing(fs::copy(self.repo.common_dir.join(inherited), git_dir.join(inherited)))?;
        }
        let is_shared = |name: &str| {
            ["refs/heads/", "refs/tags/", "refs/remotes/origin/"].iter().any(|kind| name.starts_with(kind))
        };
        let lines = refs.iter().filter(|(name, _)| is_shared(name)).map(|(name, hash)| format!("{hash} {name}\n"));
        fs::write(git_dir.join("packed-refs"), String::from_iter(lines))?;
        append(&git_dir.join("config"), self.settings().as_bytes())?;
        self.create_view(&git_dir)?;
        let others = refs.iter().filter(|(name, _)| is_shared(name) && !TaskRefs::are_of_one_task(name, branch));
        fs::write(self.others_work_file(), String::from_iter(others.map(|(_, hash)| format!("^{hash}\n"))))?;

        git.run(["-c", "checkout.workers=0", "checkout", "--quiet", "-B", branch, commit]).await?;
        Ok(())
    }

    fn settings(&self) -> String {
        let mut settings = Vec::from_iter(self.repo.settings.iter().map(|(name, value)| setting(name, value)));
        // A collection could pack the borrowed objects, or go on after the agent has gone.
        settings.extend([setting("gc.auto", "0"), setting("maintenance.auto", "false")]);
        settings.push(setting(&format!("url.{NO_PUSHING}.pushInsteadOf"), ""));
        if let Some(url) = &self.repo.origin_url {
            settings.push(setting("remote.origin.url", url));
            settings.push(setting("remote.origin.pushurl", NO_PUSHING));
            settings.push(setting("remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"));
        }
        settings.concat()
    }

    fn create_view(&self, git_dir: &Path) -> io::Result<()> {
        let view = Self::view_folder(&self.tree);
        fs::create_dir(&view)?;
        fs::copy(git_dir.join("config"), view.join("config"))?;
        let large_files = setting("lfs.storage", &lfs::store_of(self.repo).to_string_lossy());
        append(&view.join("config"), [large_files, setting("core.splitIndex", "false")].concat().as_bytes())?;
        ["objects", "refs", "info"].iter().try_for_each(|shared| symlink(git_dir.join(shared), view.join(shared)))
    }

    pub(super) fn view(&self) -> Result<Git> {
        let view = Self::view_folder(&self.tree);
        for name in REPLACED_FILES {
            ignore_missing(fs::remove_file(view.join(name)))?;
            ignore_missing(fs::hard_link(self.tree.join(".git").join(name), view.join(name)))?;
        }
        Ok(Git { git_dir: Some(view), ..self.git() })
    }

    /// Call it on the base, because the addresses of submodules must not come from an agent.
    pub async fn fill_submodules(&self) -> Result<()> {
        submodules::fill(&self.git(), &self.repo.path).await
    }

    /// Copies untracked files from the user's repository, and keeps them out of commits.
    pub async fn copy_in(&self, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            let target = self.tree.join(path);
            let folder = target.parent().unwrap_or(&self.tree);
            fs::create_dir_all(folder)?;
            // Links are followed, so that an agent's edit can't reach the original.
            let mut copy = process::command("cp", &self.tree);
            copy.arg("-RLp").arg(self.repo.path.join(path)).arg(folder);
            self.git().capture(copy).await?.text().with_context(|| format!("can't copy {}", path.display()))?;
        }
        self.ignore(paths.iter().map(|path| path.as_os_str().as_bytes()))
    }

    pub async fn move_to(&self, commit: &str) -> Result<()> {
        self.git().run(["reset", "--quiet", "--hard", commit]).await.map(drop)
    }

    /// Brings back the files of a snapshot as uncommitted changes, with the merge that they were part of.
    pub async fn restore(&self, snapshot: &str) -> Result<()> {
        let git = self.git();
        let parents = git.parents(snapshot).await?;
        self.move_to(snapshot).await?;
        git.run(["reset", "--quiet", parents.first().context("a snapshot has no parent")?]).await?;
        if let Some(merging) = parents.get(1) {
            git.run(["add", "--all"]).await?;
            fs::write(self.tree.join(".git/MERGE_HEAD"), format!("{merging}\n"))?;
        }
        Ok(())
    }

    /// Returns whether it merged cleanly. If not, the checkout is left as it was.
    pub async fn merge(&self, commit: &str) -> Result<bool> {
        if self.merge_in_progress().is_some() {
            return self.git().contains("HEAD", commit).await;
        }
        let is_merged = self.merge_or_stop(commit).await?;
        if self.merge_in_progress().is_some() {
            self.git().run(["merge", "--abort"]).await?;
        }
        Ok(is_merged)
    }

    /// Leaves the conflicts of a merge for the agent to resolve. Returns the commit that is now being merged, if any.
    pub async fn begin_merge(&self, commit: &str) -> Result<Option<String>> {
        if self.merge_in_progress().is_none() {
            self.merge_or_stop(commit).await?;
        }
        Ok(self.merge_in_progress())
    }

    async fn merge_or_stop(&self, commit: &str) -> Result<bool> {
        let merge = ["merge", "--ff", "--no-edit", "--no-verify", "--no-autostash", "--no-verify-signatures", commit];
        // A signature has to match its committer.
        let (git, author) = (self.git(), if self.repo.signs_commits { &[][..] } else { &AS_CHORUS });
        Ok(git.capture(git.command(author.iter().chain(&merge))).await?.code == 0)
    }

    fn merge_in_progress(&self) -> Option<String> {
        Some(fs::read_to_string(self.tree.join(".git/MERGE_HEAD")).ok()?.trim().to_owned())
    }

    pub async fn move_submodules(&self) -> Result<()> {
        submodules::follow_head(&self.git()).await
    }

    pub async fn head(&self) -> Result<String> {
        self.view()?.head().await?.context("its HEAD is not a commit")
    }

    /// With `--directory`, a folder that has only untracked files stands for them all.
    async fn list_untracked(&self, options: &[&str]) -> Result<BTreeSet<Vec<u8>>> {
        let listing =
            self.view()?.bytes(["ls-files", "-z", "--others", "--exclude-standard"].iter().chain(options)).await?;
        Ok(entries(&listing).map(<[u8]>::to_vec).collect())
    }

    pub async fn untracked_files(&self) -> Result<BTreeSet<Vec<u8>>> {
        self.list_untracked(&[]).await
    }

    /// Keeps the untracked files that have appeared since `before` out of commits. Only a large new folder, such as one
    /// of packages, is ignored whole: the agent may have files of its own to add to a small one.
    pub async fn ignore_new_files(&self, before: &BTreeSet<Vec<u8>>) -> Result<()> {
        const LARGE_FOLDER_FILES: usize = 200;
        let mut new = self.untracked_files().await?;
        new.retain(|file| !before.contains(file));
        for folder in self.list_untracked(&["--directory"]).await?.into_iter().filter(|path| path.ends_with(b"/")) {
            let is_large =
                new.range(folder.clone()..).nth(LARGE_FOLDER_FILES).is_some_and(|file| file.starts_with(&folder));
            if is_large && !before.iter().any(|file| file.starts_with(&folder)) {
                new.retain(|file| !file.starts_with(&folder));
                new.insert(folder);
            }
        }
        self.ignore(new.iter().map(Vec::as_slice))
    }

    /// Keeps these paths out of commits and snapshots.
    fn ignore<'p>(&self, paths: impl Iterator<Item = &'p [u8]>) -> Result<()> {
        let mut patterns = Vec::new();
        for path in paths {
            patterns.extend(b"\n/");
            for byte in path {
                patterns.extend(b"*?[\\ ".contains(byte).then_some(b'\\'));
                patterns.push(if *byte == b'\n' { b'?' } else { *byte });
            }
        }
        patterns.push(b'\n');
        Ok(append(&self.tree.join(".git/info/exclude"), &patterns)?)
    }
}

/// A setting as git's file spells it. Writing them all at once saves starting git for each.
fn setting(name: &str, value: &str) -> String {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
    let (place, key) = name.rsplit_once('.').unwrap_or_default();
    let section =
        place.split_once('.').map_or(place.to_owned(), |(section, inner)| format!("{section} {}", quoted(inner)));
    format!("[{section}]\n\t{key} = {}\n", quoted(value))
}

fn append(file: &Path, bytes: &[u8]) -> io::Result<()> {
    OpenOptions::new().append(true).create(true).open(file)?.write_all(bytes)
}

fn ignore_missing<T>(result: io::Result<T>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    }
}
