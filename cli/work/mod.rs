//! `chorus work`: takes tasks, runs an agent on each in a checkout of its own, and hands in what it made.

mod attempt;
mod brake;
mod child;
mod display;
mod git;
mod hand_in;
mod lease;
mod options;
mod prompt;
mod start_point;
mod workspace;

use std::{rc::Rc, time::Duration};

use anyhow::{Context, Result};
use chorus_shared::{commands, random_token};
use futures_util::{FutureExt, StreamExt, future::Fuse, stream::FuturesUnordered};
pub use options::Options;
use serde_json::{Map, Value, json};
use tokio::{
    sync::watch,
    time::{Instant, interval, sleep},
};

use self::{brake::Brake, display::Display, git::Repo, workspace::Workspaces};
use crate::{
    client::{self, Client},
    profile::Profile,
    stop::stop_signal,
};

/// Short, because a stopping runner lets its last wait finish: cut off, it could still win a task.
const WAIT_SECONDS: u32 = 5;
const SWEEP_EVERY: Duration = Duration::from_secs(10);

struct Runner {
    options: Options,
    client: Client,
    url: String,
    ring: Value,
    repos: Vec<Repo>,
    workspaces: Workspaces,
    display: Display,
    stopping: watch::Sender<bool>,
    /// Whether a request for a task is out.
    claiming: watch::Sender<bool>,
}

enum Offered {
    Task(Value),
    Nothing,
    /// Nothing, and no run in the ring that could change that.
    NothingToWaitFor,
}

pub async fn run(mut options: Options) -> Result<()> {
    options.find_program()?;
    let profile = Profile::current()?;
    let client = Client::new(&profile.url, &profile.api_key)?;
    let mut input = Map::from_iter([("ring".into(), json!(options.ring))]);
    let claim_next = commands::find("tasks.claim_next").context("it is in the catalog")?;
    claim_next.fill_own_defaults(&mut input, client.call("identity.whoami", json!({}))).await?;
    client.call("tasks.list", json!({"ring": input["ring"], "limit": 1})).await?;
    let identity = client.call("identity.whoami", json!({})).await?;
    if identity["type"] == "human" {
        eprintln!(
            "You are running agents as yourself, so you can't review their work or answer their questions.\n\
             For that, give the runner the key from `chorus identities create builder`."
        );
    }
    let mut repos = Vec::new();
    for given in &options.repo {
        repos.push(Repo::open(given, options.pushes()).await?);
    }
    let (workspaces, display) = (Workspaces::under(options.workdir.clone())?, Display::new()?);
    let runner = Runner {
        options,
        client,
        url: profile.url,
        ring: input["ring"].take(),
        repos,
        workspaces,
        display,
        stopping: watch::Sender::new(false),
        claiming: watch::Sender::new(false),
    };
    runner.work().await
}

impl Runner {
    async fn work(&self) -> Result<()> {
        let repos = Vec::from_iter(self.repos.iter().flat_map(|repo| &repo.names).map(String::as_str)).join(", ");
        self.display.say(&format!(
            "Taking tasks of ring {} that have no repo{}{repos}.",
            self.ring,
            if repos.is_empty() { "" } else { ", or one of: " }
        ));
        self.workspaces.sweep(self).await;

        let mut signal = Box::pin(stop_signal()?);
        let (mut slots, mut claiming) = (FuturesUnordered::new(), Box::pin(Fuse::terminated()));
        let (mut brake, mut is_claiming, mut outcome) = (Brake::new(self.options.pause_seconds), false, Ok(()));
        let mut sweeping = Box::pin(async {
            let mut ticks = interval(SWEEP_EVERY);
            loop {
                ticks.tick().await;
                self.workspaces.sweep(self).await;
            }
        });
        // Whether nothing has been running here since the present claim was sent.
        let mut was_alone = false;
        loop {
            let is_stopping = *self.stopping.borrow();
            if is_stopping && slots.is_empty() && !is_claiming {
                return outcome;
            }
            let has_room = slots.len() < brake.slots(self.options.jobs.into());
            if has_room && !is_claiming && !is_stopping && brake.resumes_at() <= Instant::now() {
                (is_claiming, was_alone) = (true, slots.is_empty());
                claiming.set(self.claim().fuse());
            }
            self.claiming.send_replace(is_claiming);
            tokio::select! {
                offered = &mut claiming, if is_claiming => {
                    is_claiming = false;
                    match offered {
                        Ok(Offered::Task(claim)) if is_stopping || brake.resumes_at() > Instant::now() => self.give_back(&claim).await,
                        Ok(Offered::Task(claim)) => slots.push(attempt::run(self, Rc::new(claim), brake.suspects_the_agent())),
                        Ok(Offered::NothingToWaitFor) if was_alone => {
                            self.display.say("Nothing is left to take.");
                            return Ok(());
                        }
                        Ok(Offered::Nothing | Offered::NothingToWaitFor) => {}
                        Err(error) => (outcome, _) = (Err(error), self.stopping.send_replace(true)),
                    }
                }
                Some(ending) = slots.next() => brake.record(ending).iter().for_each(|why| self.display.say(why)),
                () = tokio::time::sleep_until(brake.resumes_at()), if brake.resumes_at() > Instant::now() => {}
                () = &mut signal => {
                    anyhow::ensure!(!self.stopping.send_replace(true), "stopped at once; the leases will expire by themselves");
                    self.display.say("Stopping: releasing the tasks. Ctrl-C again leaves at once.");
                    signal = Box::pin(stop_signal()?);
                }
                _ = &mut sweeping => {}
            }
        }
    }

    /// One request for all the slots, under one id however long the server is away.
    async fn claim(&self) -> Result<Offered> {
        let options = &self.options;
        let input = json!({
            "ring": self.ring,
            "repos": Vec::from_iter(self.repos.iter().flat_map(|repo| &repo.names)),
            "capabilities": options.capabilities,
            "lease_seconds": options.lease_seconds,
            "executor_kind": "chorus-work",
            "transition_id": random_token(),
            "wait_seconds": if options.until_idle { 1 } else { WAIT_SECONDS },
        });
        let mut is_quiet = false;
        if options.until_idle {
            // Asked before the claim: a run that ends in between has freed its dependents by then.
            let in_flight = json!({"ring": self.ring, "execution_state": "in_flight", "limit": 100});
            let page = self.call_until_stopped("tasks.list", in_flight).await?;
            is_quiet = page["has_more"] == false
                && page["tasks"].as_array().into_iter().flatten().all(|task| task["claim_expires"].is_null());
        }
        let claim = self.call_until_stopped("tasks.claim_next", input).await?;
        Ok(match claim["task"] {
            Value::Null if is_quiet => Offered::NothingToWaitFor,
            Value::Null => Offered::Nothing,
            _ => Offered::Task(claim),
        })
    }

    /// Null if the runner was stopped first.
    async fn call_until_stopped(&self, command: &str, input: Value) -> Result<Value> {
        let mut has_complained = false;
        while !*self.stopping.borrow() {
            match self.client.call(command, input.clone()).await {
                Err(error) if client::may_pass(&error) => {
                    if !std::mem::replace(&mut has_complained, true) {
                        self.display.say(&format!("{error:#}; trying until it answers"));
                    }
                    sleep(Duration::from_secs(1)).await;
                }
                answered => return answered,
            }
        }
        Ok(Value::Null)
    }

    async fn give_back(&self, claim: &Value) {
        let release = json!({"task_id": claim["task"]["id"], "claim_lock": claim["run"]["claim_lock"], "reason": "the runner was stopping or pausing"});
        if let Err(error) = self.client.call("tasks.release", release).await {
            self.display
                .say(&format!("{} was not released, and its lease will expire: {error:#}", claim["task"]["id"]));
        }
    }
}
