use std::{ffi::OsString, path::PathBuf, time::Duration};

use chorus_shared::domain::Capability;
use clap::ArgGroup;

use super::agents::AgentName;
use crate::{
    machine::{git::LONGEST_SILENCE, project::ProjectFlags},
    verbs::flags::parse_seconds,
};

#[derive(clap::Args)]
#[command(
    after_help = "Without --agent, the command after `--` is the agent. It gets the task as Markdown on standard input.
It exits 0 when it is done, 75 to be tried later, and anything else if it failed.

Examples:
  chorus work --repo . --agent claude --jobs 3 --check 'npm test'
  chorus work --repo . --agent codex -- --model gpt-5
  chorus work --repo . -- ./my-agent",
    group = ArgGroup::new("the-agent").args(["agent", "command"]).required(true).multiple(true)
)]
pub struct Options {
    /// The coding agent to run. With several, the next one works while those before it are paused
    #[arg(long, value_delimiter = ',', value_name = "NAME[,NAME]")]
    pub agent: Vec<AgentName>,
    /// The ring to take tasks from. Default: your only one
    #[arg(long)]
    pub ring: Option<String>,
    /// A git repository whose tasks to take; repeat it for more. A task names it by its path, folder, origin, or NAME
    #[arg(long, value_name = "[NAME=]PATH")]
    pub repo: Vec<String>,
    /// How many tasks to work on at once
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub jobs: u16,
    #[command(flatten)]
    pub project: ProjectFlags,
    /// What to offer. Default: your identity's capabilities
    #[arg(long, value_delimiter = ',', value_name = "A,B", value_parser = parse_capability)]
    pub capabilities: Option<Vec<Capability>>,
    /// How long a claim outlasts this runner, or an outage. Default: the server's setting
    #[arg(long, value_name = "DURATION", value_parser = parse_seconds)]
    pub lease_seconds: Option<u32>,
    /// Report `stalled` after this long without output
    #[arg(long, value_name = "DURATION", value_parser = parse_seconds, default_value = "10m")]
    pub stall_seconds: u32,
    /// The first pause after trouble that is not a task's fault. It doubles while the trouble lasts
    #[arg(long, value_name = "DURATION", value_parser = parse_seconds, default_value = "1m")]
    pub pause_seconds: u32,
    /// Exit once there is nothing to take or to retry, and no one in the ring is working
    #[arg(long)]
    pub until_idle: bool,
    /// Push each branch to `origin`, and start from origin's base branch
    #[arg(long)]
    pub push: bool,
    /// Also open a pull request, with `gh`
    #[arg(long)]
    pub pr: bool,
    /// Where checkouts go. Default: ~/.local/share/chorus-work
    #[arg(long, value_name = "DIR")]
    pub workdir: Option<PathBuf>,
    /// More arguments for the --agent, or else the command to run as the agent
    #[arg(last = true)]
    pub command: Vec<OsString>,
    /// It takes only its repository's tasks, its agents can only propose new ones, and a pause that takes a person to
    /// end counts as idle.
    #[arg(skip)]
    pub is_part_of_up: bool,
}

fn parse_capability(text: &str) -> Result<Capability, serde_json::Error> {
    serde_json::from_value(text.trim().into())
}

impl Options {
    pub fn pushes(&self) -> bool {
        self.push || self.pr
    }

    pub fn stall_after(&self) -> Duration {
        Duration::from_secs(self.stall_seconds.into())
    }

    /// How long origin may be silent before it counts as away.
    pub fn patience_with_origin(&self) -> Duration {
        self.stall_after().clamp(Duration::from_secs(10), LONGEST_SILENCE)
    }

    /// How long an agent may get nothing but errors from its provider. Some would go on trying for ever.
    pub fn patience_with_provider(&self) -> Duration {
        self.stall_after().min(Duration::from_secs(60))
    }
}
