//! Each attempt's folder, and clearing up after it. Work that is in no commit is never deleted.
//!
//! A runner holds a lock in the folder while it uses it, so one whose lock is free has been left behind.

use std::{
    cell::RefCell,
    collections::HashSet,
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use chorus_shared::domain::to_json;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Runner,
    git::{self, git},
};
use crate::{files, profile};

const RECORD: &str = "attempt.json";

pub struct Workspaces {
    root: PathBuf,
    /// Folders that have been reported as kept.
    kept: RefCell<HashSet<PathBuf>>,
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub url: String,
    pub run_id: Value,
    pub checkout_id: Value,
    pub repo: Option<PathBuf>,
    /// The attempt's branch, and where it started.
    pub branch: Option<(String, String)>,
}

pub struct Workspace {
    folder: PathBuf,
    pub record: Record,
    _lock: File,
}

impl Workspaces {
    pub fn under(root: Option<PathBuf>) -> Result<Self> {
        let root =
            root.map_or_else(|| profile::default_data_folder().map(|data| data.with_file_name("chorus-work")), Ok)?;
        files::create_private_folder(&root)?;
        Ok(Self { root: root.canonicalize()?, kept: RefCell::default() })
    }

    pub fn create(&self, record: Record) -> Result<Workspace> {
        let name: String = record
            .run_id
            .as_str()
            .unwrap_or_default()
            .chars()
            .skip_while(|it| *it != ':')
            .filter(|it| !":/".contains(*it))
            .collect();
        let folder = tempfile::Builder::new().prefix(&format!("{name}-")).rand_bytes(4).tempdir_in(&self.root)?.keep();
        let lock = File::create(folder.join("lock"))?;
        lock.lock()?;
        let workspace = Workspace { folder, record, _lock: lock };
        workspace.save().map(|()| workspace)
    }

    /// Clears up after runners that died, and ends their runs so that no one waits for the leases.
    pub async fn sweep(&self, runner: &Runner) {
        for folder in fs::read_dir(&self.root).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if !self.kept.borrow().contains(&folder)
                && let Some(workspace) = Workspace::left_behind(folder).filter(|left| left.record.url == runner.url)
            {
                let run = json!({"run_id": workspace.record.run_id});
                let Ok(found) = runner.client.call("runs.get", run).await else { continue };
                if found["ended_at"].is_null() && found["submitted_at"].is_null() {
                    let ending =
                        json!({"run_id": found["id"], "state": "interrupted", "termination_reason": "its runner died"});
                    let _ = runner.client.call("runs.terminate", ending).await;
                }
                self.clear_up(runner, workspace).await;
            }
        }
    }

    pub async fn clear_up(&self, runner: &Runner, workspace: Workspace) {
        if let Err(why) = workspace.remove_tree().await {
            runner.display.say(&format!("Kept {}: {why:#}.", workspace.tree().display()));
            self.kept.borrow_mut().insert(workspace.folder);
            return;
        }
        let released = json!({"checkout_id": workspace.record.checkout_id, "state": "released"});
        // If the server is away, the record stays for a later sweep to tell it.
        if workspace.record.checkout_id.is_null() || runner.client.call("checkouts.update", released).await.is_ok() {
            let _ = fs::remove_dir_all(&workspace.folder);
        }
    }
}

impl Workspace {
    fn left_behind(folder: PathBuf) -> Option<Self> {
        // The record first: it is written only once the lock is held.
        fs::metadata(folder.join(RECORD)).ok()?;
        let lock = File::open(folder.join("lock")).ok().filter(|lock| lock.try_lock().is_ok())?;
        Some(Self { record: serde_json::from_slice(&fs::read(folder.join(RECORD)).ok()?).ok()?, folder, _lock: lock })
    }

    pub fn save(&self) -> Result<()> {
        files::write_private(&self.folder.join(RECORD), &to_json(&self.record))
    }

    /// Where the agent works.
    pub fn tree(&self) -> PathBuf {
        self.folder.join("work")
    }

    /// Outside the tree, so that it can't be committed by accident.
    pub fn prompt(&self) -> PathBuf {
        self.folder.join("task.md")
    }

    async fn remove_tree(&self) -> Result<()> {
        let tree = self.tree();
        match &self.record.repo {
            _ if !tree.exists() => Ok(()),
            Some(repo) => self.remove_worktree(repo, &tree).await,
            None => fs::remove_dir(&tree).map_err(|_| anyhow::anyhow!("it has files in it")),
        }
    }

    async fn remove_worktree(&self, repo: &Path, tree: &Path) -> Result<()> {
        ensure!(!git::is_dirty(tree).await?, "it has uncommitted work");
        ensure!(
            !git(tree, ["for-each-ref", "--count=1", "--contains=HEAD", "refs/heads"]).await?.is_empty(),
            "it has commits that are on no branch"
        );
        let _turn = git::take_turn(repo).await?;
        git(repo, ["worktree".as_ref(), "remove".as_ref(), tree.as_os_str()]).await?;
        if let Some((branch, start)) = &self.record.branch {
            // Only if it never moved: the next attempt should then start from a fresh base.
            let _ = git(repo, ["update-ref", "-d", &format!("refs/heads/{branch}"), start]).await;
        }
        Ok(())
    }
}
