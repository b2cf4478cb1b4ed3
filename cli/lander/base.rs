//! A base branch, here or on origin: reading it, and moving it forward.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use chorus_shared::{
    commands::landing::list::Submission,
    domain::{DeliveryKind, Label, ON_ORIGIN},
};

use super::Lander;
use crate::machine::git::{Git, LONGEST_SILENCE, Origin, Repo, TaskRefs, branch_in};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Base {
    pub branch: String,
    pub is_on_origin: bool,
}

pub enum Moved {
    Forward,
    /// Someone else moved it first.
    Overtaken,
}

impl Base {
    /// `name` is a task's `base_branch`.
    pub fn named(name: &str, repo: &Repo, pushes: bool) -> Self {
        let branch = branch_in(name).or(name.strip_prefix(ON_ORIGIN)).unwrap_or(name).to_owned();
        Self { branch, is_on_origin: repo.origin_url.is_some() && (pushes || name.starts_with(ON_ORIGIN)) }
    }

    pub fn full_name(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }
}

impl fmt::Display for Base {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", if self.is_on_origin { "origin's " } else { "" }, self.branch)
    }
}

impl Lander {
    pub(super) fn git(&self) -> Git {
        self.repo.git(&self.shift.stopping)
    }

    pub(super) fn origin(&self) -> Origin<'_> {
        Origin {
            repo: &self.repo,
            git: self.git(),
            longest_silence: LONGEST_SILENCE,
            is_waiting: &self.is_waiting_on_origin,
        }
    }

    pub(super) fn base_of(&self, submission: &Submission) -> Base {
        let name = submission.base_branch.as_ref().map_or(&self.repo.default_base, |Label(name)| name);
        Base::named(name, &self.repo, self.options.push || submission.kind == DeliveryKind::Pr)
    }

    /// A task's text reaches git as a branch only once it has been found here among the branches that exist.
    pub(super) async fn read_tip(&self, base: &Base) -> Result<String> {
        let full_name = base.full_name();
        ensure!(
            !TaskRefs::is_any_tasks(&full_name),
            "its base, {base}, is an agent's branch; change the task's `base_branch`"
        );
        let refs = if base.is_on_origin {
            self.origin().refs(false).await.context("origin can't be reached")?
        } else {
            self.git().refs().await?
        };
        let Some(listed) = refs.get(&full_name) else {
            let place = if base.is_on_origin { "origin".into() } else { self.repo.path.display().to_string() };
            bail!("{place} has no branch named {:?} to land on", base.branch);
        };
        if base.is_on_origin { self.origin().fetch(listed).await } else { Ok(listed.clone()) }
    }

    /// Moves the branch from `from` to `to`, which contains it. Only reading the branch back says whether that worked.
    pub(super) async fn move_forward(&self, base: &Base, from: &str, to: &str) -> Result<Moved> {
        let attempt = if base.is_on_origin {
            self.origin().fast_forward(&base.branch, to).await.context("origin did not take the push")
        } else {
            self.repo.fast_forward(&base.branch, to, &self.shift.stopping).await
        };
        let now_at = self.read_tip(base).await?;
        if self.git().contains(&now_at, to).await? {
            return Ok(Moved::Forward);
        }
        if now_at != from {
            return Ok(Moved::Overtaken);
        }
        attempt?;
        bail!("git reported no error, but {base} has not moved")
    }

    /// Brings the branch here up to origin's. It is only a convenience, so a failure stops nothing.
    pub(super) async fn follow_origin(&self, base: &Base, commit: &str) -> Result<()> {
        let is_here = self.git().refs().await?.contains_key(&base.full_name());
        if is_here && let Err(error) = self.repo.fast_forward(&base.branch, commit, &self.shift.stopping).await {
            self.shift.display.say(&format!("The work is on {base}, but the branch here stays behind: {error:#}"));
        }
        Ok(())
    }
}
