//! `chorus board`: opens the board, logged in.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use chorus_shared::commands::keys::create_login::CreateLogin;
use serde_json::json;

use crate::{
    client::{Client, profile::Profile},
    terminal,
};

pub async fn login_link(client: &Client, url: &str) -> Result<String> {
    let code = client.call(CreateLogin {}).await?.code.context("the server's first answer was lost; try again")?;
    Ok(format!("{url}/board?login={code}"))
}

pub async fn run(no_open: bool, as_json: bool) -> Result<()> {
    let profile = Profile::current()?;
    let link = login_link(&Client::new(&profile.url, &profile.api_key)?, &profile.url).await?;
    terminal::print(&if as_json { terminal::json(&json!({"url": link})) } else { terminal::block(&link) })?;
    if !no_open && !as_json && io::stdout().is_terminal() && open::that_detached(&link).is_err() {
        eprintln!("No browser could be opened. The link works once, within five minutes.");
    }
    Ok(())
}
