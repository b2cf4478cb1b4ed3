//! Running the agent once, and reading what it prints.

use std::{
    cell::{Cell, RefCell},
    ops::RangeInclusive,
    time::Duration,
};

use anyhow::anyhow;
use chorus_shared::{
    commands::{
        runs::{get::GetRun, progress::ProgressRun},
        tasks::context::GetContext,
    },
    domain::{RunState, Usage, to_json},
    views::TaskView,
};
use tokio::{
    process::Command,
    time::{Instant, sleep},
};

use super::{Attempt, GRACE, Step, conversation::Conversation, preparation::Prepared, prompt};
use crate::{
    files,
    machine::{
        guard::CANNOT_START,
        output::Tail,
        process::{self, Exit},
        script::ScriptLog,
    },
    runner::{
        agents::{AgentError, Listener, Report, Turn},
        fault::{self, AgentFailure, Setback},
    },
};

const LOOK_EVERY: Duration = Duration::from_millis(250);
/// An agent that fails sooner than this may be failing on every task.
const QUICK: Duration = Duration::from_secs(30);
/// Outside the tree, so that it can't be committed by accident.
const PROMPT_FILE: &str = "task.md";
const INPUT_FILE: &str = "input.md";

/// The agent's answer, or how it failed.
type TurnResult = Result<String, AgentFailure>;

impl Attempt<'_> {
    /// `feedback` says why the agent's last work was not accepted.
    pub(super) async fn prompt_agent_and_wait(
        &self,
        prepared: &Prepared<'_>,
        conversation: &mut Conversation,
        feedback: Option<&str>,
    ) -> Step<()> {
        let was_resumed = conversation.id().is_some();
        let mut result = self.run_agent(prepared, conversation, feedback).await?;
        if let Err(failure) = &result
            && was_resumed
            && fault::calls_for_a_new_conversation(failure)
        {
            self.transcript.note("The conversation can't go on, so a new one starts.");
            conversation.start_over();
            result = self.run_agent(prepared, conversation, feedback).await?;
        }
        conversation.add_answer(&result.map_err(Setback::AgentFailed)?);
        Ok(())
    }

    async fn run_agent(
        &self,
        prepared: &Prepared<'_>,
        conversation: &mut Conversation,
        feedback: Option<&str>,
    ) -> Step<TurnResult> {
        let command = self.agent_command(prepared, conversation, feedback)?;
        let verb = if conversation.id().is_some() { "Resuming" } else { "Starting" };
        self.transcript.note(&format!("{verb} {}.", self.agent.label()));
        self.has_run_agent.set(true);
        self.last_output.replace(Tail::for_summary());
        let (began, was_hand_in_waiting) = (Instant::now(), self.is_hand_in_waiting.get());
        let (listener, last_heard) = (RefCell::new(Listener::new(self.agent)), Cell::new(began));
        let spent_before = self.usage.borrow().clone();
        let count = |report: &Report| self.usage.replace(spent_before.plus(&spent_in(report, conversation.charged())));
        let log = |bytes: &[u8]| {
            self.transcript.write(bytes);
            self.last_output.borrow_mut().push(bytes);
        };

        let stop = async {
            tokio::select! {
                () = self.stop.cancelled() => {}
                () = self.until_hopeless(&listener) => {}
                () = self.until_lingering(), if !was_hand_in_waiting => {}
                () = self.keep_server_and_prompt_current(prepared, &last_heard) => {}
            }
        };
        let exit = process::run(command, stop, |stream, bytes| {
            last_heard.set(Instant::now());
            let mut listener = listener.borrow_mut();
            listener.hear(stream, bytes, log);
            count(&listener.report);
        });
        let exit = exit.await;
        if let Some(dialect) = self.agent.dialect() {
            dialect.tidy(&prepared.tree);
        }
        let exit = exit?;
        let heard = listener.into_inner().finish(log);
        count(&heard.report);
        // The two streams are read side by side, so a flood of output may have pushed out the error that followed it.
        if !heard.is_named && !self.last_output.borrow().text().contains(&heard.complaint) {
            self.last_output.borrow_mut().push(heard.complaint.as_bytes());
        }
        conversation.note_turn(heard.report.conversation.clone(), &spent_in(&heard.report, conversation.charged()));

        let exit_code = match exit {
            Exit::Stopped if self.stop.is_cancelled() => return Err(anyhow!("the agent was stopped").into()),
            Exit::Stopped => None,
            Exit::Code(code) => Some(code),
        };
        if exit_code == Some(0) && !heard.report.has_failed {
            return Ok(Ok(heard.answer));
        }
        let run = self.require_live(self.call(GetRun { run_id: self.claim.run.id.clone() }).await?)?;
        if run.hand_in_waiting && !was_hand_in_waiting {
            return Ok(Ok(heard.answer));
        }
        let resets_at = heard.report.limit_resets_at;
        let could_not_be_run = exit_code == Some(CANNOT_START.into()) && heard.complaint.starts_with("can't start");
        let never_started = could_not_be_run || (heard.is_named && !heard.report.has_begun);
        let complaint = Some(heard.complaint).filter(|text| never_started && !text.is_empty());
        let error = heard.report.error.or(complaint.map(|message| AgentError { status: None, message, resets_at }));
        let error = error.map(|error| AgentError { resets_at, ..error });
        Ok(Err(AgentFailure { exit_code, error, never_started, was_quick: began.elapsed() < QUICK }))
    }

    fn agent_command(
        &self,
        prepared: &Prepared<'_>,
        conversation: &Conversation,
        feedback: Option<&str>,
    ) -> Step<Command> {
        let (claim, prompt_file) = (&self.claim, prepared.folder.join(PROMPT_FILE));
        let prompt = prompt::render(&claim.task, &claim.run, &claim.context, prepared.code.as_ref(), self.agent);
        let input = match feedback {
            Some(feedback) if conversation.knows_the_prompt() => feedback.to_owned(),
            Some(feedback) => format!("{prompt}\n{feedback}"),
            None => prompt.clone(),
        };
        if feedback.is_none() || !prompt_file.exists() {
            std::fs::write(&prompt_file, prompt)?;
        }
        std::fs::write(prepared.folder.join(INPUT_FILE), input)?;

        let check = prepared.code.as_ref().and_then(|code| code.project.check.as_deref());
        let turn = Turn { tree: &prepared.tree, settings_folder: &prepared.folder, check, resume: conversation.id() };
        let mut command = self.agent.command(&turn)?;
        process::set_input(&mut command, &prepared.folder.join(INPUT_FILE));
        command.env("PATH", self.runner.workspaces.search_path()).env("CHORUS_PROMPT_FILE", prompt_file);
        command.env("CHORUS_URL", self.runner.client.url()).env("CHORUS_API_KEY", &prepared.key);
        command.env("CHORUS_TASK_ID", claim.task.id.as_str()).env("CHORUS_RUN_ID", claim.run.id.as_str());
        // Or git, run in a plain folder, would find any repository that the folder happens to be inside.
        command.env("GIT_CEILING_DIRECTORIES", &prepared.folder);
        command.env("CHORUS_CLAIM_LOCK", claim.run.claim_lock.to_string());
        Ok(command)
    }

    /// Finishes when the agent has had nothing but refusals from its provider for too long.
    async fn until_hopeless(&self, listener: &RefCell<Listener>) {
        let options = &self.runner.options;
        // Silence after one error may be a long answer on its way, so it gets more time than a series of errors.
        let is_hopeless = |errors: &RangeInclusive<Instant>| {
            *errors.end() - *errors.start() >= options.patience_with_provider()
                || errors.end().elapsed() >= options.stall_after()
        };
        while !listener.borrow().report.error_times.as_ref().is_some_and(is_hopeless) {
            sleep(LOOK_EVERY).await;
        }
        listener.borrow_mut().note_stopped();
        self.transcript.note("The agent's provider keeps failing, so the agent is stopped.");
    }

    /// Finishes when the agent has said that it is done, and has not exited.
    async fn until_lingering(&self) {
        while !self.is_hand_in_waiting.get() {
            sleep(LOOK_EVERY).await;
        }
        sleep(GRACE).await;
    }

    /// Reports silence, and rewrites the prompt file when the task changes. What fails is tried again at the next look.
    async fn keep_server_and_prompt_current(&self, prepared: &Prepared<'_>, last_heard: &Cell<Instant>) {
        let essence =
            |task: &TaskView| to_json(&(&task.title, &task.body, &task.spawn_hint, &task.metadata, task.comment_count));
        let (mut shown, mut is_stalled) = (essence(&self.claim.task), false);
        loop {
            sleep(LOOK_EVERY).await;
            let is_silent = last_heard.get().elapsed() >= self.runner.options.stall_after();
            if is_silent != is_stalled {
                let state = if is_silent { RunState::Stalled } else { RunState::Running };
                let _ =
                    self.call(ProgressRun { run_id: self.claim.run.id.clone(), state, note: None, usage: None }).await;
                is_stalled = is_silent;
            }
            if let Some(task) = self.renewed_task.take().filter(|task| essence(task) != shown)
                && let Ok(context) = self.call(GetContext { task_id: task.id.clone() }).await
            {
                let prompt = prompt::render(&task, &self.claim.run, &context, prepared.code.as_ref(), self.agent);
                if files::write_private(&prepared.folder.join(PROMPT_FILE), &prompt).is_ok() {
                    shown = essence(&task);
                }
            }
        }
    }
}

/// Some agents end a turn with totals that include the conversation's earlier turns.
fn spent_in(report: &Report, charged: &Usage) -> Usage {
    match &report.conversation_usage {
        Some(total) => total.since(charged).at_least(&report.usage),
        None => report.usage.clone(),
    }
}
