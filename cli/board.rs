//! `chorus board`: opens the board, logged in.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use serde_json::json;

use crate::{client::Client, profile::Profile, render};

pub async fn login_link(client: &Client, url: &str) -> Result<String> {
    let login = client.call_by_name("keys.create_login", json!({})).await?;
    Ok(format!(
        "{url}/board?login={}",
        login["code"].as_str().context("the server's first answer was lost; try again")?
    ))
}

pub async fn run(no_open: bool, as_json: bool) -> Result<()> {
    let profile = Profile::current()?;
    let link = login_link(&Client::new(&profile.url, &profile.api_key)?, &profile.url).await?;
    render::print(&if as_json { render::json(&json!({"url": link})) } else { render::block(&link) })?;
    if !no_open && !as_json && io::stdout().is_terminal() && open::that_detached(&link).is_err() {
        eprintln!("No browser could be opened. The link works once, within five minutes.");
    }
    Ok(())
}
