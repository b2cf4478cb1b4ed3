//! What an operator does straight on a DynamoDB table. No route offers it.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use chorus_shared::{
    access::{Secret, bootstrap},
    engine::{Engine, Settings},
    logging,
    store::dynamo::DynamoTable,
};
use serde_json::json;
use tracing::Level;

use crate::terminal;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Give a table its first ring, roles and admin, and print the admin's key
    #[command(after_help = "Example:\n  chorus admin bootstrap --table chorus --create-table --json")]
    Bootstrap {
        /// The table, found through the standard AWS settings
        #[arg(long)]
        table: String,
        /// Create the table if it is missing
        #[arg(long)]
        create_table: bool,
        /// On a table that is already set up, make another key for `admin`
        #[arg(long)]
        new_key: bool,
    },
}

pub async fn open_table(name: &str) -> Result<DynamoTable> {
    let aws = aws_config::load_from_env().await;
    aws.region().context("no AWS region is set; set AWS_REGION or AWS_PROFILE")?;
    Ok(DynamoTable::new(&aws, name))
}

pub async fn run(Action::Bootstrap { table: name, create_table, new_key }: Action, as_json: bool) -> Result<()> {
    logging::start(Level::WARN).map_err(|problem| anyhow!(problem))?;
    let table = open_table(&name).await?;
    if create_table {
        table.create().await.with_context(|| format!("can't create table `{name}`"))?;
    }
    table.probe().await.with_context(|| format!("can't read table `{name}` (--create-table makes a missing one)"))?;
    let secret = Secret::generate();
    let identity = bootstrap::set_up(&Engine::new(Arc::new(table), Settings::default()), &secret, new_key).await?;
    let plain = format!("The key of `{}`, shown this once:\n{}", identity.name, secret.expose());
    terminal::print(&if as_json { terminal::json(&json!({"identity": identity, "api_key": secret})) } else { plain })
}
