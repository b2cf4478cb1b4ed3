//! After exit 0: delivering what the agent made, and submitting the run.

use std::path::Path;

use anyhow::{Context, Result};
use chorus_shared::domain::limits::COMMITS_PER_DELIVERY;
use serde_json::{Value, json};
use tokio::process::Command;

use super::{
    attempt::Attempt,
    git::{self, git, output_of},
    start_point::{StartPoint, earlier_delivery},
};
use crate::{client::Refusal, render};

/// Why the work can't be handed in. Trying the same again wouldn't help.
struct Violation(String);

pub async fn hand_in(attempt: &Attempt<'_>, run: &Value, tree: &Path, start: Option<&StartPoint>) -> Result<String> {
    let answer = Some(attempt.output.answer())
        .filter(|answer| !answer.is_empty())
        .unwrap_or("The agent printed nothing.".into());
    let is_dirty = start.is_some() && git::is_dirty(tree).await.unwrap_or(false);
    let leftovers =
        if is_dirty { format!("\n\nUncommitted changes are kept in {}.", tree.display()) } else { String::new() };
    let answer = answer + &leftovers;
    if run["primary_delivery"].is_null() {
        let mut delivery = match start.filter(|_| attempt.claim["task"]["expects"] != "report") {
            None => report(tree, start.is_none()),
            Some(start) => match code(attempt, tree, start, &answer).await {
                Ok(Ok(delivery)) => delivery,
                Ok(Err(Violation(why))) => return attempt.terminate("protocol_violation", &(why + &leftovers)).await,
                Err(error) => {
                    return attempt
                        .terminate("crashed", &format!("its commits are on {}, but: {error:#}", start.branch))
                        .await;
                }
            },
        };
        (delivery["summary"], delivery["is_primary"]) = (answer.as_str().into(), true.into());
        attempt.lease.call_for_run("deliveries.create", delivery).await?;
    }
    // This completes the run at once, unless there is a check or a gate to wait for.
    match attempt.lease.call_for_run("runs.submit", json!({"summary": answer})).await {
        Ok(submitted) if submitted["run"]["ended_at"].is_null() => Ok("submitted for checks or review".into()),
        Ok(ended) => Ok(render::cell(&ended["run"]["state"])),
        Err(error)
            if error
                .downcast_ref::<Refusal>()
                .is_some_and(|refusal| refusal.0["code"] == "RUN_COMPLETION_NOT_READY") =>
        {
            attempt.terminate("protocol_violation", &format!("{error:#}")).await
        }
        Err(error) => Err(error),
    }
}

fn report(tree: &Path, is_scratch: bool) -> Value {
    let has_files = is_scratch && std::fs::read_dir(tree).is_ok_and(|mut files| files.next().is_some());
    json!({"kind": "report", "artifact_refs": has_files.then(|| [tree.to_string_lossy()])})
}

async fn code(
    attempt: &Attempt<'_>,
    tree: &Path,
    start: &StartPoint,
    answer: &str,
) -> Result<Result<Value, Violation>> {
    let (options, earlier) = (&attempt.runner.options, earlier_delivery(&attempt.claim["context"]));
    let (head, branch) = tip_of_the_work(tree, start).await?;
    let own = async |option: &str| {
        git(
            tree,
            ["rev-list", "--reverse", "--topo-order", option, &head, "--not"]
                .into_iter()
                .chain(start.upstream.iter().map(String::as_str)),
        )
        .await
    };
    let was_sent_back = earlier["head"] == head
        && ["changes_requested", "checks_failed", "dismissed"].iter().any(|state| earlier["state"] == *state);
    let commits = own("--first-parent").await?;
    if was_sent_back {
        return Ok(Err(Violation("the work was sent back, and the agent exited 0 with no new commit.".into())));
    }
    if commits.is_empty() || (head == start.head && own("--no-merges").await?.is_empty()) {
        return Ok(Err(Violation(
            "the agent exited 0 with no commit. A task that needs none should have `expects: report`.".into(),
        )));
    }
    for commit in &start.unmerged {
        if !git::contains(tree, &head, commit).await {
            return Ok(Err(Violation(format!(
                "the agent exited 0 without merging {commit}, which the task builds on"
            ))));
        }
    }

    let commits: Vec<_> = commits.lines().collect();
    let mut delivery = json!({"kind": "patch", "branch": branch, "commits": commits[commits.len().saturating_sub(COMMITS_PER_DELIVERY)..]});
    if options.pushes() {
        // Rework goes to the branch that is under review. Only ever to one of this task's own.
        let stem = git::branch_stem(attempt.claim["task"]["id"].as_str().unwrap_or_default());
        let is_open = earlier["state"] != "dismissed" && earlier["state"] != "merged";
        let reviewed = earlier["branch"]
            .as_str()
            .filter(|name| is_open && name.strip_prefix(&stem).is_some_and(|rest| rest.parse::<u32>().is_ok()));
        let remote = reviewed.unwrap_or(&start.branch);
        git(tree, ["push", "--quiet", "origin", &format!("{head}:refs/heads/{remote}")]).await?;
        (delivery["branch"], delivery["state"]) = (remote.into(), "pushed".into());
        if options.pr {
            let open = Some(earlier["pr"].clone()).filter(|pr| reviewed.is_some() && pr.is_object());
            (delivery["kind"], delivery["state"]) = ("pr".into(), Value::Null);
            delivery["pr"] = match open {
                Some(pr) => pr,
                None => open_pull_request(&attempt.claim["task"], tree, remote, start, answer).await?,
            };
        }
    }
    Ok(Ok(delivery))
}

/// The commit to deliver, and a branch that has it. The agent may have left the one that it was given.
async fn tip_of_the_work(tree: &Path, start: &StartPoint) -> Result<(String, String)> {
    let given = format!("refs/heads/{}", start.branch);
    let (head, tip) = (
        git(tree, ["rev-parse", "HEAD"]).await?,
        git(tree, ["rev-parse", "--verify", &given]).await.unwrap_or(start.head.clone()),
    );
    if git::contains(tree, &head, &tip).await {
        git(tree, ["update-ref", &given, &head]).await?;
        Ok((head, start.branch.clone()))
    } else if tip != start.head {
        Ok((tip, start.branch.clone()))
    } else {
        Ok((
            head,
            git(tree, ["symbolic-ref", "--short", "HEAD"]).await.context("the agent left its commits on no branch")?,
        ))
    }
}

async fn open_pull_request(task: &Value, tree: &Path, branch: &str, start: &StartPoint, answer: &str) -> Result<Value> {
    let title: String = render::cell(&task["title"]).chars().take(250).collect();
    let mut gh = Command::new("gh");
    gh.current_dir(tree).args(["pr", "create", "--head", branch]).arg(format!("--title={title}"));
    gh.arg(format!("--body={}\n\nChorus {}", render::block(answer), render::cell(&task["id"])));
    let printed = output_of(gh.args(start.base_branch.iter().map(|base| format!("--base={base}")))).await?;
    let url = printed.lines().next_back().unwrap_or_default();
    let parts: Vec<_> = url.rsplit('/').collect();
    let [number, "pull", name, owner, ..] = parts[..] else {
        anyhow::bail!("gh printed {printed:?}, and not a pull request's URL")
    };
    Ok(json!({"url": url, "repo": format!("{owner}/{name}"), "number": number, "branch": branch}))
}
