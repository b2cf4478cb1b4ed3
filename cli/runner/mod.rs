//! `chorus work`: takes tasks, runs an agent on each in a checkout of its own, and hands in what it made.
//!
//! This file has the loop that fills the slots. [`attempt`] has what happens to one task, and [`fault`] decides whose
//! fault it is when that goes wrong.

mod agents;
mod attempt;
mod claiming;
mod display;
mod fault;
mod git;
pub mod guard;
mod options;
mod output;
mod pauses;
mod pausing;
mod process;
mod project;
mod startup;
mod transcript;
mod workspace;

use std::{
    cell::{Cell, RefCell},
    time::Duration,
};

use anyhow::{Result, ensure};
use chorus_shared::domain::{Name, Time};
use futures_util::{
    FutureExt, StreamExt,
    future::{Fuse, FusedFuture, join},
    stream::FuturesUnordered,
};
pub use options::Options;
use tokio::{
    sync::{Mutex, Notify},
    time::sleep,
};
use tokio_util::sync::CancellationToken;

use self::{
    agents::Agent,
    claiming::Offered,
    display::Display,
    git::Repo,
    pauses::{Assignment, Pauses},
    workspace::Workspaces,
};
use crate::{client::Client, stop::stop_or_hang_up_signal};

const SWEEP_EVERY: Duration = Duration::from_secs(10);
const LOOK_AT_PAUSES_EVERY: Duration = Duration::from_millis(250);
/// How long a stopping runner waits for each answer from the server. It is longer than a wait for a task.
const TIME_FOR_LAST_CALLS: Duration = Duration::from_secs(8);

struct Runner {
    options: Options,
    /// It waits out any outage.
    client: Client,
    ring: Name,
    host: String,
    /// In order of preference.
    agents: Vec<Agent>,
    repos: Vec<Repo>,
    workspaces: Workspaces,
    display: Display,
    pauses: RefCell<Pauses>,
    pauses_changed: Notify,
    /// When the last of the tasks that this runner has put off can be taken again.
    put_off_until: Cell<Time>,
    stopping: CancellationToken,
    /// Held while a request for a task is out.
    claiming: Mutex<()>,
}

pub async fn run(options: Options) -> Result<()> {
    let runner = startup::start(options).await?;
    runner.workspaces.sweep(&runner).await;
    let outcome = tokio::select! {
        outcome = runner.fill_slots() => outcome,
        _ = join(runner.keep_sweeping(), runner.keep_reporting_pauses()) => Ok(()),
    };
    runner.withdraw_pauses().await;
    outcome
}

impl Runner {
    async fn fill_slots(&self) -> Result<()> {
        let mut signal = Box::pin(stop_or_hang_up_signal()?);
        let (mut slots, mut claiming) = (FuturesUnordered::new(), Box::pin(Fuse::terminated()));
        let mut outcome = Ok(());
        // Whether nothing has been running here since the present request was sent.
        let mut was_alone = false;
        loop {
            if claiming.is_terminated() && slots.is_empty() && self.stopping.is_cancelled() {
                return outcome;
            }
            let has_room =
                claiming.is_terminated() && slots.len() < self.options.jobs.into() && !self.stopping.is_cancelled();
            if has_room && self.available_agent().is_some() {
                was_alone = slots.is_empty();
                claiming.set(self.ask_for_task().fuse());
            }
            tokio::select! {
                offered = &mut claiming, if !claiming.is_terminated() => match offered {
                    Ok(Offered::Task(claim, assignment)) => slots.push(attempt::run(self, *claim, assignment)),
                    Ok(Offered::NothingToWaitFor) if was_alone => {
                        self.display.say("Nothing is left to take.");
                        return self.unless_stopped(self.explain_leftovers()).await.unwrap_or(Ok(()));
                    }
                    Ok(Offered::Nothing | Offered::NothingToWaitFor) => {}
                    Err(error) => {
                        outcome = Err(error);
                        self.stopping.cancel();
                    }
                },
                Some(()) = slots.next() => {}
                () = sleep(LOOK_AT_PAUSES_EVERY), if has_room && claiming.is_terminated() => {}
                () = &mut signal => {
                    ensure!(!self.stopping.is_cancelled(), "stopped at once; the next runner here saves the work");
                    self.stopping.cancel();
                    self.display.say("Stopping: saving the work and releasing the tasks. Ctrl-C again leaves at once.");
                    signal = Box::pin(stop_or_hang_up_signal()?);
                }
            }
        }
    }

    async fn keep_sweeping(&self) {
        loop {
            sleep(SWEEP_EVERY).await;
            self.workspaces.sweep(self).await;
        }
    }

    /// None if the runner is stopping, and the call has had its time.
    async fn unless_stopped<T>(&self, call: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            answer = call => Some(answer),
            () = self.stopping.cancelled().then(|()| sleep(TIME_FOR_LAST_CALLS)) => None,
        }
    }
}
