//! `chorus login`. The key is never an argument, which other users of the machine could see.

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use chorus_shared::commands::identities::whoami::WhoAmI;

use crate::{
    client::{
        Client,
        profile::{self, Profile},
    },
    files, terminal,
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
    let identity = Client::new(&profile.url, &profile.api_key)?.call(WhoAmI {}).await?;
    profile.save()?;
    let greeting = format!("Logged in to {} as {}.", profile.url, terminal::cell(&identity.name));
    terminal::print(&if as_json { terminal::json(&identity) } else { greeting })
}
