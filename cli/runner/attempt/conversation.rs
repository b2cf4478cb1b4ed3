//! What this machine remembers of a task from one attempt to the next.

use std::{fs, path::PathBuf};

use chorus_shared::domain::{DeliveryKind, KeyMask, Usage, digest, rules::LEASE_EXPIRED, to_json};
use serde::{Deserialize, Serialize};

use super::{Attempt, preparation::Prepared};
use crate::{
    files,
    machine::{git::Saved, output::cut_to, script::ScriptLog},
    runner::workspace::Workspace,
};

/// It leaves room in a summary for a line of the runner's own.
const ANSWER_BYTES: usize = 48 * 1024;

pub struct Conversation {
    file: PathBuf,
    memory: Memory,
    /// In this attempt.
    has_had_turn: bool,
    /// What the agent said at the end of each turn of this attempt.
    answer: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Memory {
    agent: String,
    /// The agent's own id for the conversation.
    id: Option<String>,
    /// What runs have been charged for the conversation.
    charged: Usage,
    finished: Option<Finished>,
}

/// The agent has finished, and its work has yet to be handed in.
#[derive(Serialize, Deserialize)]
struct Finished {
    attempt: u32,
    answer: String,
    tip: Option<String>,
    /// A digest of what the agent was asked.
    request: String,
}

impl Conversation {
    pub(super) fn recall(attempt: &Attempt<'_>, workspace: &Workspace) -> Self {
        let (file, agent) = (workspace.memory_file(), attempt.agent.label());
        let saved = fs::read(&file).ok().filter(|_| attempt.claim.run.attempt_number > 1);
        let mut memory: Memory = saved.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        if memory.agent != agent {
            memory = Memory { agent, finished: memory.finished, ..Memory::default() };
        }
        Self { file, memory, has_had_turn: false, answer: String::new() }
    }

    pub fn id(&self) -> Option<&str> {
        self.memory.id.as_deref()
    }

    /// Whether the agent will remember this attempt's prompt.
    pub fn knows_the_prompt(&self) -> bool {
        self.has_had_turn && self.memory.id.is_some()
    }

    pub fn charged(&self) -> &Usage {
        &self.memory.charged
    }

    pub fn note_turn(&mut self, id: Option<String>, spent: &Usage) {
        self.has_had_turn = true;
        self.memory.id = id.or(self.memory.id.take());
        self.memory.charged = self.memory.charged.plus(spent);
        self.store();
    }

    pub fn answer(&self) -> &str {
        &self.answer
    }

    /// A later turn says only what it mended, so the first one's account is kept.
    pub fn add_answer(&mut self, answer: &str) {
        let joined =
            if self.answer.ends_with(answer) { self.answer.clone() } else { format!("{}\n\n{answer}", self.answer) };
        self.answer = cut_to(&KeyMask::default().apply(joined.trim()), ANSWER_BYTES);
    }

    pub fn start_over(&mut self) {
        self.memory.id = None;
        self.memory.charged = Usage::default();
    }

    pub fn forget(&mut self) {
        let _ = fs::remove_file(&self.file);
    }

    pub(super) fn note_finished(&mut self, attempt: &Attempt<'_>, saved: Option<&Saved>) {
        // With nothing saved, the next attempt could not tell a task that needed no commit from one that lacks it.
        let expects_report = attempt.claim.task.expects == Some(DeliveryKind::Report);
        if saved.is_some_and(|saved| saved.snapshot.is_none() && !expects_report) && self.has_had_turn {
            return;
        }
        self.memory.finished = Some(Finished {
            attempt: attempt.claim.run.attempt_number,
            answer: self.answer.clone(),
            tip: saved.map(|saved| saved.tip.clone()),
            request: request_of(attempt),
        });
        self.store();
    }

    /// The agent may have given the server a summary that it didn't print.
    pub fn note_summary(&mut self, summary: &str) {
        if let Some(finished) = self.memory.finished.as_mut().filter(|finished| finished.answer != summary) {
            finished.answer = summary.to_owned();
            self.store();
        }
    }

    pub fn note_unfinished(&mut self) {
        self.memory.finished = None;
        self.store();
    }

    /// Whether the agent finished in an attempt which was then cut short through no fault of its own. It need not run
    /// again, unless the task or its work has changed since.
    pub(super) async fn recall_finished_work(&mut self, attempt: &Attempt<'_>, prepared: &Prepared<'_>) -> bool {
        let Some(answer) = self.take_finished_answer(attempt, prepared).await else { return false };
        self.answer = answer;
        true
    }

    async fn take_finished_answer(&mut self, attempt: &Attempt<'_>, prepared: &Prepared<'_>) -> Option<String> {
        let finished = self.memory.finished.take().filter(|finished| finished.request == request_of(attempt))?;
        let mut since =
            attempt.claim.context.attempts.iter().filter(|earlier| earlier.run.attempt_number >= finished.attempt);
        if !since.all(|earlier| {
            earlier.run.excuse.is_some() || earlier.run.termination_reason.as_deref() == Some(LEASE_EXPIRED)
        }) {
            return None;
        }
        if let (Some(code), Some(tip)) = (&prepared.code, &finished.tip) {
            let has_the_work = code.checkout.contains(&code.destination.start, tip).await.ok()?;
            if !has_the_work || !code.unmerged.is_empty() {
                return None;
            }
        }
        attempt
            .transcript
            .note(&format!("The agent finished in attempt {}, so it is not run again.", finished.attempt));
        Some(finished.answer)
    }

    fn store(&self) {
        if self.memory.id.is_none() && self.memory.finished.is_none() {
            let _ = fs::remove_file(&self.file);
        } else {
            // Without the file the next attempt starts a new conversation, which is no reason to fail this one.
            let _ = files::write_private(&self.file, &to_json(&self.memory));
        }
    }
}

fn request_of(attempt: &Attempt<'_>) -> String {
    let task = &attempt.claim.task;
    digest(to_json(&(&task.title, &task.body, &task.spawn_hint, task.comment_count, &attempt.claim.context.answers)))
}
