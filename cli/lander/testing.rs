//! Running set-up and the check on a commit, in a fresh checkout of the lander's own.

use std::{cell::RefCell, collections::HashMap, fs::File, path::PathBuf, time::Duration};

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use tokio::time::{Instant, sleep};

use super::{Lander, chain::Link, startup::without_check};
use crate::{
    files,
    machine::{
        display::show_last_line,
        git::Checkout,
        lock_folder,
        output::Tail,
        project::{self, Project},
        script::{ScriptFailure, ScriptLog, Scripts},
        work_folder,
    },
    terminal,
};

/// The branch of the checkout. It exists nowhere else.
const BRANCH: &str = "chorus-landing";

pub struct Tester {
    tree: PathBuf,
    /// By commit.
    verdicts: RefCell<HashMap<String, Verdict>>,
    _lock: File,
}

struct Verdict {
    failure: Option<ScriptFailure>,
    at: Instant,
}

struct Log {
    output: RefCell<Tail>,
    live_line: ProgressBar,
}

impl Tester {
    /// It takes the first folder that no other lander is using, and so clears up after one that was killed.
    pub fn under(root: Option<PathBuf>) -> Result<Self> {
        let (root, mut number) = (work_folder(root)?, 0);
        loop {
            number += 1;
            let folder = root.join(format!(".lander-{number}"));
            files::create_private_folder(&folder)?;
            File::open(&folder).with_context(|| format!("can't open {}", folder.display()))?;
            if let Some(lock) = lock_folder(&folder) {
                return Ok(Self { tree: folder.join("check"), verdicts: RefCell::default(), _lock: lock });
            }
        }
    }

    pub fn is_known_to_fail(&self, commit: &str) -> bool {
        self.has_failed_within(commit, Duration::MAX)
    }

    pub fn has_failed_within(&self, commit: &str, time: Duration) -> bool {
        self.verdicts.borrow().get(commit).is_some_and(|it| it.failure.is_some() && it.at.elapsed() < time)
    }

    pub fn forget(&self, commit: &str) {
        self.verdicts.borrow_mut().remove(commit);
    }

    pub fn forget_failures(&self) {
        self.verdicts.borrow_mut().retain(|_, verdict| verdict.failure.is_none());
    }

    pub fn forget_all(&self) {
        self.verdicts.take();
    }
}

impl ScriptLog for Log {
    fn write(&self, bytes: &[u8]) {
        self.output.borrow_mut().push(bytes);
        show_last_line(&self.live_line, bytes);
    }

    fn note(&self, text: &str) {
        self.live_line.set_message(terminal::line(text));
    }
}

impl Lander {
    /// `commit` is the base with `links` merged in. One that has been tested is not tested again.
    pub(super) async fn test(&self, tip: &str, links: &[Link<'_>], commit: &str) -> Result<Option<ScriptFailure>> {
        if self.options.policy.no_check {
            return Ok(None);
        }
        if let Some(known) = self.tester.verdicts.borrow().get(commit) {
            return Ok(known.failure.clone());
        }
        let title = match links {
            [] => "Testing the base".into(),
            [only] => format!("Testing the merge of {:?}", only.patch.submission.title.0),
            _ => format!("Testing {} patches together", links.len()),
        };
        if !links.is_empty() {
            self.shift.display.say(&format!("{title}."));
        }
        self.reporter.set_testing(links.iter().map(|link| link.patch.submission));
        let tested = self.test_afresh(tip, commit, &title).await;
        self.reporter.set_testing([]);
        let failure = tested?;
        self.tester
            .verdicts
            .borrow_mut()
            .insert(commit.to_owned(), Verdict { failure: failure.clone(), at: Instant::now() });
        Ok(failure)
    }

    /// The base's `chorus.toml` decides, unless it can't be used. A commit that changes that file, which always takes
    /// a review, must pass by its own too, since it is to be the base.
    async fn test_afresh(&self, tip: &str, commit: &str, title: &str) -> Result<Option<ScriptFailure>> {
        let own = match self.project_at(commit).await {
            Ok(own) => own,
            Err(error) => {
                let what = format!("its {} can't be used", project::FILE_NAME);
                let output = Vec::from_iter(format!("{error:#}").lines().map(str::trim)).join(" ");
                return Ok(Some(ScriptFailure { what, output, is_missing_program: false }));
            }
        };
        if let Ok(bases) = self.project_at(tip).await
            && (&bases.setup, &bases.copy, &bases.check) != (&own.setup, &own.copy, &own.check)
            && let Some(failure) = self.run_scripts(tip, commit, &bases, title).await?
        {
            return Ok(Some(failure));
        }
        self.run_scripts(tip, commit, &own, title).await
    }

    async fn project_at(&self, commit: &str) -> Result<Project> {
        let project = Project::read(&self.git(), commit, &self.options.project).await?;
        project.check.as_ref().with_context(without_check)?;
        Ok(project)
    }

    async fn run_scripts(
        &self,
        tip: &str,
        commit: &str,
        project: &Project,
        title: &str,
    ) -> Result<Option<ScriptFailure>> {
        let (tree, stop) = (&self.tester.tree, self.shift.stopping.child_token());
        Checkout::remove(tree).await?;
        let checkout = Checkout::at(&self.repo, tree, &stop);
        checkout.create(&self.git().refs().await?, BRANCH, tip).await?;
        checkout.fill_submodules().await?;
        checkout.copy_in(&project.copy).await?;

        let log = Log { output: Tail::for_summary().into(), live_line: self.shift.display.live_line(title) };
        let scripts = Scripts { run_id: "none", log: &log, stop: &stop, passing_output: RefCell::default() };
        let mut running =
            Box::pin(scripts.try_commit(&checkout, commit, project.setup.as_deref(), project.check.as_deref()));
        let seconds = self.options.policy.check_seconds;
        let outcome = tokio::select! {
            outcome = &mut running => outcome,
            () = sleep(Duration::from_secs(seconds.into())) => {
                stop.cancel();
                // It ends in an error that only says that it was stopped.
                let _ = running.await;
                let what = format!("set-up and the check did not finish in {seconds} s");
                Ok(Some(ScriptFailure { what, output: log.output.borrow().text(), is_missing_program: false }))
            }
        };
        Checkout::remove(tree).await?;
        outcome
    }
}
