//! `chorus demo`: a throw-away server, and workers that drain the example plan through its API.

mod narrator;
mod workers;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use chorus_shared::{
    commands,
    engine::{Engine, Secret, Settings},
};
use futures_util::future::try_join_all;
use serde_json::json;
use tokio::net::TcpListener;

use crate::{board::login_link, client::Client, plan_file, render::print, server, sqlite::SqliteTable};

const PLAN: &str = include_str!("../../examples/plan.yaml");
const LONGEST: Duration = Duration::from_secs(19);

pub async fn run(keep: bool) -> Result<()> {
    let (folder, secret, stop) = (tempfile::tempdir()?, Secret::generate(), crate::stop::stop_signal()?);
    let engine = Arc::new(Engine::new(Arc::new(SqliteTable::open(folder.path())?), Settings::default()));
    engine.bootstrap(&secret, false).await?;
    let socket = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", socket.local_addr()?);
    let admin = Client::new(&url, secret.expose())?;

    let show = async {
        tokio::time::timeout(LONGEST, play(&admin, &url)).await.context("the demo ran out of time")??;
        if keep {
            print(&format!("The board stays up until Ctrl-C: {}", login_link(&admin, &url).await?))?;
            std::future::pending::<()>().await;
        }
        print("For one of your own, run `chorus serve`. `chorus demo --keep` leaves this board up.")
    };
    tokio::select! {
        shown = show => shown,
        served = server::listen(socket, engine.clone(), stop) => served,
        never = server::background::start(engine.clone())? => match never {},
    }
}

async fn play(admin: &Client, url: &str) -> Result<()> {
    print(&format!(
        "Three workers are about to take a plan of eight tasks. One will die, and one will ask a question.\nWatch: {}\n",
        login_link(admin, url).await?
    ))?;
    let mut builders = Vec::new();
    for number in 1..=3 {
        let created = admin.call_by_name("identities.create", json!({"name": format!("builder-{number}")})).await?;
        builders.push(Client::new(url, created["api_key"].as_str().context("no key came")?)?);
    }
    let plan = plan_file::parse(PLAN, commands::find("plans.apply").context("it is in the catalog")?.shape())?;
    let ids = admin.call_with_own_defaults("plans.apply", plan.into()).await?["ids"].take();
    tokio::select! {
        told = narrator::narrate(admin, &ids) => told,
        failed = try_join_all(builders.iter().map(|builder| workers::build(builder, &ids))) => failed.map(drop),
        failed = workers::supervise(admin, &ids) => failed,
    }
}
