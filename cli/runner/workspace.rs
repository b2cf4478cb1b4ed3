//! A task's folder on this machine, and clearing up after an attempt. Work that is saved nowhere else is never deleted.
//!
//! Every attempt at a task uses the same path, because agents find their conversations by it. A runner holds a lock
//! while it uses the folder, so a record whose lock is free was left by a runner that died.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs::{self, File},
    io,
    os::unix::{ffi::OsStrExt, fs::symlink},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use chorus_shared::{
    commands::checkouts::update::UpdateCheckout,
    domain::{CheckoutId, CheckoutState, RunId, TaskId, digest, rules::CheckoutFields, to_json},
};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::Runner;
use crate::{
    files,
    machine::{
        git::{Checkout, Destination, Repo, Saved},
        lock_folder, process, work_folder,
    },
};

const RECORD: &str = "workspace.json";
const TREE: &str = "work";
const MEMORIES: &str = ".conversations";
const MEMORY_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);
/// The last attempt at the task may still be saving its work.
const TIME_TO_GET_LOCK: Duration = Duration::from_secs(300);
const TIME_TO_SAVE: Duration = Duration::from_secs(120);

pub struct Workspaces {
    root: PathBuf,
    search_path: OsString,
}

/// What another runner needs in order to clear up.
#[derive(Serialize, Deserialize)]
pub struct Record {
    url: String,
    run_id: RunId,
    pub checkout_id: Option<CheckoutId>,
    /// Set once the tree is a checkout.
    code: Option<CodeRecord>,
}

#[derive(Serialize, Deserialize)]
struct CodeRecord {
    repo: PathBuf,
    /// The repository's link to this workspace.
    link: PathBuf,
    /// None until the agent can start. Before then the checkout has nothing worth saving.
    destination: Option<Destination>,
}

pub struct Workspace {
    folder: PathBuf,
    record: Record,
    /// Set while the checkout has not changed since it was saved.
    pub saved: Option<Saved>,
    why_unsaved: Option<String>,
    lock: File,
}

impl Record {
    pub fn of(url: &str, run_id: &RunId) -> Self {
        Self { url: url.to_owned(), run_id: run_id.clone(), checkout_id: None, code: None }
    }
}

impl Workspaces {
    pub fn under(root: Option<PathBuf>) -> Result<Self> {
        let root = work_folder(root)?;
        for memory in entries_of(&root.join(MEMORIES)) {
            if memory
                .metadata()
                .and_then(|about| about.modified())
                .is_ok_and(|at| at.elapsed().is_ok_and(|age| age > MEMORY_LIFE))
            {
                fs::remove_file(memory).or_else(unless_missing)?;
            }
        }
        Ok(Self { search_path: search_path_with_chorus(&root)?, root })
    }

    /// The `PATH` for an agent, on which `chorus` is this very program.
    pub fn search_path(&self) -> &OsStr {
        &self.search_path
    }

    pub async fn take(
        &self,
        runner: &Runner,
        task: &TaskId,
        record: Record,
        stop: &CancellationToken,
    ) -> Result<Workspace> {
        let plain =
            task.suffix().chars().map(|character| if character.is_ascii_alphanumeric() { character } else { '-' });
        let unique = hex::encode(&digest(format!("{} {task}", record.url)).as_bytes()[..5]);
        let folder = self.root.join(format!("{}-{unique}", String::from_iter(plain.take(60))));
        let lock = take_over(runner, &folder, stop).await?;
        let mut workspace = Workspace::new(folder, record, lock);
        workspace.update(|_| {})?;
        Ok(workspace)
    }

    /// Saves the work of runners that died, and ends their runs so that no one waits for the leases.
    pub async fn sweep(&self, runner: &Runner) {
        let links = runner.repos.iter().flat_map(|repo| entries_of(&repo.workspace_links()));
        let folders = entries_of(&self.root).chain(links.filter_map(|link| link.read_link().ok()));
        for folder in folders.filter(|folder| folder.join(RECORD).exists()) {
            let Some(lock) = lock_folder(&folder) else { continue };
            let Some(record) = read_record(&folder).filter(|record| record.url == runner.client.url()) else {
                continue;
            };
            let mut workspace = Workspace::new(folder, record, lock);
            workspace.save_work().await;
            runner.excuse_abandoned_run(&workspace.record.run_id).await;
            workspace.clear_up(runner).await;
        }
    }
}

impl Workspace {
    fn new(folder: PathBuf, record: Record, lock: File) -> Self {
        Self { folder, record, saved: None, why_unsaved: None, lock }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Where the agent works.
    pub fn tree(&self) -> PathBuf {
        self.folder.join(TREE)
    }

    /// Where the check runs.
    pub fn check_tree(folder: &Path) -> PathBuf {
        folder.join("check")
    }

    /// It outlasts the folder.
    pub fn memory_file(&self) -> PathBuf {
        self.folder.with_file_name(MEMORIES).join(self.folder.file_name().unwrap_or_default())
    }

    pub fn update(&mut self, change: impl FnOnce(&mut Record)) -> Result<()> {
        change(&mut self.record);
        files::write_private(&self.folder.join(RECORD), &to_json(&self.record))
    }

    pub async fn begin_checkout(&mut self, runner: &Runner, repo: &Repo, stop: &CancellationToken) -> Result<()> {
        let link = repo.workspace_links().join(self.folder.file_name().unwrap_or_default());
        if let Some(elsewhere) = link.canonicalize().ok().filter(|folder| *folder != self.folder) {
            take_over(runner, &elsewhere, stop).await?;
        }
        // The task had no repository when it was last tried.
        if self.tree().exists() {
            self.set_tree_aside()?;
        }
        self.update(|record| {
            record.code = Some(CodeRecord { repo: repo.path.clone(), link: link.clone(), destination: None })
        })?;
        fs::create_dir_all(repo.workspace_links())?;
        fs::remove_file(&link).or_else(unless_missing)?;
        Ok(symlink(&self.folder, link)?)
    }

    pub fn save_to(&mut self, destination: Option<Destination>) -> Result<()> {
        self.update(|record| record.code.iter_mut().for_each(|code| code.destination = destination.clone()))
    }

    /// Saves a checkout that has changed since it was last saved. Its own time limit lets it follow a cancel.
    pub async fn save_work(&mut self) {
        let Some(CodeRecord { repo, destination: Some(destination), .. }) = &self.record.code else { return };
        if self.saved.is_some() || self.why_unsaved.is_some() || !self.tree().exists() {
            return;
        }
        let (stop, tree) = (CancellationToken::new(), self.tree());
        let saving = async { Checkout::at(&Repo::at(repo, &stop).await?, &tree, &stop).save(destination).await };
        match tokio::time::timeout(TIME_TO_SAVE, saving).await.context("it took too long").flatten() {
            Ok(saved) => self.saved = Some(saved),
            Err(error) => self.why_unsaved = Some(format!("its work could not be saved: {error:#}")),
        }
    }

    pub async fn clear_up(mut self, runner: &Runner) {
        if let Err(error) = self.remove_trees(runner).await {
            runner.shift.display.say(&format!("Can't clear up {}: {error:#}", self.folder.display()));
        }
        // If the server is away, the record stays for a later sweep to tell it.
        if self.release_checkout(runner).await {
            for file in entries_of(&self.folder).filter(|path| path.is_file()) {
                let _ = fs::remove_file(file);
            }
            let _ = fs::remove_dir(&self.folder);
        }
    }

    async fn remove_trees(&mut self, runner: &Runner) -> Result<()> {
        Checkout::remove(&Self::check_tree(&self.folder)).await?;
        let tree = self.tree();
        if self.record.code.is_none() {
            if fs::remove_dir(&tree).or_else(unless_missing).is_err() {
                runner.shift.display.say(&format!("Kept {}: it has files in it.", tree.display()));
            }
            return Ok(());
        }
        self.save_work().await;
        let left_behind = self.saved.as_ref().and_then(|saved| saved.left_behind).map(|what| format!("it has {what}"));
        if let Some(why) = self.why_unsaved.take().or(left_behind) {
            runner.shift.display.say(&format!("Kept {}: {why}.", self.set_tree_aside()?.display()));
        }
        // A checkout that is half removed must not be taken for work.
        self.save_to(None)?;
        for link in self
            .record
            .code
            .iter()
            .map(|code| &code.link)
            .filter(|link| link.read_link().is_ok_and(|to| to == self.folder))
        {
            fs::remove_file(link)?;
        }
        Checkout::remove(&tree).await
    }

    fn set_tree_aside(&self) -> io::Result<PathBuf> {
        let kept = tempfile::Builder::new().prefix("kept-").tempdir_in(&self.folder)?.keep();
        fs::rename(self.tree(), &kept).map(|()| kept)
    }

    /// Returns whether the server has answered.
    async fn release_checkout(&self, runner: &Runner) -> bool {
        let Some(checkout_id) = self.record.checkout_id.clone() else { return true };
        let fields = CheckoutFields { state: Some(CheckoutState::Released), ..CheckoutFields::default() };
        runner
            .shift
            .unless_stopped(runner.client.call(UpdateCheckout { checkout_id, run_id: None, fields }))
            .await
            .is_some()
    }
}

/// Waits for the folder's lock, and saves the work of a runner that died with it.
async fn take_over(runner: &Runner, folder: &Path, stop: &CancellationToken) -> Result<File> {
    let began = Instant::now();
    let lock = loop {
        files::create_private_folder(folder)?;
        if let Some(lock) = lock_folder(folder) {
            break lock;
        }
        ensure!(began.elapsed() < TIME_TO_GET_LOCK && !stop.is_cancelled(), "{} is still in use", folder.display());
        sleep(Duration::from_millis(20)).await;
    };
    let Some(record) = read_record(folder) else { return Ok(lock) };
    let mut abandoned = Workspace::new(folder.to_owned(), record, lock);
    abandoned.remove_trees(runner).await?;
    runner.shift.unless_stopped(runner.excuse_abandoned_run(&abandoned.record.run_id)).await;
    abandoned.release_checkout(runner).await;
    Ok(abandoned.lock)
}

fn read_record(folder: &Path) -> Option<Record> {
    serde_json::from_slice(&fs::read(folder.join(RECORD)).ok()?).ok()
}

fn entries_of(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn unless_missing(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) }
}

/// The program's own folder may hold others, such as `node`, that must not come ahead of the user's choice.
fn search_path_with_chorus(root: &Path) -> Result<OsString> {
    let program = process::chorus_program();
    let folder = root.join(".bin").join(digest(program.as_os_str().as_bytes()));
    files::create_private_folder(&folder)?;
    if let Err(error) = symlink(program, folder.join("chorus")) {
        ensure!(error.kind() == io::ErrorKind::AlreadyExists, "can't write in {}: {error}", folder.display());
    }
    let users_own = env::var_os("PATH").unwrap_or_default();
    env::join_paths([folder].into_iter().chain(env::split_paths(&users_own)))
        .context("--workdir can't have a colon in it")
}
