//! Making an attempt's worktree: from the earlier attempt's work or else the base, with its blockers' commits merged in.

use std::{collections::HashSet, path::Path};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{
    git::{self, Repo, git},
    lease::Lease,
};

pub struct StartPoint {
    pub branch: String,
    /// The branch that a pull request would go into, if it has a name.
    pub base_branch: Option<String>,
    /// The base and the blockers: what is not this task's work.
    pub upstream: Vec<String>,
    /// Where the agent starts.
    pub head: String,
    /// Commits that didn't merge cleanly, and are the agent's to merge.
    pub unmerged: Vec<String>,
}

/// The primary delivery of the latest attempt that had one.
pub fn earlier_delivery(context: &Value) -> &Value {
    let deliveries = context["attempts"]
        .as_array()
        .into_iter()
        .flatten()
        .flat_map(|attempt| attempt["deliveries"].as_array())
        .flatten();
    deliveries
        .into_iter()
        .find(|delivery| delivery["is_primary"] == true && delivery["kind"] != "report")
        .unwrap_or(&Value::Null)
}

/// The work in `repo` that the task builds on. Behind a blocker that delivered no commit there, such as a review,
/// it is that blocker's own blockers.
async fn foundations(lease: &Lease<'_>, repo: &Repo, context: &Value, pushes: bool) -> Result<Vec<Value>> {
    let blockers_in = |context: &Value| context["blockers"].as_array().cloned().unwrap_or_default();
    let (mut unvisited, mut seen, mut found) = (blockers_in(context), HashSet::new(), Vec::new());
    while let Some(blocker) = unvisited.pop() {
        if !seen.insert(blocker["task_id"].to_string()) {
            continue;
        }
        if !(blocker["head"].is_string() && repo.is_named(&blocker["repo"])) {
            unvisited.extend(blockers_in(&lease.call("tasks.context", json!({"task_id": blocker["task_id"]})).await?));
        }
        found.extend(is_built_on(&blocker, repo, pushes).then_some(blocker));
    }
    Ok(found)
}

pub async fn make_worktree(
    lease: &Lease<'_>,
    repo: &Repo,
    claim: &Value,
    tree: &Path,
    pushes: bool,
) -> Result<StartPoint> {
    let (task_id, context) = (claim["task"]["id"].as_str().unwrap_or_default(), &claim["context"]);
    let (earlier, blockers) = (earlier_delivery(context), foundations(lease, repo, context, pushes).await?);
    let turn = git::take_turn(&repo.path).await?;
    let mut lacks_a_commit = false;
    for head in blockers.iter().chain([earlier]).filter_map(|work| work["head"].as_str()) {
        lacks_a_commit |= repo.commit(head).await.is_none();
    }
    if repo.has_origin && (pushes || lacks_a_commit) {
        git(&repo.path, ["fetch", "--quiet", "origin"]).await?;
    }

    let (base_branch, base) = base_of(repo, claim["task"]["base_branch"].as_str(), pushes).await?;
    let mut upstream = vec![base.clone()];
    for blocker in blockers {
        let id = blocker["task_id"].as_str().unwrap_or_default();
        let missing = || {
            format!(
                "{id} delivered commit {}, which is not in {}; its runner needs --push",
                blocker["head"],
                repo.path.display()
            )
        };
        upstream.extend(match blocker["head"].as_str() {
            Some(head) => Some(repo.commit(head).await.with_context(missing)?),
            // Its agent ended the run with only a summary.
            None => repo.latest_branch_of(id).await?,
        });
    }
    let mut own: Vec<_> = repo.latest_branch_of(task_id).await?.into_iter().collect();
    let pushed = earlier["branch"].as_str().filter(|_| pushes).map(|branch| format!("refs/remotes/origin/{branch}"));
    for name in earlier["head"].as_str().into_iter().chain(pushed.as_deref()) {
        own.extend(repo.commit(name).await);
    }

    let branch = format!("{}{}", git::branch_stem(task_id), claim["run"]["attempt_number"]);
    let start = own.first().unwrap_or(&base);
    git(
        &repo.path,
        ["worktree", "add", "--quiet", "-b", &branch]
            .map(AsRef::as_ref)
            .into_iter()
            .chain([tree.as_os_str(), start.as_ref()]),
    )
    .await?;
    drop(turn);

    let mut unmerged = Vec::new();
    for commit in own.iter().chain(&upstream[1..]) {
        let author = ["-c", "user.name=Chorus", "-c", "user.email=chorus@localhost"];
        if git(tree, author.into_iter().chain(["merge", "--ff", "--no-edit", "--no-verify", "--no-gpg-sign", commit]))
            .await
            .is_err()
        {
            git(tree, ["reset", "--hard", "--quiet"]).await?;
            unmerged.push(commit.clone());
        }
    }
    Ok(StartPoint { branch, base_branch, upstream, head: git(tree, ["rev-parse", "HEAD"]).await?, unmerged })
}

fn is_built_on(blocker: &Value, repo: &Repo, starts_from_origin: bool) -> bool {
    // What was merged is in origin's base already, perhaps squashed.
    let is_in_base = starts_from_origin && blocker["delivery_state"] == "merged";
    blocker["state"] != "cancelled"
        && blocker["delivery_id"].is_string()
        && !is_in_base
        && repo.is_named(&blocker["repo"])
}

async fn base_of(repo: &Repo, asked: Option<&str>, prefers_origin: bool) -> Result<(Option<String>, String)> {
    let current = git(&repo.path, ["symbolic-ref", "--quiet", "--short", "HEAD"]).await.ok();
    let Some(name) = asked.map(str::to_owned).or(current) else {
        return Ok((None, repo.commit("HEAD").await.context("the repository has no HEAD")?));
    };
    let places = if prefers_origin { ["remotes/origin", "heads", "tags"] } else { ["heads", "remotes/origin", "tags"] };
    for place in places {
        if let Some(commit) = repo.commit(&format!("refs/{place}/{name}")).await {
            return Ok((Some(name), commit));
        }
    }
    anyhow::bail!("{} has no branch named {name:?}", repo.path.display())
}
