//! `chorus tasks graph`: fetches what to draw.

use anyhow::Result;
use clap::{Args, Command};
use serde_json::json;

use crate::{
    client::Client,
    render::{self, Format},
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
    let drawing = match (options.task_id, options.ring) {
        (Some(id), _) => {
            client.call_by_name("tasks.graph.get", json!({"task_id": id, "whole": true})).await?["drawing"].take()
        }
        (None, ring) => client.call_with_own_defaults("rings.graph", json!({"name": ring})).await?,
    };
    render::print(&if as_json { render::json(&drawing) } else { options.format.draw(&drawing) })
}
