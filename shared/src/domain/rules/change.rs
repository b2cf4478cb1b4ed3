//! One task being changed, and everything that has to be committed with it.
//!
//! A rule that refuses may leave the change half made, so a refused change is thrown away.

use std::{collections::BTreeMap, fmt::Display};

use crate::domain::{
    Checkout, Comment, Event, EventKind, LedgerEntry, LongTexts, Name, Result, Run, RunId, RunState, Task, TaskState,
    Text, Time,
};

#[derive(Clone, Debug)]
pub struct Change {
    pub task: Task,
    pub now: Time,
    pub actor: Name,
    pub events: Vec<Event>,
    pub texts: LongTexts,
    pub ended_runs: Vec<Run>,
    pub checkouts: BTreeMap<u32, Checkout>,
    pub comment: Option<Comment>,
    pub ledger_entry: Option<LedgerEntry>,
    /// Opening the task found its lease expired and ended that run.
    pub lapsed: bool,
    was_terminal: bool,
    /// The digests of the long texts that the task had when it was opened.
    earlier_texts: Vec<String>,
    /// The state that the task's events have reported so far.
    announced: Option<TaskState>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunTransition {
    Started,
    Ended(RunState),
}

impl Change {
    /// Every reader and writer comes through here, so none ever sees an expired lease as live.
    pub fn open(task: Task, actor: Name, now: Time) -> Self {
        let mut change = Self {
            was_terminal: task.is_terminal(),
            earlier_texts: task.replaceable_texts().filter_map(Text::digest).map(str::to_owned).collect(),
            announced: (task.version > 0).then(|| task.state()),
            task,
            now,
            actor: Name::system(),
            events: Vec::new(),
            texts: LongTexts::default(),
            ended_runs: Vec::new(),
            checkouts: BTreeMap::new(),
            comment: None,
            ledger_entry: None,
            lapsed: false,
        };
        change.lapsed = change.end_expired_run();
        change.actor = actor;
        change
    }

    /// The runs that this change starts or ends, in order.
    pub fn run_transitions(&self) -> impl Iterator<Item = RunTransition> {
        self.events.iter().filter_map(|event| match event.kind {
            EventKind::TaskClaimed => Some(RunTransition::Started),
            _ => event.run_ending().map(RunTransition::Ended),
        })
    }

    /// The task has just ended, and its dependents don't know yet.
    pub fn releases_dependents(&self) -> bool {
        !self.was_terminal && self.task.is_terminal() && !self.task.dependents.is_empty()
    }

    /// The digests of the long texts that this change has replaced or pushed out.
    pub fn dropped_texts(&self) -> impl Iterator<Item = &String> {
        let is_kept = |digest: &str| {
            let mut texts = self.task.replaceable_texts().chain(self.ended_runs.iter().flat_map(Run::texts));
            texts.any(|text| text.digest() == Some(digest))
        };
        self.earlier_texts.iter().filter(move |digest| !is_kept(digest))
    }

    /// The live run, or one that this change ended.
    pub fn run(&self, attempt: u32) -> Option<&Run> {
        self.task.run.iter().chain(&self.ended_runs).find(|run| run.attempt == attempt)
    }

    pub(super) fn run_mut(&mut self, attempt: u32) -> Result<&mut Run> {
        let mut runs = self.task.run.iter_mut().chain(&mut self.ended_runs);
        runs.find(|run| run.attempt == attempt).ok_or_else(|| RunId::of(&self.task.id, attempt).not_found())
    }

    pub(super) fn record(&mut self, kind: EventKind) -> &mut Event {
        self.task.version += 1;
        self.task.updated_at = self.now;
        self.events.push_mut(Event {
            version: self.task.version,
            kind,
            actor: self.actor.clone(),
            attempt: self.task.run.as_ref().map(|run| run.attempt),
            subject: None,
            from: None,
            to: None,
            reason: None,
        })
    }

    /// Records an event whose states are the task's.
    pub(super) fn announce(&mut self, kind: EventKind) -> &mut Event {
        let state = self.task.state();
        let from = self.announced.replace(state);
        self.record(kind).moved(from, state)
    }

    /// Records that the edges have blocked or freed the task, if they have.
    pub(super) fn announce_readiness(&mut self) {
        let state = self.task.state();
        if self.announced.is_some_and(|announced| announced != state) {
            self.announce(if state == TaskState::Blocked { EventKind::TaskBlocked } else { EventKind::TaskUnblocked });
        }
    }

    pub fn announce_creation(&mut self) {
        self.announce(EventKind::TaskCreated);
    }

    pub fn was_unblocked(&self) -> bool {
        self.events.iter().any(|event| event.kind == EventKind::TaskUnblocked)
    }
}

impl Event {
    pub(super) fn moved<State: Display>(&mut self, from: Option<State>, to: State) -> &mut Self {
        self.from = from.map(|state| state.to_string());
        self.to = Some(to.to_string());
        self
    }

    pub(super) fn about(&mut self, subject: impl Display) -> &mut Self {
        self.subject = Some(subject.to_string());
        self
    }

    pub(super) fn during(&mut self, attempt: u32) -> &mut Self {
        self.attempt = Some(attempt);
        self
    }
}
