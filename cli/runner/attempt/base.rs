//! Finding the commit that a task is based on.

use chorus_shared::domain::Label;

use super::{Step, finder::Finder};
use crate::{
    machine::git::{TaskRefs, branch_in},
    runner::fault::Setback,
};

pub struct Base {
    /// As the task or the runner names it.
    pub name: String,
    /// The branch that a pull request would go into, if it is one.
    pub branch: Option<String>,
    pub commit: String,
    /// Where `chorus.toml` and the addresses of submodules come from. It is the base, unless that is an agent's work.
    pub trusted_commit: String,
}

struct Found {
    /// None for a commit that was given by its hash.
    full_name: Option<String>,
    commit: String,
}

impl Finder<'_> {
    pub async fn base(&mut self, asked: Option<&Label>) -> Step<Base> {
        let default = &self.origin.repo.default_base;
        let name = asked.map_or(default, |Label(name)| name);
        // A default that can't be used is no fault of the task.
        let blame = if asked.is_some() { Setback::CannotStart } else { Setback::BaseIsBroken };
        let found = self.find(name).await?.map_err(blame)?;
        let trusted_commit = if asked.is_none() || self.is_on_a_persons_ref(&found).await? {
            found.commit.clone()
        } else {
            self.find(default).await?.map_err(Setback::BaseIsBroken)?.commit
        };
        let branch = found.full_name.as_deref().and_then(branch_in).map(str::to_owned);
        Ok(Base { name: name.clone(), branch, commit: found.commit, trusted_commit })
    }

    /// The inner error says why the name can't be a base.
    async fn find(&mut self, name: &str) -> Step<Result<Found, String>> {
        if self.pushes
            && let Some(found) = self.find_on_origin(name).await?
        {
            return Ok(Ok(found));
        }
        let repo = self.origin.repo.path.display();
        let Some(found) = self.find_here(name).await? else {
            return Ok(self.find_on_origin(name).await?.ok_or_else(|| format!("{repo} has no branch named {name:?}")));
        };
        if self.pushes && self.origin.git.refs_containing(&found.commit, "refs/remotes/origin").await?.is_empty() {
            return Ok(Err(format!("{name:?} is not on origin, and --push would publish its commits; push it first")));
        }
        Ok(Ok(found))
    }

    async fn find_here(&self, name: &str) -> Step<Option<Found>> {
        let places = ["refs/heads/", "refs/remotes/origin/", "refs/tags/", "refs/remotes/", ""];
        let (full_name, hash) =
            places.iter().find_map(|place| self.local.get_key_value(&format!("{place}{name}"))).unzip();
        let commit = self.origin.git.commit(hash.map_or(name, String::as_str)).await?;
        Ok(commit.map(|commit| Found { full_name: full_name.cloned(), commit }))
    }

    async fn find_on_origin(&mut self, name: &str) -> Step<Option<Found>> {
        let remote = self.remote_refs().await?;
        let short = name.strip_prefix("origin/").or(branch_in(name)).unwrap_or(name);
        let names =
            [format!("refs/heads/{name}"), format!("refs/heads/{short}"), format!("refs/tags/{name}"), name.into()];
        let Some((hash, full_name)) = names.into_iter().find_map(|name| Some((remote.get(&name)?.clone(), name)))
        else {
            return Ok(None);
        };
        let commit = self.fetch(&hash).await?;
        if let Some(branch) = branch_in(&full_name)
            && self.local.get(&format!("refs/remotes/origin/{branch}")) != Some(&hash)
        {
            self.origin.note_tip(branch, &commit).await;
        }
        Ok(Some(Found { full_name: Some(full_name), commit }))
    }

    /// An agent can create a task whose base is its own commit, by any name, and must not so choose its own check.
    async fn is_on_a_persons_ref(&self, found: &Found) -> Step<bool> {
        let holders = match &found.full_name {
            Some(name) => vec![name.clone()],
            None => self.origin.git.refs_containing(&found.commit, "refs").await?,
        };
        Ok(holders.iter().any(|name| !TaskRefs::is_any_tasks(name)))
    }
}
