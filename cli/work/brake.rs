//! Pausing the runner when its agent fails for reasons that have nothing to do with the tasks.

use std::time::Duration;

use tokio::time::Instant;

const QUICK_FAILURES: usize = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(15 * 60);

/// How an attempt went, as far as the agent's health goes.
pub enum Health {
    Worked,
    /// With the task's id.
    FailedQuickly(String),
    AskedToWait,
    Unknown,
}

pub struct Brake {
    first_pause: Duration,
    /// Pauses since the agent last worked.
    pauses: u32,
    quick_failures: Vec<String>,
    resumes_at: Instant,
}

impl Brake {
    pub fn new(pause_seconds: u32) -> Self {
        Self {
            first_pause: Duration::from_secs(pause_seconds.into()),
            pauses: 0,
            quick_failures: Vec::new(),
            resumes_at: Instant::now(),
        }
    }

    pub fn resumes_at(&self) -> Instant {
        self.resumes_at
    }

    /// After a pause, one task finds out whether the agent works again.
    pub fn slots(&self, jobs: usize) -> usize {
        if self.pauses > 0 { 1 } else { jobs }
    }

    /// Several tasks have failed in a row, so another quick failure says nothing about its task.
    pub fn suspects_the_agent(&self) -> bool {
        self.pauses > 0 && self.quick_failures.iter().any(|task| *task != self.quick_failures[0])
    }

    /// Returns what to tell the user, if this starts a pause.
    pub fn record(&mut self, health: Health) -> Option<String> {
        let why = match health {
            Health::Unknown => return None,
            Health::Worked => {
                (self.pauses, self.quick_failures) = (0, Vec::new());
                return None;
            }
            Health::AskedToWait => "the agent exited 75",
            Health::FailedQuickly(task) => {
                self.quick_failures.push(task);
                (self.quick_failures.len() >= QUICK_FAILURES).then_some("the agent keeps failing quickly")?
            }
        };
        if self.resumes_at > Instant::now() {
            return None;
        }
        let pause = (self.first_pause * 2u32.pow(self.pauses.min(10))).min(LONGEST_PAUSE.max(self.first_pause));
        (self.pauses, self.resumes_at) = (self.pauses + 1, Instant::now() + pause);
        Some(format!("Pausing for {} s: {why}.", pause.as_secs()))
    }
}
