use std::path::PathBuf;

use crate::{machine::project::ProjectFlags, verbs::flags::parse_seconds};

#[derive(clap::Args)]
#[command(after_help = "It lands the submitted patches of tasks that have `done_when: merged`.

Examples:
  chorus land --check 'npm test'
  chorus land --repo ~/shop --push --until-idle")]
pub struct Options {
    /// The git repository whose tasks to land. A task names it by its path, folder, origin, or NAME
    #[arg(long, value_name = "[NAME=]PATH", default_value = ".")]
    pub repo: String,
    /// The ring to land work from. Default: your only one
    #[arg(long)]
    pub ring: Option<String>,
    #[command(flatten)]
    pub project: ProjectFlags,
    #[command(flatten)]
    pub policy: Policy,
    /// Land on origin's base branch. The one here then follows it, if it can
    #[arg(long)]
    pub push: bool,
    /// Exit once nothing can land
    #[arg(long)]
    pub until_idle: bool,
    /// Where checkouts go. Default: ~/.local/share/chorus-work
    #[arg(long, value_name = "DIR")]
    pub workdir: Option<PathBuf>,
}

/// What work has to pass before it lands.
#[derive(Clone, clap::Args)]
pub struct Policy {
    /// Also land work that no one has approved, unless it changes chorus.toml
    #[arg(long)]
    pub without_review: bool,
    /// Land work without running any check
    #[arg(long, conflicts_with = "check")]
    pub no_check: bool,
    /// Before landing, how long set-up and the check may take together. After that they have failed
    #[arg(long, value_name = "DURATION", value_parser = parse_seconds, default_value = "1h")]
    pub check_seconds: u32,
}
