//! `chorus serve`: the service and its background work in one process.

pub mod admin;
pub mod background;
mod body;
mod crowding;
mod listener;
mod on_demand;
mod queue;
pub mod setup;
pub mod sqlite;

use std::{net::SocketAddr, path::PathBuf, sync::Arc};

use anyhow::{Context, Result, anyhow, ensure};
use chorus_shared::{
    engine::{Engine, Settings},
    logging,
};
use futures_util::future::OptionFuture;
use tokio::net::TcpListener;
use tracing::Level;

use crate::{
    client::{local_server, profile},
    server::sqlite::SqliteTable,
    stop::stop_signal,
    terminal,
};

pub use listener::listen;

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
    /// Stop the server of that folder, such as one that `chorus up` left in the background
    #[arg(long, conflicts_with_all = ["table", "listen"])]
    stop: bool,
    /// Run in the background for a client that needs a server, and exit once no one has called for a while
    #[arg(long, hide = true, conflicts_with = "table")]
    on_demand: bool,
}

pub async fn serve(options: Options) -> Result<()> {
    let data_folder =
        || anyhow::Ok(std::path::absolute(options.data.clone().map_or_else(profile::default_data_folder, Ok)?)?);
    if options.stop {
        let was_running = local_server::stop(&data_folder()?)?;
        return terminal::print(if was_running { "The server has stopped." } else { "No server was running." });
    }
    logging::start(Level::WARN).map_err(|problem| anyhow!(problem))?;
    let settings = Settings::from_environment().map_err(|problem| anyhow!(problem))?;
    let stop = stop_signal()?;
    let socket = if options.on_demand {
        on_demand::detach_and_bind(&options.listen).await?
    } else {
        let bound = TcpListener::bind(&options.listen).await;
        bound.with_context(|| format!("can't listen on {}; --listen picks another address", options.listen))?
    };
    let url = url_of(socket.local_addr()?);

    // It is dropped last, so that the store has been closed by the time that the server counts as stopped.
    let mut _announcement = None;
    let (engine, notes) = if let Some(name) = &options.table {
        let table = admin::open_table(name).await?;
        let remedy = format!("run `chorus admin bootstrap --table {name} --create-table`");
        table.probe().await.with_context(|| format!("can't read table `{name}` (if it is missing, {remedy})"))?;
        let engine = Engine::new(Arc::new(table), settings);
        ensure!(engine.is_set_up().await?, "table `{name}` is not set up; {remedy}");
        (engine, format!("Table: {name}"))
    } else {
        let folder = data_folder()?;
        let engine = Engine::new(Arc::new(SqliteTable::open(&folder)?), settings);
        let advice = setup::prepare(&engine, &folder, &url).await?;
        _announcement = Some(local_server::announce(&folder, &url)?);
        (engine, format!("Data: {}\n{advice}", folder.display()))
    };
    terminal::print(&format!("Chorus is listening on {url}\n{notes}"))?;

    let (engine, was_called) = (Arc::new(engine), Arc::default());
    let background = background::start(engine.clone())?;
    let unneeded =
        if options.on_demand { Some(on_demand::until_unneeded(data_folder()?, Arc::clone(&was_called))) } else { None };
    let stop = async {
        tokio::select! {
            () = stop => {}
            Some(()) = OptionFuture::from(unneeded) => {}
        }
    };
    tokio::select! {
        served = listener::listen_noting_calls(socket, engine, stop, was_called) => served,
        never = background => match never {},
    }
}

fn url_of(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { [127, 0, 0, 1].into() } else { std::net::Ipv6Addr::LOCALHOST.into() });
    }
    format!("http://{address}")
}
