//! `chorus mcp`: the MCP server over standard input and output, for an agent on this machine.

mod config;
mod keeper;

use std::sync::Arc;

use anyhow::Result;
use chorus_shared::transport::mcp::{McpServer, ToolSet};
use rmcp::ServiceExt;

use crate::{client::Client, terminal};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  chorus mcp config\n  chorus mcp --tools all")]
pub struct Options {
    /// `default` for the everyday tools, `run` for an agent under `chorus work`, or `all` for every command
    #[arg(long, default_value = "default", value_name = "SET")]
    tools: ToolSet,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print the set-up for a coding agent
    Config {
        /// Print only this one's configuration file
        agent: Option<config::Agent>,
    },
}

pub async fn run(options: Options) -> Result<()> {
    if let Some(Action::Config { agent }) = options.action {
        return terminal::print(&config::text(agent, options.tools)?);
    }
    let backend = Arc::new(keeper::Keeper::new(Client::from_profile()?));
    McpServer { backend, tools: options.tools }.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
