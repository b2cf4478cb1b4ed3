//! `chorus land`: merges submitted patches into their base branch, and records that.
//!
//! The lander keeps no state that matters. Each look reads the server's queue and the branch afresh, and takes one
//! step, so a lander that is killed or overtaken is put right by the next look of any lander.
//!
//! This file has the loop, and [`step`] has what one look does for one branch.

mod base;
mod chain;
mod culprit;
mod noticing;
mod options;
mod records;
mod reporting;
mod startup;
mod step;
mod testing;
mod vetting;

use std::{
    cell::{Cell, RefCell},
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use anyhow::Result;
use chorus_shared::{
    commands::landing::list::{ListLanding, Submission},
    domain::{Name, TaskId, limits},
    paging::Paging,
};
use tokio::time::{Instant, sleep};

use self::{chain::Merges, noticing::NotLanded, reporting::Reporter, step::Progress, testing::Tester};
use crate::{
    client::Client,
    machine::{git::Repo, shift::Shift},
};

pub use options::{Options, Policy};
pub use startup::{require_branches, require_check, start};

const SHORTEST_WAIT: Duration = Duration::from_millis(100);
const LONGEST_WAIT: Duration = Duration::from_secs(2);
/// How often git is asked about a queue that has not changed. A person may have merged, or cleared their folder.
const ASK_GIT_EVERY: Duration = Duration::from_secs(3);
/// The same if that means asking origin, or if nothing waits.
const ASK_ORIGIN_EVERY: Duration = Duration::from_secs(20);

pub struct Lander {
    options: Options,
    /// It waits out any outage.
    client: Client,
    ring: Name,
    identity: Name,
    repo: Repo,
    shift: Shift,
    reporter: Reporter,
    tester: Tester,
    merges: RefCell<Merges>,
    not_landed: RefCell<NotLanded>,
    rest: Cell<Option<Rest>>,
    /// Only the runner reads it, but every call to origin sets it.
    is_waiting_on_origin: Cell<bool>,
}

enum Selection {
    Submitted,
    /// Those of these tasks that are still submitted.
    Tasks(BTreeSet<TaskId>),
    /// Work that was sent back for the last time. It is only ever noticed, if a person merges it.
    Held,
}

/// A lander that has nothing to do.
#[derive(Clone, Copy)]
pub struct Rest {
    /// When it last did something.
    pub since: Instant,
    /// When its last look began.
    pub last_look: Instant,
}

pub async fn run(options: Options) -> Result<()> {
    let shift = Shift::new()?;
    let lander = start(options, &Client::from_profile()?, &shift).await?;
    let outcome = shift.until_interrupted("Stopping.", lander.work()).await;
    lander.withdraw().await;
    outcome
}

impl Lander {
    /// Works until the shift stops, or with `--until-idle` until nothing can land.
    pub async fn work(&self) -> Result<()> {
        let looking = self.shift.stopping.run_until_cancelled(self.keep_looking());
        let outcome = self.reporter.report_during(looking).await.unwrap_or(Ok(()));
        self.rest.set(None);
        outcome
    }

    pub fn rest(&self) -> Option<Rest> {
        self.rest.get()
    }

    pub async fn withdraw(&self) {
        self.reporter.withdraw(&self.repo.path).await;
    }

    async fn keep_looking(&self) -> Result<()> {
        let (mut last_queue, mut git_is_due_at, mut wait) = (Vec::new(), Instant::now(), SHORTEST_WAIT);
        let mut last_step = Instant::now();
        loop {
            let began = Instant::now();
            let queue = self.read_queue(Selection::Submitted).await?;
            if queue != last_queue {
                wait = SHORTEST_WAIT;
            }
            if queue != last_queue || began >= git_is_due_at {
                self.rest.set(None);
                let with_held = [queue.clone(), self.read_queue(Selection::Held).await?].concat();
                if self.take_steps(&with_held).await == Progress::Made {
                    (last_step, git_is_due_at) = (Instant::now(), began);
                    continue;
                }
                let is_cheap = !with_held.is_empty() && with_held.iter().all(|it| !self.base_of(it).is_on_origin);
                git_is_due_at = Instant::now() + if is_cheap { ASK_GIT_EVERY } else { ASK_ORIGIN_EVERY };
            }
            if self.options.until_idle {
                self.explain_leftovers(&queue);
                return Ok(());
            }
            self.rest.set(Some(Rest { since: last_step, last_look: began }));
            last_queue = queue;
            sleep(wait).await;
            wait = LONGEST_WAIT.min(wait * 2);
        }
    }

    /// This repository's submissions: highest priority first, then oldest.
    async fn read_queue(&self, selection: Selection) -> Result<Vec<Submission>> {
        let (task_ids, held) = match selection {
            Selection::Submitted => (None, None),
            Selection::Tasks(ids) => (Some(ids), None),
            Selection::Held => (None, Some(true)),
        };
        let (mut queue, mut next) = (Vec::new(), Some(Paging::first(limits::PAGE_ROWS)));
        while let Some(paging) = next {
            let list =
                ListLanding { ring: self.ring.clone(), task_ids: task_ids.clone(), held, paging: paging.clone() };
            let page = self.client.call(list).await?;
            queue.extend(page.submissions.into_iter().filter(|submission| self.repo.is_named(&submission.base_repo.0)));
            next = paging.following(page.end);
        }
        queue.sort_by_key(|submission| {
            (Reverse(submission.priority), submission.created_at, submission.task_id.clone())
        });
        Ok(queue)
    }

    /// One step for each base branch.
    async fn take_steps(&self, queue: &[Submission]) -> Progress {
        let mut by_base = BTreeMap::<_, Vec<_>>::new();
        for submission in queue {
            by_base.entry(self.base_of(submission)).or_default().push(submission);
        }
        let mut progress = Progress::None;
        self.reporter.begin_look();
        for (base, submissions) in &by_base {
            match self.take_step(base, submissions).await {
                Ok(Progress::Made) => progress = Progress::Made,
                Ok(Progress::None) => {}
                Err(error) => {
                    let due = submissions.iter().copied().filter(|submission| self.is_due(submission));
                    self.reporter.obstruct(&Vec::from_iter(due), &format!("{error:#}"));
                }
            }
        }
        self.reporter.end_look();
        if !queue.iter().any(|submission| self.is_due(submission)) {
            self.merges.take();
            self.tester.forget_all();
        }
        progress
    }

    fn explain_leftovers(&self, queue: &[Submission]) {
        self.shift.display.say(&match queue.len() {
            0 => "Nothing is left to land.".into(),
            left => format!("Nothing more can land. Left waiting: {left}. `chorus status` lists them."),
        });
    }

    fn say_of(&self, submission: &Submission, what: &str) {
        self.shift.display.say(&format!("{}  {}: {what}", submission.task_id, submission.title));
    }
}
