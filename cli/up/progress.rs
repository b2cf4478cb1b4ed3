//! Following the repository's tasks, and showing how far they have got and what they have cost.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    convert::Infallible,
    time::Duration,
};

use anyhow::Result;
use chorus_shared::{
    commands::{
        rings::status::{GetRingStatus, RingStatus},
        tasks::{get::GetTask, list::ListTasks, list_events::ListEvents},
    },
    domain::{Code, EventId, Name, TaskId, TaskState, UsageTotal, limits},
    paging::Paging,
    views::TaskView,
};
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::time::{Instant, sleep};

use super::news::{self, Need};
use crate::{
    client::{Client, Refusal},
    machine::{display::Display, git::Repo},
};

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Usage comes with heartbeats, and a lander's troubles with its reports. Neither is among the ring's events.
const REFRESH_EVERY: Duration = Duration::from_secs(10);
const READS_AT_ONCE: usize = 8;

pub struct Progress<'a> {
    client: Client,
    ring: Name,
    repo: &'a Repo,
    display: Display,
    /// The plan's tasks, and those of the repository that have been unfinished since the start.
    tasks: RefCell<BTreeMap<TaskId, TaskView>>,
    /// The ring's latest events, as of the last look.
    known_events: RefCell<BTreeSet<EventId>>,
}

impl<'a> Progress<'a> {
    pub async fn load(
        client: Client,
        ring: Name,
        repo: &'a Repo,
        planned: Vec<TaskId>,
        display: &Display,
    ) -> Result<Self> {
        let (tasks, known_events) = Default::default();
        let progress = Self { client, ring, repo, display: display.clone(), tasks, known_events };
        progress.read_unfinished().await?;
        let finished = Vec::from_iter(planned.into_iter().filter(|id| !progress.tasks.borrow().contains_key(id)));
        progress.read(finished).await?;
        Ok(progress)
    }

    pub async fn keep_showing(&self) -> Infallible {
        let live_line = self.display.live_line("Progress");
        let (mut told, mut last_done, mut refreshed_at) = (Vec::new(), None, None::<Instant>);
        loop {
            let is_refresh = refreshed_at.is_none_or(|at| at.elapsed() >= REFRESH_EVERY);
            // A look that fails is made up for by the next refresh.
            if let Ok(Some(status)) = self.look(is_refresh).await {
                let needs = news::needs(&status, &self.tasks.borrow());
                for need in needs.iter().filter(|need| need.is_news && !told.contains(&need.command)) {
                    self.display.say(&format!("Waiting for you: {}  {}", need.title, need.detail));
                    self.display.say(&format!("$ {}", need.command));
                }
                told = needs.into_iter().map(|need| need.command).collect();
            }
            if is_refresh {
                refreshed_at = Some(Instant::now());
            }
            let done = Some(self.count(|task| task.completed_at.is_some()));
            if live_line.is_hidden() && done != last_done {
                self.display.say(&format!("So far: {}", self.tally()));
            }
            last_done = done;
            live_line.set_message(self.tally());
            sleep(LOOK_EVERY).await;
        }
    }

    pub async fn summary(&self) -> Result<String> {
        self.read_changes(true).await?;
        let status = self.status().await?;
        let needs = news::needs(&status, &self.tasks.borrow());
        let mut parts = vec![self.tally()];
        parts.extend(news::pauses(&status));
        if !needs.is_empty() {
            parts.push(format!("Waiting:\n{}", Vec::from_iter(needs.iter().map(Need::entry)).join("\n")));
        }
        if self.count(|task| !task.state.is_terminal()) > 0 {
            parts.push("`chorus status` has more. Run `chorus up` again to carry on.".into());
        }
        Ok(parts.join("\n\n"))
    }

    /// None if nothing has changed.
    async fn look(&self, is_refresh: bool) -> Result<Option<RingStatus>> {
        if self.read_changes(is_refresh).await? || is_refresh { self.status().await.map(Some) } else { Ok(None) }
    }

    async fn status(&self) -> Result<RingStatus> {
        self.client.call(GetRingStatus { name: self.ring.clone(), brief: Some(true) }).await
    }

    /// Returns whether there were any. With `is_refresh`, it also reads each task that has a run.
    async fn read_changes(&self, is_refresh: bool) -> Result<bool> {
        let paging = Paging::last(limits::PAGE_ROWS);
        let latest = ListEvents { task_id: None, ring: Some(self.ring.clone()), heartbeats: Some(false), paging };
        let page = self.client.call(latest).await?;
        let known = self.known_events.replace(page.events.iter().map(|event| event.id.clone()).collect());
        let new = Vec::from_iter(page.events.iter().filter(|event| !known.contains(&event.id)));
        let may_have_missed_some = page.end.has_more && new.len() == page.events.len() && !known.is_empty();

        let mut changed = BTreeSet::from_iter(new.iter().map(|event| event.task_id.clone()));
        // The first look's events are from before the start.
        if known.is_empty() {
            changed.retain(|id| self.tasks.borrow().contains_key(id));
        }
        let is_stale = |task: &&TaskView| {
            (is_refresh && task.run_id.is_some()) || (may_have_missed_some && !task.state.is_terminal())
        };
        changed.extend(self.tasks.borrow().values().filter(is_stale).map(|task| task.id.clone()));
        self.read(Vec::from_iter(changed)).await?;
        if may_have_missed_some || known.is_empty() {
            self.read_unfinished().await?;
        }
        Ok(!new.is_empty())
    }

    async fn read(&self, ids: Vec<TaskId>) -> Result<()> {
        let read_one = async |task_id: TaskId| {
            match self.client.call(GetTask { task_id: task_id.clone() }).await {
                Err(error) if Refusal::with_code(&error, Code::TaskNotFound).is_some() => {
                    self.tasks.borrow_mut().remove(&task_id);
                }
                found => self.keep(found?),
            }
            anyhow::Ok(())
        };
        stream::iter(ids).map(read_one).buffer_unordered(READS_AT_ONCE).try_collect().await
    }

    async fn read_unfinished(&self) -> Result<()> {
        for state in [TaskState::Ready, TaskState::Blocked, TaskState::Todo, TaskState::Triage] {
            let mut next = Some(Paging::first(limits::PAGE_ROWS));
            while let Some(paging) = next {
                let (ring, state) = (self.ring.clone(), Some(state));
                let list = ListTasks {
                    ring,
                    state,
                    execution_state: None,
                    assignee: None,
                    search: None,
                    paging: paging.clone(),
                };
                let page = self.client.call(list).await?;
                page.tasks.into_iter().for_each(|task| self.keep(task));
                next = paging.following(page.end);
            }
        }
        Ok(())
    }

    fn keep(&self, task: TaskView) {
        let mut tasks = self.tasks.borrow_mut();
        if task.base_repo.as_ref().is_some_and(|name| self.repo.is_named(&name.0)) {
            tasks.insert(task.id.clone(), task);
        } else {
            tasks.remove(&task.id);
        }
    }

    fn count(&self, is_counted: impl Fn(&TaskView) -> bool) -> usize {
        self.tasks.borrow().values().filter(|task| is_counted(task)).count()
    }

    fn tally(&self) -> String {
        let mut parts =
            vec![format!("{} of {} done", self.count(|task| task.completed_at.is_some()), self.count(|_| true))];
        let others = [
            (self.count(|task| task.claim_expires.is_some()), "being worked on"),
            (self.count(|task| task.run_id.is_some() && task.claim_expires.is_none()), "in review or landing"),
            (self.count(|task| task.hold.is_some()), "held"),
            (self.count(|task| task.state.is_terminal() && task.completed_at.is_none()), "cancelled"),
        ];
        parts.extend(others.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")));
        let spent = self.tasks.borrow().values().filter_map(|task| task.usage.clone()).reduce(UsageTotal::plus);
        let spending = spent.map(|total| format!(" Spent: {}.", total.in_words())).unwrap_or_default();
        format!("{}.{spending}", parts.join(", "))
    }
}
