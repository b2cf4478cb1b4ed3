//! `chorus login`. The key is never an argument, which other users of the machine could see.

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::{
    client::Client,
    files,
    profile::{self, Profile},
    render,
};

#[derive(clap::Args)]
#[command(after_help = "The key comes from CHORUS_API_KEY, standard input or a prompt.

Example:
  chorus login https://chorus.example.com < admin.key")]
pub struct Options {
    /// Where the server is
    url: String,
}

pub async fn run(options: Options, as_json: bool) -> Result<()> {
    let key = match profile::variable("CHORUS_API_KEY") {
        Some(key) => key,
        None if io::stdin().is_terminal() => rpassword::prompt_password("API key: ")?,
        None => files::read_text("-", 1024)?,
    };
    let profile = Profile::new(&options.url, &key);
    ensure!(!profile.api_key.is_empty(), "no key was given; pipe it in, or set CHORUS_API_KEY");
    let identity = Client::new(&profile.url, &profile.api_key)?.call_by_name("identity.whoami", json!({})).await?;
    profile.save()?;
    let greeting = format!("Logged in to {} as {}.", profile.url, render::cell(&identity["name"]));
    render::print(&if as_json { render::json(&identity) } else { greeting })
}
