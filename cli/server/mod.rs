//! `chorus serve`: the service and its background work in one process.

pub mod admin;
pub mod background;
mod body;
mod crowding;
mod listener;
mod queue;
mod setup;
pub mod sqlite;

use std::{net::SocketAddr, path::PathBuf, sync::Arc};

use anyhow::{Context, Result, anyhow, ensure};
use chorus_shared::{
    engine::{Engine, Settings},
    logging,
};
pub use listener::listen;
use tokio::net::TcpListener;
use tracing::Level;

use crate::{client::profile, server::sqlite::SqliteTable, stop::stop_signal, terminal};

#[derive(clap::Args)]
#[command(after_help = "The first start makes ring `dev` and an admin, whose key goes to DIR/admin.key.

Example:
  chorus serve --data ./chorus-data --listen 127.0.0.1:3000")]
pub struct Options {
    /// The folder of the embedded store. Default: ~/.local/share/chorus
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The address to serve on
    #[arg(long, value_name = "ADDRESS", default_value = profile::DEFAULT_ADDRESS)]
    listen: String,
    /// Serve from this DynamoDB table, found through the standard AWS settings
    #[arg(long, value_name = "NAME", conflicts_with = "data")]
    table: Option<String>,
}

pub async fn serve(options: Options) -> Result<()> {
    logging::start(Level::WARN).map_err(|problem| anyhow!(problem))?;
    let settings = Settings::from_environment().map_err(|problem| anyhow!(problem))?;
    let stop = stop_signal()?;
    let socket = TcpListener::bind(&options.listen)
        .await
        .with_context(|| format!("can't listen on {}; --listen picks another address", options.listen))?;
    let url = url_of(socket.local_addr()?);

    let (engine, notes) = if let Some(name) = &options.table {
        let table = admin::open_table(name).await?;
        let remedy = format!("run `chorus admin bootstrap --table {name} --create-table`");
        table.probe().await.with_context(|| format!("can't read table `{name}` (if it is missing, {remedy})"))?;
        let engine = Engine::new(Arc::new(table), settings);
        ensure!(engine.is_set_up().await?, "table `{name}` is not set up; {remedy}");
        (engine, format!("Table: {name}"))
    } else {
        let folder = std::path::absolute(options.data.map_or_else(profile::default_data_folder, Ok)?)?;
        let engine = Engine::new(Arc::new(SqliteTable::open(&folder)?), settings);
        let advice = setup::prepare(&engine, &folder, &url).await?;
        (engine, format!("Data: {}\n{advice}", folder.display()))
    };
    terminal::print(&format!("Chorus is listening on {url}\n{notes}"))?;

    let engine = Arc::new(engine);
    let background = background::start(engine.clone())?;
    tokio::select! {
        served = listen(socket, engine, stop) => served,
        never = background => match never {},
    }
}

fn url_of(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { [127, 0, 0, 1].into() } else { std::net::Ipv6Addr::LOCALHOST.into() });
    }
    format!("http://{address}")
}
