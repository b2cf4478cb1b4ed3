//! Talking to a repository's `origin`. Every call gives up if origin falls silent.
//!
//! A fetch names commits and no destination. It so takes none of git's locks, and runners can share a repository.

use std::{cell::Cell, time::Duration};

use anyhow::{Context, Result, bail};
use chorus_shared::domain::{Label, Location, PullRequest};
use tokio::process::Command;

use super::{Git, Refs, Repo, lfs, parse_refs};
use crate::machine::process;

const FETCH: [&str; 6] =
    ["fetch", "--progress", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap="];
const PUSH: [&str; 7] = [
    "-c",
    "remote.origin.mirror=false",
    "push",
    "--progress",
    "--no-verify",
    "--no-follow-tags",
    "--recurse-submodules=no",
];

pub struct Origin<'a> {
    pub repo: &'a Repo,
    pub git: Git,
    pub longest_silence: Duration,
    /// Set while a call is out.
    pub is_waiting: &'a Cell<bool>,
}

pub enum PushError {
    /// Origin takes other pushes, but not this one.
    Refused(anyhow::Error),
    /// Someone else has pushed to the branch since the attempt began.
    BranchMoved,
    Unavailable(anyhow::Error),
}

impl Origin<'_> {
    async fn call(&self, command: Command) -> Result<String> {
        self.is_waiting.set(true);
        let captured = process::capture(command, &self.git.stop, Some(self.longest_silence)).await;
        self.is_waiting.set(false);
        captured?.text()
    }

    /// A host may have very many other refs, such as two for each pull request, so they are listed only if wanted.
    pub async fn refs(&self, wants_unfinished_work: bool) -> Result<Refs> {
        let choice: &[&str] = if wants_unfinished_work {
            &["origin", "refs/heads/*", "refs/tags/*", "refs/chorus/*"]
        } else {
            &["--heads", "--tags", "origin"]
        };
        Ok(parse_refs(&self.call(self.git.command(["ls-remote", "--refs"].iter().chain(choice))).await?))
    }

    /// Returns the commit that the hash stands for. It is fetched only if the repository lacks it.
    pub async fn fetch(&self, hash: &str) -> Result<String> {
        if let Some(commit) = self.git.commit(hash).await? {
            return Ok(commit);
        }
        anyhow::ensure!(hash.bytes().all(|byte| byte.is_ascii_hexdigit()), "{hash:?} is not a commit's hash");
        self.call(self.git.command(FETCH.iter().chain(&["origin", hash]))).await?;
        self.git.commit(hash).await?.with_context(|| format!("{hash} is not a commit"))
    }

    /// As `git fetch` would. Later fetches then leave out what this one brought.
    pub async fn note_tip(&self, branch: &str, commit: &str) {
        // Another runner may be doing the same.
        let _ = self.git.set_ref(&format!("refs/remotes/origin/{branch}"), commit).await;
    }

    /// A commit that a delivery names. None if origin doesn't have it either. `listed` are origin's refs.
    pub async fn fetch_delivered(&self, head: &str, branch: Option<&Label>, listed: &Refs) -> Result<Option<String>> {
        match branch.and_then(|Label(branch)| listed.get(&format!("refs/heads/{branch}"))) {
            Some(tip) => {
                self.fetch(tip).await?;
            }
            None if listed.is_empty() => return Ok(None),
            None => {}
        }
        Ok(self.fetch(head).await.ok())
    }

    /// A shallow clone may stop short of the commit at which two lines of work parted.
    pub async fn connect(&self, commit: &str, base: &str) -> Result<()> {
        if self.repo.is_shallow() && self.git.merge_base(commit, base).await?.is_none() {
            self.fetch_all_history().await?;
        }
        Ok(())
    }

    async fn fetch_all_history(&self) -> Result<()> {
        let fetched = self.call(self.git.command(FETCH.iter().chain(&["--unshallow", "origin", "HEAD"]))).await;
        // Another runner may have got there first.
        if self.repo.is_shallow() { fetched.map(drop) } else { Ok(()) }
    }

    async fn push(&self, arguments: &[&str]) -> Result<()> {
        self.call(self.git.command(PUSH.iter().chain(arguments))).await.map(drop)
    }

    /// Git LFS would send them from a hook, and the runner runs none.
    async fn push_large_files(&self, commit: &str) -> Result<()> {
        if lfs::is_used_by(self.repo) {
            let mut command = self.git.command(["lfs", "push", "origin", commit]);
            command.env("GIT_LFS_FORCE_PROGRESS", "1");
            self.call(command).await?;
        }
        Ok(())
    }

    /// Replaces the branch only if it is still at `seen`, so that no one else's commits are lost.
    pub async fn push_branch(
        &self,
        commit: &str,
        branch: &str,
        seen: Option<&str>,
        base: &str,
    ) -> Result<(), PushError> {
        let lease = format!("--force-with-lease=refs/heads/{branch}:{}", seen.unwrap_or_default());
        let push = async || {
            self.push_large_files(commit).await.map_err(PushError::Unavailable)?;
            self.push(&[&lease, "origin", &format!("{commit}:refs/heads/{branch}")]).await.map_err(|error| match error
                .to_string()
            {
                said if said.contains("(stale info)") => PushError::BranchMoved,
                said if said.contains("rejected]") => PushError::Refused(error),
                _ => PushError::Unavailable(error),
            })
        };
        let refusal = match push().await {
            Err(PushError::Refused(refusal)) => refusal,
            other => return other,
        };
        // The base has none of the agent's content, so if it is refused too, the content is not the reason.
        let trial = format!("refs/heads/{branch}-trial");
        self.push(&["origin", &format!("+{base}:{trial}")]).await.map_err(|_| PushError::Unavailable(refusal))?;
        let _ = self.push(&["origin", &format!(":{trial}")]).await;
        // Origin may have been refusing everything until a moment ago.
        push().await
    }

    /// Origin takes it only if the commit contains all that the branch has.
    pub async fn fast_forward(&self, branch: &str, commit: &str) -> Result<()> {
        self.push_large_files(commit).await?;
        self.push(&["origin", &format!("{commit}:refs/heads/{branch}")]).await
    }

    /// Deletes each branch that is still at the commit given with it.
    pub async fn delete_branches(&self, branches: &[(&str, &str)]) -> Result<()> {
        let leases = branches.iter().map(|(branch, tip)| format!("--force-with-lease=refs/heads/{branch}:{tip}"));
        let deletions = branches.iter().map(|(branch, _)| format!(":refs/heads/{branch}"));
        let arguments = Vec::from_iter(leases.chain(["origin".into()]).chain(deletions));
        self.push(&Vec::from_iter(arguments.iter().map(String::as_str))).await
    }

    /// Sets one ref, if there is a commit for it, and deletes others.
    pub async fn replace_refs(&self, new: Option<(&str, &str)>, old: &[String]) -> Result<()> {
        let mut changes = Vec::from_iter(old.iter().map(|name| format!(":{name}")));
        if let Some((name, commit)) = new {
            self.push_large_files(commit).await?;
            changes.push(format!("+{commit}:{name}"));
        }
        if changes.is_empty() {
            return Ok(());
        }
        self.push(&Vec::from_iter(["--atomic", "origin"].into_iter().chain(changes.iter().map(String::as_str)))).await
    }

    /// Finds the branch's open pull request if there is one already.
    pub async fn open_pull_request(
        &self,
        branch: &str,
        base: Option<&str>,
        title: &str,
        body: &str,
    ) -> Result<PullRequest> {
        // Left to itself, `gh` prefers a remote named `upstream`.
        let repo = format!("--repo={}", self.repo.origin_url.as_deref().unwrap_or_default());
        let mut create = process::command("gh", &self.repo.path);
        create.args(["pr", "create", &repo, "--head", branch, &format!("--title={title}"), &format!("--body={body}")]);
        create.args(base.map(|base| format!("--base={base}")));
        let printed = match self.call(create).await {
            Ok(printed) => printed,
            Err(error) => {
                let mut view = process::command("gh", &self.repo.path);
                view.args(["pr", "view", branch, &repo, "--json=url,state", "--jq=select(.state == \"OPEN\").url"]);
                self.call(view).await.ok().filter(|url| !url.is_empty()).ok_or(error).context("gh failed")?
            }
        };
        let url = printed.lines().next_back().unwrap_or_default();
        let [number, "pull", name, owner, ..] = Vec::from_iter(url.rsplit('/'))[..] else {
            bail!("gh printed {printed:?}, and not a pull request's URL")
        };
        Ok(PullRequest {
            url: Some(Location(url.into())),
            repo: Some(Label(format!("{owner}/{name}"))),
            number: number.parse().ok(),
            branch: Some(Label(branch.into())),
        })
    }
}
