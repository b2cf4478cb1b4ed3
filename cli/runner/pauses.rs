//! What the runner has stopped using, because it fails for reasons that have nothing to do with the tasks.
//!
//! A pause doubles each time that the trouble is found to be still there. When one is over, a single attempt finds out.

use std::collections::{BTreeMap, BTreeSet};

use chorus_shared::domain::{Excuse, TaskId, Time};

const QUICK_FAILURES: usize = 3;
pub const LONGEST_PAUSE_SECONDS: u32 = 15 * 60;
/// No provider's limit lasts longer, so a later reset is a mistake.
const LATEST_RESET_SECONDS: u32 = 8 * 24 * 3600;

/// What can be paused. Agents and repositories are numbered as the runner lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Runner,
    Agent(usize),
    Repo(usize),
}

/// What an attempt uses.
#[derive(Clone, Copy)]
pub struct Assignment {
    pub agent: usize,
    pub repo: Option<usize>,
}

impl Assignment {
    pub fn agent(self) -> Subject {
        Subject::Agent(self.agent)
    }

    pub fn subjects(self) -> impl Iterator<Item = Subject> {
        [Subject::Runner, self.agent()].into_iter().chain(self.repo.map(Subject::Repo))
    }

    /// What to pause. None if the trouble is over by the time that it is known.
    pub fn subject_of(self, excuse: Excuse) -> Option<Subject> {
        use Excuse::*;
        match excuse {
            ProviderLimit | ProviderOutage | Login | AgentUnavailable => Some(self.agent()),
            Remote | BrokenBase => self.repo.map(Subject::Repo),
            Machine => Some(self.repo.map_or(Subject::Runner, Subject::Repo)),
            SleepOrOutage | RunnerStopped => None,
        }
    }
}

pub struct Pause {
    pub excuse: Excuse,
    pub reason: String,
    pub until: Time,
    /// Pauses since the subject last worked, this one included.
    count: u32,
}

pub struct Pauses {
    first_seconds: u32,
    latest: BTreeMap<Subject, Pause>,
    attempts_using: BTreeMap<Subject, usize>,
    /// The tasks on which each agent has failed quickly since it last worked.
    quick_failures: BTreeMap<Subject, Vec<TaskId>>,
}

impl Pauses {
    pub fn new(first_seconds: u32) -> Self {
        let first_seconds = first_seconds.max(1);
        Self {
            first_seconds,
            latest: BTreeMap::new(),
            attempts_using: BTreeMap::new(),
            quick_failures: BTreeMap::new(),
        }
    }

    pub fn in_force(&self, now: Time) -> impl Iterator<Item = (Subject, &Pause)> {
        self.latest.iter().filter(move |(_, pause)| pause.until > now).map(|(subject, pause)| (*subject, pause))
    }

    pub fn paused_until(&self, subject: Subject, now: Time) -> Option<Time> {
        self.latest.get(&subject).map(|pause| pause.until).filter(|until| *until > now)
    }

    pub fn is_available(&self, subject: Subject, now: Time) -> bool {
        let is_in_use = self.attempts_using.get(&subject).is_some_and(|count| *count > 0);
        self.latest.get(&subject).is_none_or(|pause| pause.until <= now && !is_in_use)
    }

    /// Whether anything is paused, or has yet to work since it was.
    pub fn has_any(&self) -> bool {
        !self.latest.is_empty()
    }

    /// How many attempts are under way.
    pub fn attempts(&self) -> usize {
        self.attempts_using.get(&Subject::Runner).copied().unwrap_or_default()
    }

    pub fn start_using(&mut self, assignment: Assignment) {
        for subject in assignment.subjects() {
            *self.attempts_using.entry(subject).or_default() += 1;
        }
    }

    pub fn stop_using(&mut self, assignment: Assignment) {
        for subject in assignment.subjects() {
            self.attempts_using.entry(subject).and_modify(|count| *count -= 1);
        }
    }

    /// Returns when the new pause ends, unless the subject was paused already.
    pub fn pause(
        &mut self,
        subject: Subject,
        excuse: Excuse,
        reason: &str,
        resets_at: Option<Time>,
        now: Time,
    ) -> Option<Time> {
        let reset =
            resets_at.filter(|reset| *reset > now).map(|reset| reset.min(now.plus_seconds(LATEST_RESET_SECONDS)));
        if self.paused_until(subject, now).is_some_and(|until| reset.is_none_or(|reset| reset <= until)) {
            return None;
        }
        let earlier = self.latest.get(&subject).map_or(0, |pause| pause.count);
        let doubled = self.first_seconds.saturating_mul(2u32.saturating_pow(earlier));
        let until = reset.unwrap_or(now.plus_seconds(doubled.min(LONGEST_PAUSE_SECONDS.max(self.first_seconds))));
        self.latest.insert(subject, Pause { excuse, reason: reason.to_owned(), until, count: earlier + 1 });
        Some(until)
    }

    /// An attempt that began before the trouble may still succeed, so this doesn't cut a pause short.
    pub fn note_success(&mut self, subject: Subject, now: Time) {
        self.quick_failures.remove(&subject);
        if self.paused_until(subject, now).is_none() {
            self.latest.remove(&subject);
        }
    }

    /// Returns whether there have now been enough in a row to pause the agent.
    pub fn note_quick_failure(&mut self, agent: Subject, task: &TaskId) -> bool {
        let tasks = self.quick_failures.entry(agent).or_default();
        tasks.push(task.clone());
        tasks.len() >= QUICK_FAILURES
    }

    /// The agent was paused for failing quickly on different tasks, so one more such failure says nothing of its task.
    pub fn suspects(&self, agent: Subject) -> bool {
        let tasks = self.quick_failures.get(&agent).map_or(&[][..], Vec::as_slice);
        tasks.len() >= QUICK_FAILURES && BTreeSet::from_iter(tasks).len() > 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AGENT: Subject = Subject::Agent(0);

    fn pause_seconds(pauses: &mut Pauses, resets_at: Option<Time>, now: Time) -> Option<i64> {
        Some(pauses.pause(AGENT, Excuse::ProviderLimit, "", resets_at, now)?.seconds_since(now))
    }

    #[test]
    fn a_pause_doubles_to_its_ceiling_and_starts_over_after_a_success() {
        let mut pauses = Pauses::new(60);
        let hour = |number: u32| Time::default().plus_seconds(3600 * number);
        let lengths = Vec::from_iter((0..6).filter_map(|number| pause_seconds(&mut pauses, None, hour(number))));
        assert_eq!(lengths, [60, 120, 240, 480, 900, 900]);
        assert_eq!(pause_seconds(&mut pauses, None, hour(5)), None);
        assert_eq!(pause_seconds(&mut pauses, Some(hour(7)), hour(5)), Some(7200));

        pauses.start_using(Assignment { agent: 0, repo: None });
        assert!(!pauses.is_available(AGENT, hour(8)));
        pauses.note_success(AGENT, hour(8));
        assert!(pauses.is_available(AGENT, hour(8)));
        assert_eq!(pause_seconds(&mut pauses, Some(hour(1)), hour(8)), Some(60));
    }
}
