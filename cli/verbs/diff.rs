//! `chorus diff`: what a task's latest delivery changes.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, bail};
use chorus_shared::{
    commands::deliveries::{diff::GetDiff, get::GetDelivery},
    domain::{DeliveryId, DeliveryKind, TaskId},
    views::DeliveryView,
};

use super::render::diff as layout;
use crate::{
    client::{Client, profile},
    terminal,
};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  chorus diff $TASK\n  chorus diff $TASK --stat")]
pub struct Options {
    /// The task's id, or that of one of its deliveries
    #[arg(value_name = "TASK")]
    task: String,
    /// List only the files
    #[arg(long)]
    stat: bool,
}

/// `name` is a delivery's id, or a task's for its latest.
pub async fn delivery_named(client: &Client, name: &str) -> Result<DeliveryView> {
    if name.starts_with(DeliveryId::PREFIX) {
        return client.call(GetDelivery { delivery_id: DeliveryId::from_text(name) }).await;
    }
    client.latest_delivery(&TaskId::from_text(name)).await?.with_context(|| format!("{name} has delivered nothing yet"))
}

pub fn wants_colour() -> bool {
    io::stdout().is_terminal() && profile::variable("NO_COLOR").is_none()
}

pub async fn run(options: Options, as_json: bool) -> Result<()> {
    let client = Client::from_profile()?;
    let delivery = delivery_named(&client, &options.task).await?;
    let view = client.call(GetDiff { delivery_id: delivery.id.clone() }).await?;
    if as_json {
        return terminal::print(&terminal::json(&view));
    }
    let Some(diff) = &view.diff else {
        let id = &delivery.id;
        if delivery.kind == DeliveryKind::Report {
            bail!("{id} is a report, and has no diff; `chorus review {}` shows it", delivery.task_id);
        }
        bail!("the worker of {id} gave no diff; `chorus deliveries get {id}` names its commits");
    };
    if options.stat {
        return terminal::print(&layout::files(diff));
    }
    terminal::print_piece(&layout::patches(diff, wants_colour()))?;
    // It is kept out of the diff, which may be going to another program.
    if let Some(note) = layout::what_is_cut(diff, &delivery) {
        eprintln!("{note}");
    }
    Ok(())
}
