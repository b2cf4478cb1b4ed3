//! One claimed task, from its checkout to its ending.

use std::{cell::RefCell, fs::File, process::ExitStatus, rc::Rc, time::Duration};

use anyhow::{Context, Result};
use futures_util::FutureExt;
use indicatif::ProgressBar;
use serde_json::{Value, json};
use tokio::{
    process::Command,
    time::{Instant, sleep, sleep_until},
};

use super::{
    Runner,
    brake::Health,
    child::{self, Output},
    git::Repo,
    hand_in,
    lease::{Lease, Lost},
    prompt,
    start_point::{self, StartPoint},
    workspace::{Record, Workspace},
};
use crate::{files, render};

const DEFAULT_RUNTIME: Duration = Duration::from_secs(4 * 3600);
/// The runner ends a run this much ahead of the server, which would end it without its output.
const LAST_WORD: Duration = Duration::from_millis(500);
const QUICK: Duration = Duration::from_secs(30);
/// An agent that has ended its own run gets this long to wind down.
const GRACE: Duration = Duration::from_secs(30);
/// `EX_TEMPFAIL`.
const TRY_LATER: i32 = 75;

pub struct Attempt<'a> {
    pub runner: &'a Runner,
    pub claim: &'a Value,
    pub lease: Lease<'a>,
    pub repo: Option<&'a Repo>,
    pub output: Output,
    /// The task as the last heartbeat showed it.
    task: RefCell<Value>,
    line: ProgressBar,
    claimed_at: Instant,
}

enum Stop {
    Lost(Lost),
    /// With how ending the run went.
    OutOfTime(Result<String>),
    RunnerStopping,
}

pub async fn run(runner: &Runner, claim: Rc<Value>, suspects_the_agent: bool) -> Health {
    let task = &claim["task"];
    let attempt = Attempt {
        runner,
        claim: &claim,
        lease: Lease::of(&runner.client, &claim["run"]),
        repo: runner.repos.iter().find(|repo| repo.is_named(&task["base_repo"])),
        output: Output::new(),
        claimed_at: Instant::now(),
        task: RefCell::new(task.clone()),
        line: runner.display.slot(&task["title"]),
    };
    let say = |what: &str| {
        runner.display.say(&format!("{}  {}: {what}", render::cell(&task["id"]), render::cell(&task["title"])))
    };
    say("started");

    // The lease is kept through all of it, a slow fetch or push included.
    let (lost, on_loss) = tokio::sync::oneshot::channel();
    let keeping = async {
        let _ = lost.send(attempt.lease.keep(|task| drop(attempt.task.replace(task))).await);
        std::future::pending().await
    };
    let mut workspace = None;
    let (health, ended) = tokio::select! {
        done = attempt.carry_out(&mut workspace, on_loss.map(Result::ok), suspects_the_agent) => done,
        never = keeping => never,
    };
    say(&ended.unwrap_or_else(|error| format!("{error:#}")));
    if let Some(workspace) = workspace {
        runner.workspaces.clear_up(runner, workspace).await;
    }
    health
}

impl Attempt<'_> {
    /// Returns how the run ended, in words.
    async fn carry_out(
        &self,
        workspace: &mut Option<Workspace>,
        lost: impl Future<Output = Option<Lost>>,
        suspects_the_agent: bool,
    ) -> (Health, Result<String>) {
        let (began, failed_quickly) = (Instant::now(), Health::FailedQuickly(self.claim["task"]["id"].to_string()));
        let ran = async {
            let (workspace, start) = self.prepare(workspace).await?;
            Ok::<_, anyhow::Error>((self.supervise(workspace, start.as_ref(), lost).await?, workspace, start))
        };
        let (status, workspace, start) = match ran.await {
            Err(error) => return (Health::Unknown, self.terminate("spawn_failed", &format!("{error:#}")).await),
            Ok((Err(Stop::Lost(lost)), ..)) => return (Health::Unknown, Ok(format!("stopped: {}", lost.why))),
            Ok((Err(Stop::OutOfTime(ended)), ..)) => return (Health::Unknown, ended),
            Ok((Err(Stop::RunnerStopping), ..)) => {
                // Or the runner's own last wait would win the task back.
                let _ = self.runner.claiming.subscribe().wait_for(|is_claiming| !is_claiming).await;
                return (Health::Unknown, self.release("its runner was stopped", 0).await);
            }
            Ok((Ok(status), workspace, start)) => (status, workspace, start),
        };

        let run = match self.lease.call_for_run("runs.get", json!({})).await {
            Ok(run) if run["ended_at"].is_null() && run["submitted_at"].is_null() => run,
            Ok(run) => {
                return (
                    if status.success() { Health::Worked } else { Health::Unknown },
                    Ok(format!(
                        "the agent left it {}{}",
                        render::cell(&run["state"]),
                        run["notes"][0]["text"].as_str().map(|note| format!(": {note}")).unwrap_or_default()
                    )),
                );
            }
            Err(error) => return (Health::Unknown, Err(error)),
        };
        let (delay, is_quick) = (self.runner.options.pause_seconds, began.elapsed() < QUICK);
        match status.code() {
            Some(0) => (Health::Worked, hand_in::hand_in(self, &run, &workspace.tree(), start.as_ref()).await),
            Some(TRY_LATER) => (Health::AskedToWait, self.release("the agent asked to be tried later", delay).await),
            _ if is_quick && suspects_the_agent => {
                (failed_quickly, self.release("the agent is failing on every task", 2 * delay).await)
            }
            _ => (
                if is_quick { failed_quickly } else { Health::Worked },
                self.terminate("crashed", &format!("the agent ended with {status}")).await,
            ),
        }
    }

    async fn prepare<'w>(&self, slot: &'w mut Option<Workspace>) -> Result<(&'w Workspace, Option<StartPoint>)> {
        let (runner, repo) = (self.runner, self.repo.map(|repo| repo.path.clone()));
        let record = Record {
            url: runner.url.clone(),
            run_id: self.lease.run_id.clone(),
            checkout_id: Value::Null,
            repo,
            branch: None,
        };
        let workspace = slot.insert(runner.workspaces.create(record)?);
        let (kind, host) = (if self.repo.is_some() { "git_worktree" } else { "scratch_dir" }, rustix::system::uname());
        let checkout = json!({"kind": kind, "path": workspace.tree().to_string_lossy(), "host": host.nodename().to_string_lossy()});
        workspace.record.checkout_id = self.lease.call_for_run("checkouts.create", checkout).await?["id"].take();
        workspace.save()?;

        let start = match self.repo {
            Some(repo) => Some(
                start_point::make_worktree(&self.lease, repo, self.claim, &workspace.tree(), runner.options.pushes())
                    .await?,
            ),
            None => std::fs::create_dir(workspace.tree()).map(|()| None)?,
        };
        workspace.record.branch = start.as_ref().map(|start| (start.branch.clone(), start.head.clone()));
        workspace.save()?;
        let (branch, base_commit) = workspace.record.branch.clone().unzip();
        for state in ["ready", "in_use"] {
            let update = json!({"checkout_id": workspace.record.checkout_id, "state": state, "branch": branch, "base_commit": base_commit});
            self.lease.call("checkouts.update", update).await?;
        }
        Ok((workspace, start))
    }

    async fn supervise(
        &self,
        workspace: &Workspace,
        start: Option<&StartPoint>,
        lost: impl Future<Output = Option<Lost>>,
    ) -> Result<Result<ExitStatus, Stop>> {
        let (task, options) = (&self.claim["task"], &self.runner.options);
        files::write_private(&workspace.prompt(), &prompt::render(task, &self.claim["context"], start))?;
        let mut key = Value::Null;
        // A replay, after a lost reply, doesn't repeat the secret.
        while key.is_null() {
            key = self.lease.call_for_run("runs.create_key", json!({})).await?["api_key"].take();
        }
        self.lease.call_for_run("runs.progress", json!({"state": "running"})).await?;

        let mut command = Command::new(&options.command[0]);
        command.args(&options.command[1..]).current_dir(workspace.tree()).stdin(File::open(workspace.prompt())?);
        command
            .env("PWD", workspace.tree())
            .env("CHORUS_URL", &self.runner.url)
            .env("CHORUS_PROMPT_FILE", workspace.prompt());
        for (name, value) in [
            ("API_KEY", &key),
            ("TASK_ID", &task["id"]),
            ("RUN_ID", &task["run_id"]),
            ("CLAIM_LOCK", &task["claim_lock"]),
        ] {
            command
                .env(format!("CHORUS_{name}"), value.as_str().with_context(|| format!("the server sent no {name}"))?);
        }

        let runtime = task["max_runtime_seconds"].as_u64().map_or(DEFAULT_RUNTIME, Duration::from_secs);
        let mut stopping = self.runner.stopping.subscribe();
        let stop = async {
            tokio::select! {
                Some(lost) = lost.then(async |lost| { if lost.as_ref()?.may_be_its_own_doing { sleep(GRACE).await } lost }) => Stop::Lost(lost),
                () = sleep_until(self.claimed_at + runtime - LAST_WORD) => Stop::OutOfTime(self.terminate("timed_out", "max_runtime_exceeded").await),
                _ = stopping.wait_for(|is_stopping| *is_stopping) => Stop::RunnerStopping,
                never = self.watch(workspace, start) => never,
            }
        };
        self.output.last_heard.set(Instant::now());
        child::run(command, &self.output, &self.line, stop).await
    }

    /// Reports silence, and keeps the prompt file fresh. What fails is tried again at the next look.
    async fn watch(&self, workspace: &Workspace, start: Option<&StartPoint>) -> Stop {
        let essence = |task: &Value| {
            ["title", "body", "spawn_hint", "metadata", "comment_count"].map(|field| task[field].clone())
        };
        let (mut shown, mut is_stalled) = (essence(&self.claim["task"]), false);
        loop {
            sleep(Duration::from_millis(250)).await;
            let task = self.task.borrow().clone();
            let is_silent =
                self.output.last_heard.get().elapsed().as_secs() >= self.runner.options.stall_seconds.into();
            // Progress would take back a submission that the agent has made.
            if is_silent != is_stalled && !task["claim_expires"].is_null() {
                let progress = json!({"state": if is_silent { "stalled" } else { "running" }});
                let _ = self.lease.call_for_run("runs.progress", progress).await;
                is_stalled = is_silent;
            }
            if essence(&task) != shown
                && let Ok(context) = self.lease.call("tasks.context", json!({"task_id": task["id"]})).await
                && files::write_private(&workspace.prompt(), &prompt::render(&task, &context, start)).is_ok()
            {
                shown = essence(&task);
            }
        }
    }

    /// The end of the output goes with it, for the next attempt.
    pub async fn terminate(&self, state: &str, reason: &str) -> Result<String> {
        let reason = &reason[..reason.floor_char_boundary(4096)];
        self.lease
            .call_for_run(
                "runs.terminate",
                json!({"state": state, "termination_reason": reason, "summary": self.output.everything()}),
            )
            .await?;
        Ok(format!("{state}: {reason}"))
    }

    async fn release(&self, reason: &str, delay_seconds: u32) -> Result<String> {
        let task = &self.claim["task"];
        let release = json!({"task_id": task["id"], "claim_lock": task["claim_lock"], "reason": reason,
            "summary": self.output.everything(), "retry_after_seconds": delay_seconds});
        self.lease.call("tasks.release", release).await?;
        Ok(format!("released: {reason}"))
    }
}
