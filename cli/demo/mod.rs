//! `chorus demo`: `chorus up` on a throw-away repository and store. Only the agent and the person are scripted.

mod reviewer;

use std::{fs, path::Path, sync::Arc};

use anyhow::{Context, Result};
use chorus_shared::{
    access::{Secret, bootstrap},
    engine::{Engine, Settings},
};
use clap::{Args, Command, FromArgMatches};
use futures_util::future::try_join;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::{
    client::Client,
    machine::{git::Git, process, shift::Shift},
    server::{self, sqlite::SqliteTable},
    stop::stop_signal,
    terminal::print,
    up::{self, Owner, Plan},
    verbs::board::login_link,
};

const PLAN: &str = include_str!("plan.yaml");
const AGENT: &str = include_str!("agent.sh");
const REPOSITORY: &str = include_str!("repository.sh");

const INTRODUCTION: &str = "This is `chorus up` with a plan of 12 tasks, in a throw-away repository. A script plays the \
    agent, and another plays you.\nTwo patches will conflict, two will break each other, one task will ask a question, \
    and one will need changes.";

pub async fn run(keep: bool) -> Result<()> {
    let (folder, secret) = (tempfile::Builder::new().prefix("chorus-demo-").tempdir()?, Secret::generate());
    let engine = Arc::new(Engine::new(Arc::new(SqliteTable::open(&folder.path().join("data"))?), Settings::default()));
    bootstrap::set_up(&engine, &secret, false).await?;
    let socket = TcpListener::bind("127.0.0.1:0").await?;
    let client = Client::new(&format!("http://{}", socket.local_addr()?), secret.expose())?;
    let owner = Owner { client, key_folder: folder.path().join("keys"), api_key: secret.expose().into() };

    let show = async {
        let has_finished = play(folder.path(), &owner, keep).await?;
        if keep && has_finished {
            let (stop, link) = (stop_signal()?, login_link(&owner.client, owner.client.url()).await?);
            print(&format!("The board and the repository stay until Ctrl-C: {link}"))?;
            stop.await;
        }
        Ok(())
    };
    tokio::select! {
        shown = show => shown,
        served = server::listen(socket, engine.clone(), std::future::pending()) => served,
        never = server::background::start(engine.clone())? => match never {},
    }
}

/// Returns false if it was cut short by Ctrl-C.
async fn play(folder: &Path, owner: &Owner, is_watched: bool) -> Result<bool> {
    print(INTRODUCTION)?;
    let (shift, till, agent) = (Shift::new()?, folder.join("till"), folder.join("agent.sh"));
    fs::create_dir(&till)?;
    fs::write(&agent, AGENT)?;
    let mut make_repository = process::command("sh", &till);
    make_repository.args(["-c", REPOSITORY]);
    process::capture(make_repository, &shift.stopping, None).await?.text().context("can't make a git repository")?;

    let paths = [&till, &folder.join("work"), &agent].map(|path| path.display().to_string());
    let arguments = ["up", "--jobs", "3", "--repo", &paths[0], "--workdir", &paths[1], "--", "sh", &paths[2]];
    let options =
        up::Options::from_arg_matches(&up::Options::augment_args(Command::new("up")).try_get_matches_from(arguments)?)?;
    let mut plan = Plan::parse(PLAN)?;
    let repo = options.open_repo(Some(&mut plan), &shift).await?;
    let supervising = async {
        let finished =
            shift.stopping.run_until_cancelled(reviewer::supervise(&owner.client, &shift.display, is_watched)).await;
        shift.stopping.cancel();
        finished.transpose()
    };
    let ((), finished) = try_join(up::conduct(options, &repo, Some(plan), owner, &shift), supervising).await?;
    if finished.is_none() {
        return Ok(false);
    }

    let log = ["log", "--first-parent", "--no-show-signature", "--format=%h %s", "main"];
    let history = Git::new(&till, &CancellationToken::new()).run(log).await?;
    print(&format!("\nThis is now on main:\n{history}"))?;
    print("\nIn a repository of your own: chorus up plan.yaml --agent claude --check 'npm test'")?;
    Ok(true)
}
