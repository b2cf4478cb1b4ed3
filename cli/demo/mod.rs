//! `chorus demo`: a throw-away server, and workers that drain the example plan through its API.

mod narrator;
mod workers;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use chorus_shared::{
    access::{Secret, bootstrap},
    catalog,
    commands::{
        graph::apply_plan::ApplyPlan,
        identities::{create::CreateIdentity, update::IdentityFields},
    },
    engine::{Engine, Settings},
};
use futures_util::future::try_join_all;
use tokio::net::TcpListener;

use crate::{
    client::Client,
    server,
    server::sqlite::SqliteTable,
    terminal::print,
    verbs::{board::login_link, plan_file},
};

const PLAN: &str = include_str!("../../examples/plan.yaml");
const LONGEST: Duration = Duration::from_secs(19);

pub async fn run(keep: bool) -> Result<()> {
    let (folder, secret, stop) = (tempfile::tempdir()?, Secret::generate(), crate::stop::stop_signal()?);
    let engine = Arc::new(Engine::new(Arc::new(SqliteTable::open(folder.path())?), Settings::default()));
    bootstrap::set_up(&engine, &secret, false).await?;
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
    print("Three workers are about to take a plan of eight tasks. One will die, and one will ask a question.")?;
    print(&format!("Watch: {}", login_link(admin, url).await?))?;
    let mut builders = Vec::new();
    for number in 1..=3 {
        let name = format!("builder-{number}").parse().map_err(anyhow::Error::msg)?;
        let created = admin.call(CreateIdentity { name, fields: IdentityFields::default() }).await?;
        builders.push(Client::new(url, created.api_key.context("no key came")?.expose())?);
    }
    let entry = catalog::find("plans.apply").context("it is in the catalog")?;
    let mut plan = plan_file::parse(PLAN, entry.shape())?;
    admin.fill_own_defaults(entry, &mut plan).await?;
    let ids = admin.call(entry.parse_input::<ApplyPlan>(plan)?).await?.ids;
    tokio::select! {
        told = narrator::narrate(admin, ids.len()) => told,
        failed = try_join_all(builders.iter().map(|builder| workers::build(builder, &ids))) => failed.map(drop),
        failed = workers::supervise(admin, &ids) => failed,
    }
}
