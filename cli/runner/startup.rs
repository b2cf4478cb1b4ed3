//! Finding what is wrong with the runner's set-up before any task is claimed, and saying what it will do.

use anyhow::{Context, Result, ensure};
use chorus_shared::{commands::identities::whoami::WhoAmI, domain::IdentityType};
use tokio_util::sync::CancellationToken;

use super::{Options, Runner, agents::Agent, claiming, pauses::Pauses, workspace::Workspaces};
use crate::{
    client::Client,
    machine::{
        display::Display,
        git::{Repo, TaskRefs},
        project::{self, Project},
        shift::Shift,
    },
};

pub async fn start(options: Options, client: &Client, shift: &Shift) -> Result<Runner> {
    let agents = Agent::find_all(&options.agent, &options.command)?;
    ensure!(!options.project.are_given() || !options.repo.is_empty(), "--setup, --copy and --check need a --repo");
    ensure!(!options.pr || which::which("gh").is_ok(), "--pr needs the program `gh`, and it can't be found");
    let display = &shift.display;
    let ring = client.ring_or_own(options.ring.as_deref()).await?;
    // This shows that the ring exists, and that the key can use it.
    client.call(claiming::tasks_in_flight(&ring)).await?;
    if client.call(WhoAmI {}).await?.r#type == IdentityType::Human {
        display.say("You are running agents as yourself, so you can't review their work or answer their questions.");
        display.say("For that, give the runner the key of another identity, as from `chorus identities create NAME`.");
    }
    let mut repos = Vec::new();
    for given in &options.repo {
        repos.push(open_repo(given, &options, display).await?);
    }
    drop_shared_names(&mut repos, display);
    for agent in &agents {
        if let Some(dialect) = agent.dialect() {
            display.say(&format!("{} may {}.", agent.label(), dialect.grants()));
        }
    }
    let names = Vec::from_iter(repos.iter().flat_map(|repo| &repo.names).map(String::as_str)).join(", ");
    let or_named = if names.is_empty() { names } else { format!(", or one of: {names}") };
    if !options.is_part_of_up {
        display.say(&format!("Taking tasks of ring \"{ring}\" that have no repo{or_named}."));
    }

    Ok(Runner {
        client: display.patient(client),
        ring,
        agents,
        repos,
        workspaces: Workspaces::under(options.workdir.clone())?,
        pauses: Pauses::new(options.pause_seconds).into(),
        state_changed: Default::default(),
        put_off_until: Default::default(),
        shift: shift.clone(),
        claiming: Default::default(),
        options,
    })
}

/// A task that used such a name could be done in the wrong repository.
fn drop_shared_names(repos: &mut [Repo], display: &Display) {
    let owners =
        Vec::from_iter(repos.iter().flat_map(|repo| repo.names.iter().map(|name| (name.clone(), repo.path.clone()))));
    for repo in repos {
        let is_shared = |name: &mut String| owners.iter().any(|(other, path)| other == name && *path != repo.path);
        for name in repo.names.extract_if(.., is_shared) {
            display
                .say(&format!("{name:?} could mean more than one --repo, so it doesn't name {}.", repo.path.display()));
        }
    }
}

async fn open_repo(given: &str, options: &Options, display: &Display) -> Result<Repo> {
    // Until the runner listens for Ctrl-C, that ends it, and with it every program that it has started.
    let stop = CancellationToken::new();
    let repo = Repo::open(given, &stop).await?;
    let (git, path, file) = (repo.git(&stop), repo.path.display(), project::FILE_NAME);
    ensure!(
        repo.origin_url.is_some() || !options.pushes(),
        "--push and --pr need a remote named origin, and {path} has none"
    );
    let base = &repo.default_base;
    ensure!(
        !TaskRefs::is_any_tasks(base),
        "{path} is on an agent's branch, {base}; switch to the one that tasks should start from"
    );
    repo.require_signing_to_work(&stop).await?;

    let project =
        Project::read(&git, "HEAD", &options.project).await.with_context(|| format!("can't use --repo {given}"))?;
    if git.is_uncommitted(file).await? {
        display.say(&format!(
            "{path}: {file} has uncommitted changes. Only what is committed on a task's base branch counts."
        ));
    }
    display.say(&match project.check {
        Some(check) => format!("{path}: the default base is {base}, and work must pass `{check}`."),
        None => format!("{path}: the default base is {base}. There is no check; give --check, or `check` in {file}."),
    });
    Ok(repo)
}
