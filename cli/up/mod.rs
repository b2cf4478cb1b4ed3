//! `chorus up`: a server, a plan, workers and a lander, in one command.

mod crew;
mod news;
mod plan;
mod progress;
mod server;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use futures_util::future::join;

use self::{crew::Crew, progress::Progress};
use crate::{
    client::{Client, profile::Profile},
    lander::{self, Lander},
    machine::{git::Repo, shift::Shift},
    runner::{self, Lull},
    terminal,
    verbs::board::login_link,
};

pub use plan::Plan;

#[derive(clap::Args)]
#[command(
    after_help = "Run it in a git repository. Run again, it carries on.

Examples:
  chorus up plan.yaml --agent claude --jobs 3 --check 'npm test'
  chorus up --agent codex --without-review --until-idle",
    mut_arg("repo", |repo| repo.help("The git repository to work in. Default: the one that you are in")),
    mut_arg("push", |push| push.help("Start from origin's base branch, push each branch, and land on origin")),
    mut_arg("until_idle", |idle| idle.help("Exit once nothing more can move without a person"))
)]
#[group(id = "up")]
pub struct Options {
    /// A plan to apply first, in YAML or JSON, or - for standard input
    pub plan: Option<String>,
    #[command(flatten)]
    runner: runner::Options,
    #[command(flatten)]
    policy: lander::Policy,
}

/// The person who runs it, and their server.
pub struct Owner {
    pub client: Client,
    /// Where the keys of the workers and the lander are kept between runs.
    pub key_folder: PathBuf,
    /// It tells this person and server from any other.
    pub api_key: String,
}

pub async fn run(options: Options) -> Result<()> {
    let shift = Shift::new()?;
    // What can be refused with no server is refused before one is started.
    let mut plan = options.plan.as_deref().map(Plan::read).transpose()?;
    let repo = options.open_repo(plan.as_mut(), &shift).await?;
    let profile = server::configured_or_embedded(&shift.display)?;
    let client = Client::new(&profile.url, &profile.api_key)?;
    let owner = Owner { client, key_folder: Profile::path()?.with_file_name("crews"), api_key: profile.api_key };
    tokio::select! {
        outcome = conduct(options, &repo, plan, &owner, &shift) => outcome,
        lost = server::keep_running(profile.data, profile.url) => Err(lost),
    }
}

impl Options {
    /// Also fits the plan to the repository.
    pub async fn open_repo(&self, plan: Option<&mut Plan>, shift: &Shift) -> Result<Repo> {
        ensure!(self.runner.repo.len() <= 1, "`chorus up` works in one repository; run it once for each");
        let repo = Repo::open(self.repo_option(), &shift.stopping).await?;
        lander::require_check(&repo, &self.runner.project, &self.policy, shift).await?;
        if let Some(plan) = plan {
            let branches = plan.fit_to(&repo, self.runner.pushes());
            lander::require_branches(&repo, &branches, self.runner.pushes(), shift).await?;
        }
        Ok(repo)
    }

    fn repo_option(&self) -> &str {
        self.runner.repo.first().map_or(".", String::as_str)
    }

    fn for_runner_and_lander(self, ring: &str) -> (runner::Options, lander::Options) {
        let (repo, ring) = (self.repo_option().to_owned(), Some(ring.to_owned()));
        let Self { mut runner, policy, .. } = self;
        if policy.no_check {
            runner.project.drop_check();
        }
        let lander = lander::Options {
            repo: repo.clone(),
            ring: ring.clone(),
            project: runner.project.clone(),
            policy,
            push: runner.pushes(),
            until_idle: false,
            workdir: runner.workdir.clone(),
        };
        (runner::Options { repo: vec![repo], ring, is_part_of_up: true, ..runner }, lander)
    }
}

pub async fn conduct(options: Options, repo: &Repo, plan: Option<Plan>, owner: &Owner, shift: &Shift) -> Result<()> {
    let client = &owner.client;
    let named_ring = options.runner.ring.as_deref().or(plan.as_ref().and_then(Plan::ring));
    let ring = client.ring_or_own(named_ring).await?;
    let crew = Crew::hire(owner, &ring).await?;
    let (for_runner, for_lander) = options.for_runner_and_lander(ring.as_str());
    let runner = runner::start(for_runner, &crew.worker, shift).await?;
    let lander = lander::start(for_lander, &crew.lander, shift).await?;

    let mut planned = Vec::new();
    if let Some(plan) = plan {
        planned = plan.apply(client, &ring, repo, &shift.display).await?;
    }
    shift.display.say(&format!("The board: {}", login_link(client, client.url()).await?));
    let progress = Progress::load(shift.display.patient(client), ring, repo, planned, &shift.display).await?;

    // Whichever of the two ends, for whatever reason, takes the other with it.
    let ending_the_shift = |outcome: Result<()>| {
        shift.stopping.cancel();
        outcome
    };
    let working = async { ending_the_shift(runner.work(|lull| is_at_rest_too(&lander, lull)).await) };
    let landing = async { ending_the_shift(lander.work().await) };
    let both = async {
        tokio::select! {
            (worked, landed) = join(working, landing) => worked.and(landed),
            never = progress.keep_showing() => match never {},
        }
    };
    let outcome = shift.until_interrupted(runner::FAREWELL, both).await;
    // The summary has what the runner and the lander are waiting for, so it is made before they withdraw that.
    let summary = match &outcome {
        Ok(()) => shift.unless_stopped(progress.summary()).await,
        Err(_) => None,
    };
    join(runner.withdraw(), lander.withdraw()).await;
    if let Some(summary) = summary {
        terminal::print(&summary?)?;
    }
    outcome
}

/// Each of the two makes work for the other, so each has to have looked since the other last did anything.
fn is_at_rest_too(lander: &Lander, runners: Lull) -> bool {
    lander.rest().is_some_and(|rest| rest.since <= runners.last_look && runners.since <= rest.last_look)
}
