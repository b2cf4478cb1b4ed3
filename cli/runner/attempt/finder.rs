//! Finding the commits of earlier work, in the user's repository or on origin.

use std::ops::Range;

use chorus_shared::{
    domain::{DeliveryState, Label},
    views::{BlockerResult, DeliveryView},
};

use super::Step;
use crate::{
    machine::git::{Origin, Refs, TaskRefs},
    runner::fault::Setback,
};

pub struct Finder<'a> {
    pub origin: Origin<'a>,
    pub local: Refs,
    /// None until origin has been asked.
    pub remote: Option<Refs>,
    pub pushes: bool,
}

impl Finder<'_> {
    pub async fn remote_refs(&mut self) -> Step<&Refs> {
        if self.remote.is_none() && self.origin.repo.origin_url.is_some() {
            self.remote = Some(self.origin.refs(false).await.map_err(Setback::OriginFailed)?);
        }
        Ok(self.remote.get_or_insert_default())
    }

    /// For a hash that origin has listed.
    pub async fn fetch(&self, hash: &str) -> Step<String> {
        self.origin.fetch(hash).await.map_err(Setback::OriginFailed)
    }

    /// A commit that a delivery names. None if neither the repository nor origin has it.
    async fn delivered(&mut self, head: &str, branch: Option<&Label>) -> Step<Option<String>> {
        if let Some(commit) = self.origin.git.commit(head).await? {
            return Ok(Some(commit));
        }
        let listed = self.remote_refs().await?.clone();
        self.origin.fetch_delivered(head, branch, &listed).await.map_err(Setback::OriginFailed)
    }

    /// Work that has landed is not brought in again, since someone may have taken it off the base on purpose. The
    /// exception is a base here that is merely behind origin's.
    pub async fn may_bring_in(&self, blocker: &BlockerResult, base_branch: Option<&str>) -> Step<bool> {
        let Some(Label(landed)) = &blocker.landed_commit else { return Ok(true) };
        let on_origin = base_branch.and_then(|branch| self.local.get(&format!("refs/remotes/origin/{branch}")));
        match on_origin.zip(self.origin.git.commit(landed).await?) {
            Some((tip, landed)) => Ok(self.origin.git.contains(tip, &landed).await?),
            None => Ok(false),
        }
    }

    pub async fn work_of(&mut self, blocker: &BlockerResult) -> Step<Option<String>> {
        let Some(Label(head)) = &blocker.head else {
            // A run could once complete with only a summary, and leave its commits on its branch.
            return Ok(TaskRefs::of(&blocker.task_id).branches_in(&self.local).max().map(|(_, tip)| tip.clone()));
        };
        let commit = self.delivered(head, blocker.branch.as_ref()).await?;
        if commit.is_some() || blocker.delivery_state == Some(DeliveryState::Merged) {
            return Ok(commit);
        }
        let delivery = blocker.delivery_id.as_ref().map(ToString::to_string).unwrap_or_default();
        let (id, repo) = (&blocker.task_id, self.origin.repo.path.display());
        Err(Setback::CannotStart(format!(
            "{id} delivered commit {head}, which is neither in {repo} nor on origin. If it ran on another machine, \
                that runner \
             needs --push. If it has been merged, run `chorus deliveries update {delivery} --state merged`"
        )))
    }

    pub async fn has_landed(&self, commit: &str, base: &str) -> Step<bool> {
        self.connect(commit, base).await?;
        Ok(self.origin.git.has_landed(commit, base).await?)
    }

    pub async fn connect(&self, commit: &str, base: &str) -> Step<()> {
        self.origin.connect(commit, base).await.map_err(Setback::OriginFailed)
    }

    /// What the latest of `attempts` that left anything left, wherever it ran.
    pub async fn earlier_work(
        &mut self,
        names: &TaskRefs,
        delivery: Option<&DeliveryView>,
        attempts: Range<u32>,
    ) -> Step<Option<EarlierWork>> {
        let is_earlier = |(number, _): &(u32, String)| attempts.contains(number);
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
    pub async fn additions_to(&self, delivery: Option<&DeliveryView>) -> Step<Vec<String>> {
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

pub enum EarlierWork {
    Commit(String),
    Snapshot(String),
}
