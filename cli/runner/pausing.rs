//! Pausing what an attempt's ending has shown to be at fault, and telling the server how the runner stands.

use std::time::Duration;

use chorus_shared::{
    commands::runs::report_runner::ReportRunner,
    domain::{Excuse, Label, Location, RunnerPause, RunnerPresence, TaskId, Time, limits},
    engine::{Clock, SystemClock},
    views::TaskView,
};
use tokio::time::timeout;

use super::{
    Runner,
    agents::Agent,
    fault::{Setback, Verdict},
    pauses::{Assignment, LONGEST_PAUSE_SECONDS, Subject},
};
use crate::{
    machine::{display::as_reason, output::cut_to, process_label},
    terminal,
};

/// A task that is put off comes back this much after the pause, so that another one is tried first.
const HEAD_START_SECONDS: u32 = 2;
const REPORT_EVERY: Duration = Duration::from_secs(limits::RUNNER_PRESENCE_SECONDS as u64 / 3);
const TIME_TO_WITHDRAW: Duration = Duration::from_secs(2);

impl Runner {
    pub(super) fn note_success(&self, assignment: Assignment) {
        for subject in assignment.subjects() {
            self.pauses.borrow_mut().note_success(subject, SystemClock.now());
        }
    }

    pub(super) fn note_setback(&self, assignment: Assignment, task: &TaskId, setback: &Setback, verdict: &Verdict) {
        match verdict {
            Verdict::Excused { .. } if matches!(setback, Setback::BranchMoved) => {}
            Verdict::Excused { excuse, reason, resets_at } => {
                if let Some(subject) = assignment.subject_of(*excuse) {
                    self.pause(subject, *excuse, reason, *resets_at);
                }
            }
            Verdict::Failure { reason, .. } if matches!(setback, Setback::AgentFailed(it) if it.was_quick) => {
                let is_one_too_many = self.pauses.borrow_mut().note_quick_failure(assignment.agent(), task);
                if is_one_too_many {
                    let reason = format!("it has failed quickly several times in a row; the last time, {reason}");
                    self.pause(assignment.agent(), Excuse::AgentUnavailable, &reason, None);
                }
            }
            Verdict::Failure { .. } | Verdict::AlreadyEnded { .. } if setback.shows_the_agent_works() => {
                self.note_success(assignment)
            }
            Verdict::Failure { .. } | Verdict::AlreadyEnded { .. } => {}
        }
    }

    fn pause(&self, subject: Subject, excuse: Excuse, reason: &str, resets_at: Option<Time>) {
        let now = SystemClock.now();
        if let Some(until) = self.pauses.borrow_mut().pause(subject, excuse, reason, resets_at, now) {
            let length = terminal::age(until.seconds_since(now));
            self.shift.display.say(&format!("Pausing {} for {length}: {reason}", self.name_of(subject)));
            self.state_changed.notify_one();
        }
    }

    /// How many seconds an excused task has to wait. One that is excused again and again would otherwise be first in
    /// line after every pause, and keep all the others out.
    pub(super) fn put_off(&self, assignment: Assignment, excuse: Excuse, has_to_wait: bool) -> u32 {
        let now = SystemClock.now();
        let subject = assignment.subject_of(excuse);
        let has_stand_in = subject == Some(assignment.agent()) && self.available_agent().is_some();
        let paused_until = subject.and_then(|subject| self.pauses.borrow().paused_until(subject, now));
        let Some(until) = paused_until.filter(|_| has_to_wait && !has_stand_in) else { return 0 };
        let seconds = until.seconds_since(now).clamp(0, LONGEST_PAUSE_SECONDS.into()) as u32 + HEAD_START_SECONDS;
        self.put_off_until.update(|latest| latest.max(now.plus_seconds(seconds + 1)));
        seconds
    }

    /// Keeps `--until-idle` waiting for the retry of a task whose run this runner has ended.
    pub(super) fn expect_back(&self, task: &TaskView) {
        if let Some(retry_at) = task.retry_at.filter(|_| task.hold.is_none()) {
            self.put_off_until.update(|latest| latest.max(retry_at.plus_seconds(1)));
        }
    }

    /// Whether nothing can be taken until a person logs in, installs the agent or mends the base.
    pub(super) fn is_paused_for_a_person(&self) -> bool {
        let pauses = self.pauses.borrow();
        let is_lasting = |excuse| matches!(excuse, Excuse::Login | Excuse::AgentUnavailable | Excuse::BrokenBase);
        let lasting = pauses.in_force(SystemClock.now()).filter(|(_, pause)| is_lasting(pause.excuse));
        let stuck = Vec::from_iter(lasting.map(|(subject, _)| subject));
        (0..self.agents.len()).all(|index| stuck.contains(&Subject::Agent(index)))
            || (0..self.repos.len()).all(|index| stuck.contains(&Subject::Repo(index)))
    }

    fn name_of(&self, subject: Subject) -> String {
        match subject {
            Subject::Runner => "all work".into(),
            Subject::Agent(index) => self.agents[index].label(),
            Subject::Repo(index) => self.repos[index].path.display().to_string(),
        }
    }

    pub(super) async fn keep_reporting(&self) {
        loop {
            let report = ReportRunner {
                pauses: Some(self.pauses_in_force()),
                presence: Some(self.presence()),
                ..self.farewell()
            };
            if let Err(error) = self.client.call(report).await {
                self.shift.display.say(&format!("`chorus status` won't show this runner: {error:#}"));
            }
            let _ = timeout(REPORT_EVERY, self.state_changed.notified()).await;
        }
    }

    /// A runner that has gone is not waiting for anything.
    pub async fn withdraw(&self) {
        let _ = timeout(TIME_TO_WITHDRAW, self.client.call(self.farewell())).await;
    }

    fn presence(&self) -> RunnerPresence {
        let agents = Vec::from_iter(self.agents.iter().map(Agent::label)).join(", ");
        RunnerPresence {
            agents: Label(cut_to(&agents, limits::LABEL_CHARS)),
            repos: self.repos.iter().flat_map(|repo| &repo.names).cloned().map(Location).collect(),
            needs_repo: self.options.is_part_of_up,
            jobs: self.options.jobs.into(),
            working: self.pauses.borrow().attempts() as u32,
        }
    }

    fn pauses_in_force(&self) -> Vec<RunnerPause> {
        let pauses = self.pauses.borrow();
        let described = pauses.in_force(SystemClock.now()).map(|(subject, pause)| RunnerPause {
            subject: Label(cut_to(&self.name_of(subject), limits::LABEL_CHARS)),
            excuse: pause.excuse,
            detail: as_reason(&pause.reason),
            until: pause.until,
        });
        described.take(limits::PAUSES_PER_RUNNER).collect()
    }

    fn farewell(&self) -> ReportRunner {
        ReportRunner { ring: self.ring.clone(), runner: process_label(), pauses: None, presence: None }
    }
}
