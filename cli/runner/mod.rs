//! `chorus work`: takes tasks, runs an agent on each in a checkout of its own, and hands in what it made.
//!
//! This file has the loop that fills the slots. [`attempt`] has what happens to one task, and [`fault`] decides whose
//! fault it is when that goes wrong.

mod agents;
mod attempt;
mod claiming;
mod fault;
mod options;
mod pauses;
mod pausing;
mod startup;
mod transcript;
mod workspace;

use std::{
    cell::{Cell, RefCell},
    time::Duration,
};

use anyhow::Result;
use chorus_shared::domain::{Name, Time};
use futures_util::{
    FutureExt, StreamExt,
    future::{Fuse, FusedFuture, join},
    stream::FuturesUnordered,
};
use tokio::{
    sync::{Mutex, Notify},
    time::{Instant, sleep},
};

use self::{
    agents::Agent,
    claiming::Offered,
    pauses::{Assignment, Pauses},
    workspace::Workspaces,
};
use crate::{
    client::Client,
    machine::{git::Repo, shift::Shift},
};

pub use options::Options;
pub use startup::start;

const SWEEP_EVERY: Duration = Duration::from_secs(10);
const LOOK_AT_PAUSES_EVERY: Duration = Duration::from_millis(250);
pub const FAREWELL: &str = "Stopping: saving the work and releasing the tasks.";

pub struct Runner {
    options: Options,
    /// It waits out any outage.
    client: Client,
    ring: Name,
    /// In order of preference.
    agents: Vec<Agent>,
    repos: Vec<Repo>,
    workspaces: Workspaces,
    pauses: RefCell<Pauses>,
    state_changed: Notify,
    /// When the last of the tasks that this runner has put off can be taken again.
    put_off_until: Cell<Time>,
    shift: Shift,
    /// Held while a request for a task is out.
    claiming: Mutex<()>,
}

/// A runner that has nothing to do.
#[derive(Clone, Copy)]
pub struct Lull {
    /// When its last attempt ended.
    pub since: Instant,
    /// When it last began to look for something to do.
    pub last_look: Instant,
}

pub async fn run(options: Options) -> Result<()> {
    let shift = Shift::new()?;
    let runner = start(options, &Client::from_profile()?, &shift).await?;
    let outcome = shift.until_interrupted(FAREWELL, runner.work(|_| true)).await;
    runner.withdraw().await;
    if outcome.is_ok() && !shift.stopping.is_cancelled() {
        shift.display.say("Nothing is left to take.");
        shift
            .until_interrupted("Stopping.", async {
                shift.unless_stopped(runner.explain_leftovers()).await.transpose()
            })
            .await?;
    }
    outcome
}

impl Runner {
    /// Works until the shift stops. With `--until-idle`, it also returns in a lull that `may_leave` accepts.
    pub async fn work(&self, may_leave: impl Fn(Lull) -> bool) -> Result<()> {
        self.workspaces.sweep(self).await;
        tokio::select! {
            outcome = self.fill_slots(may_leave) => outcome,
            _ = join(self.keep_sweeping(), self.keep_reporting()) => Ok(()),
        }
    }

    async fn fill_slots(&self, may_leave: impl Fn(Lull) -> bool) -> Result<()> {
        let (mut slots, mut claiming) = (FuturesUnordered::new(), Box::pin(Fuse::terminated()));
        let (stopping, mut outcome) = (&self.shift.stopping, Ok(()));
        let (mut last_ending, mut last_request) = (Instant::now(), Instant::now());
        loop {
            if claiming.is_terminated() && slots.is_empty() {
                let is_stuck = self.options.is_part_of_up && self.options.until_idle && self.is_paused_for_a_person();
                // What it knows of the trouble is from its last attempt.
                if stopping.is_cancelled()
                    || (is_stuck && may_leave(Lull { since: last_ending, last_look: last_ending }))
                {
                    return outcome;
                }
            }
            let has_room =
                claiming.is_terminated() && slots.len() < self.options.jobs.into() && !stopping.is_cancelled();
            if has_room && self.available_agent().is_some() {
                last_request = Instant::now();
                claiming.set(self.ask_for_task().fuse());
            }
            tokio::select! {
                offered = &mut claiming, if !claiming.is_terminated() => match offered {
                    Ok(Offered::Task(claim, assignment)) => slots.push(attempt::run(self, *claim, assignment)),
                    // An attempt that ended after the request was sent may have freed more tasks.
                    Ok(Offered::NothingToWaitFor) if slots.is_empty() && last_ending <= last_request => {
                        if may_leave(Lull { since: last_ending, last_look: last_request }) {
                            return Ok(());
                        }
                    }
                    Ok(Offered::Nothing | Offered::NothingToWaitFor) => {}
                    Err(error) => {
                        outcome = Err(error);
                        stopping.cancel();
                    }
                },
                Some(()) = slots.next() => last_ending = Instant::now(),
                () = sleep(LOOK_AT_PAUSES_EVERY), if has_room && claiming.is_terminated() => {}
            }
        }
    }

    async fn keep_sweeping(&self) {
        loop {
            sleep(SWEEP_EVERY).await;
            self.workspaces.sweep(self).await;
        }
    }
}
