//! `chorus tasks graph`: fetches what to draw.

use anyhow::{Context, Result};
use chorus_shared::{
    commands::graph::{get::GetGraph, ring::GetRingGraph},
    domain::TaskId,
};
use clap::{Args, Command};

use crate::{
    client::Client,
    terminal::{self},
    verbs::render::Format,
};

pub const VERB: &str = "graph";

#[derive(Args)]
pub struct Options {
    /// Draw all that this task waits on and all that waits on it. Default: the ring's unfinished work
    task_id: Option<String>,
    /// The ring to draw. Default: your only one
    #[arg(long, conflicts_with = "task_id")]
    ring: Option<String>,
    /// How to draw it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn command() -> Command {
    Options::augment_args(Command::new(VERB))
        .about("Draw the dependency graph")
        .args_conflicts_with_subcommands(true)
        .after_help("Examples:\n  chorus tasks graph\n  chorus tasks graph $TASK --format dot | dot -Tsvg > graph.svg")
}

pub async fn run(options: Options, as_json: bool) -> Result<()> {
    let client = Client::from_profile()?;
    let drawing = match options.task_id {
        Some(id) => {
            let graph = client.call(GetGraph { task_id: TaskId::from_text(id), whole: Some(true) }).await?;
            graph.drawing.context("the server sent no drawing")?
        }
        None => client.call(GetRingGraph { name: client.ring_or_own(options.ring.as_deref()).await? }).await?,
    };
    terminal::print(&if as_json { terminal::json(&drawing) } else { options.format.draw(&drawing) })
}
