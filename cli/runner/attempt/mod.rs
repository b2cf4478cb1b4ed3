//! One claimed task, from its checkout to its ending. [`Attempt::work`] has the steps.
//!
//! Every step runs under one token, `stop`. Losing the lease, the time limit and Ctrl-C all cancel it.

mod base;
mod check;
mod conversation;
mod ending;
mod finder;
mod hand_in;
mod inspection;
mod lease;
mod preparation;
mod prompt;
mod start_point;
mod turn;

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    time::Duration,
};

use anyhow::Context as _;
use chorus_shared::{
    contract::Call,
    domain::Usage,
    views::{ClaimedView, Context, RunView, TaskView},
};
use futures_util::future::join4;
use tokio::{
    sync::OnceCell,
    time::{Instant, sleep, sleep_until},
};
use tokio_util::sync::CancellationToken;

use self::{conversation::Conversation, inspection::Work, preparation::Prepared};
use super::{Assignment, Runner, agents::Agent, fault::Setback, transcript::Transcript, workspace::Workspace};
use crate::machine::{
    git::{Origin, Repo},
    output::Tail,
};

const DEFAULT_RUNTIME: Duration = Duration::from_secs(4 * 3600);
/// The runner ends a run this much ahead of the server, which would end it without its output.
const LAST_WORD: Duration = Duration::from_millis(500);
/// An agent that has ended or handed in its own run gets this long to wind down.
const GRACE: Duration = Duration::from_secs(30);
/// How often failing work goes back to the agent.
const SECOND_CHANCES: u32 = 2;

type Step<T> = Result<T, Setback>;

/// What the server gave with the task.
pub struct Claim {
    pub task: TaskView,
    pub run: RunView,
    pub context: Context,
}

struct Attempt<'a> {
    runner: &'a Runner,
    claim: Claim,
    assignment: Assignment,
    agent: &'a Agent,
    repo: Option<&'a Repo>,
    transcript: Transcript,
    claimed_at: Instant,
    stop: CancellationToken,
    /// Why `stop` was cancelled.
    interruption: RefCell<Option<Setback>>,
    /// Set once the ending has been reported, to the same in words.
    ending: OnceCell<String>,
    is_waiting_on_origin: Cell<bool>,
    /// The task as the last heartbeat showed it.
    renewed_task: RefCell<Option<TaskView>>,
    /// The agent has told the server that it is done.
    is_hand_in_waiting: Cell<bool>,
    has_run_agent: Cell<bool>,
    /// The refs of earlier attempts' snapshots.
    snapshots_on_origin: RefCell<Vec<String>>,
    usage: RefCell<Usage>,
    reported_usage: RefCell<Option<Usage>>,
    /// What the agent or the check printed last, for the next attempt to read.
    last_output: RefCell<Tail>,
    /// The end of what the check printed, by commit.
    check_outputs: RefCell<HashMap<String, String>>,
}

impl Claim {
    pub fn of(reply: ClaimedView) -> Option<Self> {
        Some(Self { task: reply.task?, run: reply.run?, context: reply.context? })
    }
}

pub async fn run(runner: &Runner, claim: Claim, assignment: Assignment) {
    let terminal_line = runner.shift.display.live_line(&claim.task.title.0);
    let attempt = Attempt {
        runner,
        transcript: Transcript::new(runner.client.clone(), claim.run.id.clone(), terminal_line),
        claim,
        assignment,
        agent: &runner.agents[assignment.agent],
        repo: assignment.repo.map(|index| &runner.repos[index]),
        claimed_at: Instant::now(),
        stop: CancellationToken::new(),
        interruption: RefCell::default(),
        ending: OnceCell::new(),
        is_waiting_on_origin: Cell::new(false),
        renewed_task: RefCell::default(),
        is_hand_in_waiting: Cell::new(false),
        has_run_agent: Cell::new(false),
        snapshots_on_origin: RefCell::default(),
        usage: RefCell::default(),
        reported_usage: RefCell::default(),
        last_output: RefCell::new(Tail::for_summary()),
        check_outputs: RefCell::default(),
    };
    attempt.say("started");
    let watching = join4(
        attempt.watch_lease(),
        attempt.watch_time_limit(),
        attempt.watch_runner(),
        attempt.transcript.keep_sending(),
    );
    tokio::select! {
        () = Box::pin(attempt.carry_out()) => {}
        _ = watching => {}
    }
    runner.pauses.borrow_mut().stop_using(assignment);
    runner.state_changed.notify_one();
}

impl<'a> Attempt<'a> {
    async fn carry_out(&self) {
        let mut workspace = match self.take_workspace().await {
            Ok(workspace) => workspace,
            Err(setback) => return self.end(Err(self.cause_of(setback)), None).await,
        };
        let mut conversation = Conversation::recall(self, &workspace);
        let outcome = self.work(&mut workspace, &mut conversation).await.map_err(|setback| self.cause_of(setback));
        // From here on, not even the time limit changes the outcome.
        self.stop.cancel();
        match &outcome {
            Ok(_) => self.drop_needless_snapshots(&workspace).await,
            Err(setback) => self.rescue_work(&mut workspace, setback).await,
        }
        self.end(outcome, Some(&mut conversation)).await;
        workspace.clear_up(self.runner).await;
    }

    /// Returns how the run stands once it is handed in, in words.
    async fn work(&self, workspace: &mut Workspace, conversation: &mut Conversation) -> Step<String> {
        let prepared = self.prepare(workspace).await?;
        if !conversation.recall_finished_work(self, &prepared).await {
            self.prompt_agent_and_wait(&prepared, conversation, None).await?;
        }
        let mut work = self.collect(&prepared, workspace, conversation).await?;
        if self.needs_reminder_to_commit(&work) {
            work = self.send_back(&prepared, workspace, conversation, prompt::ABOUT_UNCOMMITTED_FILES).await?;
        }
        let mut chances_left = SECOND_CHANCES;
        while let Some(objection) = self.objection_to(&prepared, &work).await? {
            if chances_left == 0 || !objection.is_worth_sending_back {
                return Err(self.give_up_on(&prepared, &work, objection).await?);
            }
            chances_left -= 1;
            work = self.send_back(&prepared, workspace, conversation, &objection.feedback).await?;
        }
        self.hand_in(&prepared, &work).await
    }

    async fn send_back(
        &self,
        prepared: &Prepared<'_>,
        workspace: &mut Workspace,
        conversation: &mut Conversation,
        feedback: &str,
    ) -> Step<Work> {
        conversation.note_unfinished();
        workspace.saved = None;
        self.prompt_agent_and_wait(prepared, conversation, Some(feedback)).await?;
        self.collect(prepared, workspace, conversation).await
    }

    async fn watch_lease(&self) {
        let loss = self.keep_lease().await;
        if loss.may_be_the_agents_doing() {
            sleep(GRACE).await;
        }
        self.interrupt(loss);
    }

    async fn watch_time_limit(&self) {
        let limit = self.claim.task.max_runtime_seconds.map(|seconds| Duration::from_secs(seconds.into()));
        sleep_until(self.claimed_at + limit.unwrap_or(DEFAULT_RUNTIME) - LAST_WORD).await;
        if !self.stop.is_cancelled() {
            let out_of_time = || Setback::OutOfTime { was_waiting_on_origin: self.is_waiting_on_origin.get() };
            self.interrupt(out_of_time());
            self.report_setback(&out_of_time()).await;
        }
    }

    async fn watch_runner(&self) {
        self.runner.shift.stopping.cancelled().await;
        self.interrupt(Setback::RunnerStopped);
    }

    fn interrupt(&self, why: Setback) {
        self.interruption.borrow_mut().get_or_insert(why);
        self.stop.cancel();
    }

    /// A step that was stopped doesn't know why.
    fn cause_of(&self, setback: Setback) -> Setback {
        self.interruption.take().unwrap_or(setback)
    }

    /// Waits out an outage, for as long as the attempt lasts.
    async fn call<Kind, Input: Call<Kind>>(&self, input: Input) -> anyhow::Result<Input::Reply> {
        self.stop.run_until_cancelled(self.runner.client.call(input)).await.context("it was stopped")?
    }

    fn origin(&self, repo: &'a Repo) -> Origin<'_> {
        let longest_silence = self.runner.options.patience_with_origin();
        Origin { repo, git: repo.git(&self.stop), longest_silence, is_waiting: &self.is_waiting_on_origin }
    }

    fn say(&self, what: &str) {
        self.runner.shift.display.say(&format!("{}  {}: {what}", self.claim.task.id, self.claim.task.title.0));
    }

    /// None until an agent has reported some.
    fn usage(&self) -> Option<Usage> {
        Some(self.usage.borrow().clone()).filter(|usage| Usage { model: None, ..usage.clone() } != Usage::default())
    }
}
