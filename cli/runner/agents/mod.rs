//! The programs that do the work. Each named agent has a file with its command line and its stream of events.

mod claude;
mod codex;
mod gemini;
mod listener;
mod opencode;
mod permissions;
mod report;

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use tokio::process::Command;

use crate::machine::process;

pub use listener::Listener;
pub use report::{AgentError, Report};

/// The arguments with which an agent starts `chorus` as its MCP server.
const MCP_ARGUMENTS: [&str; 3] = ["mcp", "--tools", "run"];
/// What that server needs from the agent's environment.
const MCP_VARIABLES: [&str; 3] = ["CHORUS_URL", "CHORUS_API_KEY", "CHORUS_RUN_ID"];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum AgentName {
    Claude,
    Codex,
    Gemini,
    Opencode,
}

/// One start of an agent's program.
pub struct Turn<'a> {
    pub tree: &'a Path,
    /// A folder outside the tree for the agent's settings.
    pub settings_folder: &'a Path,
    pub check: Option<&'a str>,
    /// The conversation to go on with.
    pub resume: Option<&'a str>,
}

/// What is particular to one named agent. A new one reads each turn's stream.
pub trait Dialect {
    /// What the agent is allowed to do, to finish the sentence "It may …".
    fn grants(&self) -> &'static str;

    /// Adds the arguments and settings. The prompt comes on standard input.
    fn configure(&self, command: &mut Command, turn: &Turn<'_>, extra: &[OsString]) -> Result<()>;

    /// Takes out whatever `configure` put in the tree, once the turn is over.
    fn tidy(&self, _tree: &Path) {}

    /// Reads a line of standard output. It is an error if the line is no event that this agent is known to send.
    fn read_event(&mut self, line: &str, report: &mut Report) -> serde_json::Result<()>;

    /// Reads a line of standard error, which is logged in any case.
    fn read_complaint(&mut self, _line: &str, _report: &mut Report) {}
}

pub struct Agent {
    /// None for a command of the user's own.
    name: Option<AgentName>,
    program: PathBuf,
    arguments: Vec<OsString>,
}

impl AgentName {
    fn program(self) -> &'static str {
        match self {
            AgentName::Claude => "claude",
            AgentName::Codex => "codex",
            AgentName::Gemini => "gemini",
            AgentName::Opencode => "opencode",
        }
    }

    fn dialect(self) -> Box<dyn Dialect> {
        match self {
            AgentName::Claude => Box::<claude::Claude>::default(),
            AgentName::Codex => Box::new(codex::Codex),
            AgentName::Gemini => Box::<gemini::Gemini>::default(),
            AgentName::Opencode => Box::new(opencode::Opencode),
        }
    }
}

impl Agent {
    /// `rest` is what follows `--`: more arguments for a named agent, or else a whole command.
    pub fn find_all(names: &[AgentName], rest: &[OsString]) -> Result<Vec<Self>> {
        if let ([], [program, arguments @ ..]) = (names, rest) {
            return Ok(vec![Self::find(None, program.as_ref(), arguments)?]);
        }
        ensure!(
            names.len() == 1 || rest.is_empty(),
            "arguments after `--` fit only one --agent; put each agent's options in its own settings"
        );
        names.iter().map(|name| Self::find(Some(*name), name.program().as_ref(), rest)).collect()
    }

    fn find(name: Option<AgentName>, program: &Path, arguments: &[OsString]) -> Result<Self> {
        let found =
            which::which(program).ok().with_context(|| format!("can't find a program named {}", program.display()))?;
        // The agent will run in another folder.
        Ok(Self { name, program: std::path::absolute(found)?, arguments: arguments.to_vec() })
    }

    /// For people.
    pub fn label(&self) -> String {
        let file_name = || self.program.file_name().unwrap_or_default().display().to_string();
        self.name.map_or_else(file_name, |name| name.program().into())
    }

    pub fn executor_kind(&self) -> &'static str {
        self.name.map_or("chorus-work", AgentName::program)
    }

    pub fn is_named(&self) -> bool {
        self.name.is_some()
    }

    pub fn dialect(&self) -> Option<Box<dyn Dialect>> {
        self.name.map(AgentName::dialect)
    }

    pub fn command(&self, turn: &Turn<'_>) -> Result<Command> {
        let mut command = process::command(&self.program, turn.tree);
        if let Some(dialect) = self.dialect() {
            dialect.configure(&mut command, turn, &self.arguments)?;
        } else {
            command.args(&self.arguments);
        }
        Ok(command)
    }
}
