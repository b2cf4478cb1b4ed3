use std::{ffi::OsString, path::PathBuf};

use anyhow::{Context, Result};

use crate::flags::parse_seconds;

#[derive(clap::Args)]
#[command(after_help = "The command gets the task as Markdown on standard input.
It exits 0 when it is done, 75 to be tried later, and anything else if it failed.

Example:
  chorus work --ring dev --repo . --jobs 3 -- claude -p")]
pub struct Options {
    /// The ring to take tasks from. Default: your only one
    #[arg(long)]
    pub ring: Option<String>,
    /// A git repository whose tasks to take; repeat it for more. A task names it by its path, folder, origin, or NAME
    #[arg(long, value_name = "[NAME=]PATH")]
    pub repo: Vec<String>,
    /// How many tasks to work on at once
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub jobs: u16,
    /// What to offer. Default: your identity's capabilities
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub capabilities: Option<Vec<String>>,
    /// How long a claim outlasts this runner, or an outage. Default: the server's setting
    #[arg(long, value_name = "DURATION", value_parser = parse_seconds)]
    pub lease_seconds: Option<u32>,
    /// Report `stalled` after this long without output
    #[arg(long, value_name = "DURATION", value_parser = parse_seconds, default_value = "10m")]
    pub stall_seconds: u32,
    /// The first pause after exit 75 or three quick failures. It doubles while they go on
    #[arg(long, value_name = "DURATION", value_parser = parse_seconds, default_value = "1m")]
    pub pause_seconds: u32,
    /// Exit once there is nothing to take and no one in the ring is working
    #[arg(long)]
    pub until_idle: bool,
    /// Push each branch to `origin`, and start from origin's base branch
    #[arg(long)]
    push: bool,
    /// Also open a pull request, with `gh`
    #[arg(long)]
    pub pr: bool,
    /// Where checkouts go. Default: ~/.local/share/chorus-work
    #[arg(long, value_name = "DIR")]
    pub workdir: Option<PathBuf>,
    /// The agent and its arguments
    #[arg(last = true, required = true)]
    pub command: Vec<OsString>,
}

impl Options {
    pub fn pushes(&self) -> bool {
        self.push || self.pr
    }

    /// Before any task is claimed, and from here: the agent will run in another folder.
    pub fn find_program(&mut self) -> Result<()> {
        let found = which::which(&self.command[0])
            .ok()
            .with_context(|| format!("can't find a program named {}", self.command[0].display()))?;
        self.command[0] = std::path::absolute(found)?.into();
        if self.pr {
            which::which("gh").ok().context("--pr needs GitHub's `gh` program on the PATH")?;
        }
        Ok(())
    }
}
