//! Deciding which commits an attempt starts from, and getting them into the user's repository.

use std::collections::HashSet;

use chorus_shared::{
    commands::typed::{BlockerResult, Context, DeliveryView, GetContext},
    domain::{DeliveryKind, DeliveryState, Excuse, Label, TaskState},
};

use super::{Attempt, Step};
use crate::work::{
    fault::Setback,
    git::{Origin, Refs, Repo, TaskRefs},
};

pub struct StartPoint {
    /// The attempt's own branch.
    pub branch: String,
    pub base: Base,
    /// The refs that a checkout starts with.
    pub refs: Refs,
    /// The commits of blockers that the base doesn't have.
    pub blockers: Vec<String>,
    pub earlier_work: Option<EarlierWork>,
    /// Merged in besides the blockers: what people added to the branch under review, or a mended base.
    pub additions: Vec<String>,
    /// Empty unless origin had to be asked.
    pub origin_refs: Refs,
}

pub struct Base {
    /// The branch that a pull request would go into, if it has a name.
    pub branch: Option<String>,
    pub commit: String,
}

pub enum EarlierWork {
    Commit(String),
    Snapshot(String),
}

/// The primary delivery of the latest attempt that made one with code in it.
pub fn earlier_delivery(context: &Context) -> Option<&DeliveryView> {
    let mut deliveries = context.attempts.iter().flat_map(|attempt| &attempt.deliveries);
    deliveries.find(|delivery| delivery.is_primary && delivery.kind != DeliveryKind::Report)
}

/// Finds commits, here or on origin.
struct Finder<'a> {
    origin: Origin<'a>,
    local: Refs,
    remote: Option<Refs>,
    pushes: bool,
}

impl<'a> Attempt<'a> {
    pub(super) async fn find_start_point(&self, repo: &'a Repo) -> Step<StartPoint> {
        let (claim, origin) = (&self.claim, self.origin(repo));
        let pushes = self.runner.options.pushes();
        let mut finder = Finder { local: origin.git.refs().await?, origin, remote: None, pushes };
        if pushes {
            finder.remote =
                Some(finder.origin.refs(claim.run.attempt_number > 1).await.map_err(Setback::OriginFailed)?);
        }
        let base = finder.base(claim.task.base_branch.as_ref()).await?;
        let mut blockers = Vec::new();
        for blocker in self.foundations(repo).await? {
            if let Some(commit) = finder.work_of(&blocker).await?
                && !finder.has_landed(&commit, &base.commit).await?
            {
                blockers.push(commit);
            }
        }
        let names = TaskRefs::of(&claim.task.id);
        let delivery = earlier_delivery(&claim.context);
        let earlier_work = finder.earlier_work(&names, delivery, claim.run.attempt_number).await?;
        let mut additions = finder.additions_to(delivery).await?;
        if let Some(EarlierWork::Commit(commit) | EarlierWork::Snapshot(commit)) = &earlier_work {
            finder.connect(commit, &base.commit).await?;
            additions.extend(self.follows_a_broken_base().then(|| base.commit.clone()));
        }

        let origin_refs = finder.remote.unwrap_or_default();
        let branch = names.branch(claim.run.attempt_number, [&finder.local, &origin_refs]);
        if finder.local.contains_key(&format!("refs/heads/{branch}")) {
            return Err(Setback::CannotStart(format!("{} already has a branch named {branch}", repo.path.display())));
        }
        let mut refs = finder.local;
        if let Some(name) = base.branch.as_ref().filter(|_| pushes) {
            // The agent compares its work with the base that it was given, and not with the user's stale one.
            for place in ["heads", "remotes/origin"] {
                refs.insert(format!("refs/{place}/{name}"), base.commit.clone());
            }
        }
        Ok(StartPoint { branch, base, refs, blockers, earlier_work, additions, origin_refs })
    }

    pub(super) fn follows_a_broken_base(&self) -> bool {
        self.claim.context.attempts.first().is_some_and(|last| last.run.excuse == Some(Excuse::BrokenBase))
    }

    /// The blockers whose work in `repo` the task builds on. Behind one that delivered no commit there, such as a
    /// review, they are that blocker's own blockers.
    async fn foundations(&self, repo: &Repo) -> Step<Vec<BlockerResult>> {
        let (mut unvisited, mut seen, mut found) = (self.claim.context.blockers.clone(), HashSet::new(), Vec::new());
        while let Some(blocker) = unvisited.pop() {
            if !seen.insert(blocker.task_id.clone()) {
                continue;
            }
            let is_in_repo = blocker.repo.as_ref().is_some_and(|name| repo.is_named(name));
            if !is_in_repo || blocker.head.is_none() {
                unvisited.extend(self.call(GetContext { task_id: blocker.task_id.clone() }).await?.blockers);
            }
            let is_in_base = self.runner.options.pushes() && blocker.delivery_state == Some(DeliveryState::Merged);
            if is_in_repo && !is_in_base && blocker.state != TaskState::Cancelled && blocker.delivery_id.is_some() {
                found.push(blocker);
            }
        }
        Ok(found)
    }
}

impl Finder<'_> {
    async fn remote_refs(&mut self) -> Step<&Refs> {
        if self.remote.is_none() && self.origin.repo.origin_url.is_some() {
            self.remote = Some(self.origin.refs(false).await.map_err(Setback::OriginFailed)?);
        }
        Ok(self.remote.get_or_insert_default())
    }

    /// For a hash that origin has listed.
    async fn fetch(&self, hash: &str) -> Step<String> {
        self.origin.fetch(hash).await.map_err(Setback::OriginFailed)
    }

    async fn base(&mut self, asked: Option<&Label>) -> Step<Base> {
        let git = self.origin.git.clone();
        let name = match asked {
            Some(Label(name)) => Some(name.clone()),
            None => git.current_branch().await?,
        };
        let Some(name) = name else {
            let commit = git.head().await?.ok_or_else(|| anyhow::anyhow!("the repository has no HEAD"))?;
            return Ok(Base { branch: None, commit });
        };
        let mut found = if self.pushes { self.base_on_origin(&name).await? } else { None };
        if found.is_none() {
            found = self.base_here(&name).await?;
        }
        if found.is_none() {
            found = self.base_on_origin(&name).await?;
        }
        found.ok_or_else(|| Setback::CannotStart(format!("{} has no branch named {name:?}", git.folder().display())))
    }

    async fn base_here(&self, name: &str) -> Step<Option<Base>> {
        let places = ["refs/heads/", "refs/remotes/origin/", "refs/tags/", "refs/remotes/", ""];
        let found = places.iter().find_map(|place| self.local.get_key_value(&format!("{place}{name}")));
        let branch =
            found.and_then(|(full_name, _)| places[..2].iter().find_map(|place| full_name.strip_prefix(place)));
        let commit = self.origin.git.commit(found.map_or(name, |(_, hash)| hash)).await?;
        Ok(commit.map(|commit| Base { branch: branch.map(str::to_owned), commit }))
    }

    async fn base_on_origin(&mut self, name: &str) -> Step<Option<Base>> {
        let remote = self.remote_refs().await?;
        let short =
            ["origin/", "refs/remotes/origin/"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
        let names =
            [format!("refs/heads/{name}"), format!("refs/heads/{short}"), format!("refs/tags/{name}"), name.into()];
        let Some((full_name, hash)) = names.iter().find_map(|name| Some((name, remote.get(name)?.clone()))) else {
            return Ok(None);
        };
        let base =
            Base { branch: full_name.strip_prefix("refs/heads/").map(str::to_owned), commit: self.fetch(&hash).await? };
        if let Some(branch) = &base.branch
            && self.local.get(&format!("refs/remotes/origin/{branch}")) != Some(&hash)
        {
            self.origin.note_tip(branch, &base.commit).await;
        }
        Ok(Some(base))
    }

    /// A commit that a delivery names. None if neither the repository nor origin has it.
    async fn delivered(&mut self, head: &str, branch: Option<&Label>) -> Step<Option<String>> {
        if let Some(commit) = self.origin.git.commit(head).await? {
            return Ok(Some(commit));
        }
        let remote = self.remote_refs().await?;
        match branch.and_then(|Label(branch)| remote.get(&format!("refs/heads/{branch}"))).cloned() {
            Some(tip) => drop(self.fetch(&tip).await?),
            None if remote.is_empty() => return Ok(None),
            None => {}
        }
        Ok(self.origin.fetch(head).await.ok())
    }

    async fn work_of(&mut self, blocker: &BlockerResult) -> Step<Option<String>> {
        let Some(Label(head)) = &blocker.head else {
            // Its agent ended the run with only a summary.
            return Ok(TaskRefs::of(&blocker.task_id).branches_in(&self.local).max().map(|(_, tip)| tip.clone()));
        };
        let commit = self.delivered(head, blocker.branch.as_ref()).await?;
        if commit.is_some() || blocker.delivery_state == Some(DeliveryState::Merged) {
            return Ok(commit);
        }
        let (id, repo) = (&blocker.task_id, self.origin.repo.path.display());
        Err(Setback::CannotStart(format!(
            "{id} delivered commit {head}, which is neither in {repo} nor on origin; its runner needs --push"
        )))
    }

    async fn has_landed(&self, commit: &str, base: &str) -> Step<bool> {
        self.connect(commit, base).await?;
        Ok(self.origin.git.has_landed(commit, base).await?)
    }

    /// A shallow clone may stop short of the commit at which two lines of work parted.
    async fn connect(&self, commit: &str, base: &str) -> Step<()> {
        if self.origin.repo.is_shallow() && self.origin.git.merge_base(commit, base).await?.is_none() {
            self.origin.fetch_all_history().await.map_err(Setback::OriginFailed)?;
        }
        Ok(())
    }

    /// What the latest attempt that left anything left, wherever it ran.
    async fn earlier_work(
        &mut self,
        names: &TaskRefs,
        delivery: Option<&DeliveryView>,
        attempt: u32,
    ) -> Step<Option<EarlierWork>> {
        let is_earlier = |(number, _): &(u32, String)| *number < attempt;
        let everywhere = self.local.iter().chain(self.remote.iter().flatten());
        let snapshots = everywhere.filter_map(|(name, hash)| Some((names.attempt_of_unfinished(name)?, hash.clone())));
        let snapshot = snapshots.filter(is_earlier).max();
        let mut commit =
            names.branches_in(&self.local).map(|(number, tip)| (number, tip.clone())).filter(is_earlier).max();

        let number_of = |work: &Option<(u32, String)>| work.as_ref().map_or(0, |(number, _)| *number);
        if let Some(DeliveryView { run_id, head: Some(Label(head)), branch, .. }) = delivery
            && let Some((_, number)) = run_id.parts()
            && number > number_of(&commit).max(number_of(&snapshot))
            && let Some(delivered) = self.delivered(head, branch.as_ref()).await?
        {
            commit = Some((number, delivered));
        }
        match snapshot.filter(|(number, _)| *number >= number_of(&commit)) {
            Some((_, hash)) => Ok(Some(EarlierWork::Snapshot(self.fetch(&hash).await?))),
            None => Ok(commit.map(|(_, commit)| EarlierWork::Commit(commit))),
        }
    }

    /// What people have added to a delivery's branch since it was handed in.
    async fn additions_to(&self, delivery: Option<&DeliveryView>) -> Step<Vec<String>> {
        let Some(DeliveryView { head: Some(Label(head)), branch: Some(Label(branch)), .. }) = delivery else {
            return Ok(Vec::new());
        };
        let (git, name) = (&self.origin.git, format!("refs/heads/{branch}"));
        let mut additions = Vec::new();
        if let Some(tip) =
            self.remote.as_ref().and_then(|refs| refs.get(&name)).filter(|tip| self.pushes && *tip != head)
        {
            additions.push(self.fetch(tip).await?);
        }
        // The branch here may be left from before another machine reworked it.
        if let Some(tip) = self.local.get(&name).filter(|tip| *tip != head)
            && let Some(head) = git.commit(head).await?
            && git.contains(tip, &head).await?
        {
            additions.push(tip.clone());
        }
        Ok(additions)
    }
}
