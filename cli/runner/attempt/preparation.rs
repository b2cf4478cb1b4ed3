//! Everything before the agent starts: its folder, its checkout, set-up and its key.

use std::{fs, path::PathBuf};

use chorus_shared::{
    commands::{
        checkouts::{create::CreateCheckout, update::UpdateCheckout},
        runs::{create_key::CreateRunKey, progress::ProgressRun},
    },
    domain::{CheckoutKind, CheckoutState, DeliveryKind, Label, Location, RunState, rules::CheckoutFields},
};

use super::{Attempt, Step, finder::EarlierWork, start_point::StartPoint};
use crate::{
    machine::{
        self,
        git::{Checkout, Destination, Repo, TaskRefs},
        project::Project,
        script::{ScriptFailure, ScriptLog},
    },
    runner::{
        fault::Setback,
        workspace::{Record, Workspace},
    },
};

pub struct Prepared<'a> {
    /// The workspace's own folder, which is outside the tree.
    pub folder: PathBuf,
    /// Where the agent works.
    pub tree: PathBuf,
    /// None for a task with no repository.
    pub code: Option<Code<'a>>,
    /// The run's key.
    pub key: String,
}

pub struct Code<'a> {
    pub repo: &'a Repo,
    pub project: Project,
    pub start: StartPoint,
    pub checkout: Checkout<'a>,
    pub destination: Destination,
    /// Commits that didn't merge cleanly, and are the agent's to merge.
    pub unmerged: Vec<String>,
    /// The commit whose merge has been begun for the agent, and has conflicts.
    pub open_merge: Option<String>,
    /// Set-up works on the base, and fails on what the task builds on.
    pub setup_failure: Option<ScriptFailure>,
}

impl<'a> Attempt<'a> {
    pub(super) async fn take_workspace(&self) -> Step<Workspace> {
        let record = Record::of(self.runner.client.url(), &self.claim.run.id);
        Ok(self.runner.workspaces.take(self.runner, &self.claim.task.id, record, &self.stop).await?)
    }

    pub(super) async fn prepare(&self, workspace: &mut Workspace) -> Step<Prepared<'a>> {
        // Only the runner can open a pull request for a named agent, so its work would be wasted.
        let needs_pr = self.claim.task.expects == Some(DeliveryKind::Pr) && self.repo.is_some();
        if needs_pr && self.agent.is_named() && !self.runner.options.pr {
            return Err(Setback::CannotStart("the task expects a pull request, so its runner needs --pr".into()));
        }
        let (run_id, tree) = (&self.claim.run.id, workspace.tree());
        let kind = Some(if self.repo.is_some() { CheckoutKind::GitClone } else { CheckoutKind::ScratchDir });
        let path = Some(Location(tree.to_string_lossy().into_owned()));
        let fields = CheckoutFields { path, host: Some(Label(machine::host())), ..CheckoutFields::default() };
        let checkout_id = self.call(CreateCheckout { run_id: run_id.clone(), kind, reuse: None, fields }).await?.id;
        workspace.update(|record| record.checkout_id = Some(checkout_id.clone()))?;
        self.call(ProgressRun { run_id: run_id.clone(), state: RunState::Running, note: None, usage: None }).await?;

        let code = match self.repo {
            Some(repo) => Some(self.prepare_code(repo, workspace).await?),
            None => fs::create_dir_all(&tree).map(|()| None)?,
        };
        for state in [CheckoutState::Ready, CheckoutState::InUse] {
            let fields = CheckoutFields {
                state: Some(state),
                branch: code.as_ref().map(|code| Label(code.start.branch.clone())),
                base_commit: code.as_ref().map(|code| Label(code.destination.start.clone())),
                ..CheckoutFields::default()
            };
            self.call(UpdateCheckout { checkout_id: checkout_id.clone(), run_id: None, fields }).await?;
        }
        Ok(Prepared { folder: workspace.folder().to_owned(), tree, code, key: self.create_key().await? })
    }

    async fn prepare_code(&self, repo: &'a Repo, workspace: &mut Workspace) -> Step<Code<'a>> {
        workspace.begin_checkout(self.runner, repo, &self.stop).await?;
        let start = self.find_start_point(repo).await?;
        self.transcript.note(&format!("The base is {}, at {}.", start.base.name, start.base.commit));
        let project =
            Project::read(&repo.git(&self.stop), &start.base.trusted_commit, &self.runner.options.project).await;
        let project = project.map_err(|error| Setback::BaseIsBroken(format!("{error:#}")))?;
        let checkout = Checkout::at(repo, &workspace.tree(), &self.stop);
        self.check_out_base(&checkout, &start, &project).await?;
        match &start.earlier_work {
            Some(EarlierWork::Commit(commit)) => checkout.move_to(commit).await?,
            Some(EarlierWork::Snapshot(snapshot)) => checkout.restore(snapshot).await?,
            None if start.base.commit != start.base.trusted_commit => checkout.move_to(&start.base.commit).await?,
            None => {}
        }
        let mut unmerged = Vec::new();
        for commit in start.additions.iter().chain(&start.blockers) {
            if !checkout.merge(commit).await? {
                unmerged.push(commit.clone());
            }
        }
        let mut open_merge = None;
        if self.follows_a_send_back() && unmerged.contains(&start.base.commit) {
            open_merge = checkout.begin_merge(&start.base.commit).await?;
        }
        if let Err(error) = checkout.move_submodules().await {
            self.transcript.note(&format!("A submodule is not at the commit that the work names: {error:#}"));
        }
        let names = TaskRefs::of(&self.claim.task.id);
        let is_snapshot = |name: &&String| {
            names.attempt_of_unfinished(name).is_some_and(|number| number < self.claim.run.attempt_number)
        };
        self.snapshots_on_origin.replace(start.origin_refs.keys().filter(is_snapshot).cloned().collect());
        let destination = Destination {
            branch: start.branch.clone(),
            unfinished: names.unfinished(self.claim.run.attempt_number),
            start: checkout.head().await?,
            earlier_unfinished: start.refs.keys().filter(is_snapshot).cloned().collect(),
        };
        let mut code = Code { repo, project, start, checkout, destination, unmerged, open_merge, setup_failure: None };
        code.setup_failure = self.set_up(&code, workspace).await?;
        workspace.save_to(Some(code.destination.clone()))?;
        Ok(code)
    }

    pub(super) async fn check_out_base(
        &self,
        checkout: &Checkout<'_>,
        start: &StartPoint,
        project: &Project,
    ) -> Step<()> {
        checkout.create(&start.refs, &start.branch, &start.base.trusted_commit).await?;
        checkout.fill_submodules().await.map_err(Setback::OriginFailed)?;
        Ok(checkout.copy_in(&project.copy).await?)
    }

    /// A failure that the base doesn't share is returned, for the agent to mend.
    async fn set_up(&self, code: &Code<'_>, workspace: &Workspace) -> Step<Option<ScriptFailure>> {
        let Some(setup) = &code.project.setup else { return Ok(None) };
        let before = code.checkout.untracked_files().await?;
        let failure = self.run_setup(setup, &workspace.tree()).await?;
        // What set-up makes is not the agent's work.
        code.checkout.ignore_new_files(&before).await?;

        let Some(failure) = failure else { return Ok(None) };
        let base = &code.start.base.commit;
        let is_only_the_base = code.destination.start == *base && code.start.earlier_work.is_none();
        if is_only_the_base || self.try_commit(code, workspace.folder(), base, None).await?.is_some() {
            return Err(Setback::on_the_base(&failure));
        }
        Ok(Some(failure))
    }

    async fn create_key(&self) -> Step<String> {
        loop {
            // A replay, after a lost reply, doesn't repeat the secret.
            let (run_id, only_proposes) =
                (self.claim.run.id.clone(), self.runner.options.is_part_of_up.then_some(true));
            let created = self.call(CreateRunKey { run_id, supervised: Some(true), only_proposes }).await?;
            if let Some(key) = created.api_key {
                return Ok(key.expose().to_owned());
            }
        }
    }
}
