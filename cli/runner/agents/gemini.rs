//! Google's Gemini CLI.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::Result;
use chorus_shared::domain::Usage;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::process::Command;

use super::{Dialect, MCP_ARGUMENTS, MCP_VARIABLES, Report, Turn, permissions, report::words_in};
use crate::machine::{output::Lines, process::chorus_program};

const SETTINGS_FOLDER: &str = ".gemini";

#[derive(Default)]
pub struct Gemini {
    /// What the agent has said since its last use of a tool. It comes in pieces.
    message: String,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    Init {
        session_id: String,
    },
    Message {
        role: String,
        content: String,
    },
    ToolUse {
        tool_name: String,
        parameters: Value,
    },
    ToolResult {
        output: Option<String>,
        error: Option<Value>,
    },
    /// It is not fatal.
    Error {
        message: String,
    },
    Result {
        status: String,
        error: Option<Value>,
        stats: Option<Tokens>,
    },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    /// It includes the cached ones.
    input_tokens: u64,
    cached: u64,
    output_tokens: u64,
    models: BTreeMap<String, Tokens>,
}

/// Gemini takes settings only from the tree, from the user's home, and from folders that root alone can write. So these
/// go in the tree for the length of a turn. The first hides both from git.
fn settings_files(folder: &Path) -> [(PathBuf, String); 2] {
    let variables = Map::from_iter(MCP_VARIABLES.map(|name| (name.to_owned(), format!("${name}").into())));
    let settings = json!({
        "mcpServers": {"chorus": {"command": chorus_program(), "args": MCP_ARGUMENTS, "env": variables}},
        "security": {"environmentVariableRedaction": {"allowed": MCP_VARIABLES}},
    });
    [
        (folder.join(".gitignore"), "# Chorus wrote these.\n/.gitignore\n/settings.json\n".into()),
        (folder.join("settings.json"), settings.to_string()),
    ]
}

/// A project's own files are left as they are.
fn write_settings(folder: &Path) -> io::Result<()> {
    let files = settings_files(folder);
    if folder.is_symlink() || files.iter().any(|(path, _)| path.symlink_metadata().is_ok()) {
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    files.iter().try_for_each(|(path, text)| fs::write(path, text))
}

impl Dialect for Gemini {
    fn grants(&self) -> &'static str {
        permissions::GRANTS
    }

    fn configure(&self, command: &mut Command, turn: &Turn<'_>, extra: &[OsString]) -> Result<()> {
        write_settings(&turn.tree.join(SETTINGS_FOLDER))?;
        // A JSON list of strings is valid TOML too.
        let shell = json!(permissions::allowed_commands(turn.check));
        let policy_file = turn.settings_folder.join("gemini-policy.toml");
        let allow = "[[rule]]\ndecision = 'allow'\npriority = 100";
        let shell_rule = format!("{allow}\ntoolName = 'run_shell_command'\ncommandPrefix = {shell}\n");
        fs::write(&policy_file, format!("{shell_rule}\n{allow}\nmcpName = 'chorus'\ntoolName = '*'\n"))?;

        command.env("GEMINI_CLI_TRUST_WORKSPACE", "true").arg("--policy").arg(policy_file);
        command.args(["--output-format", "stream-json"]);
        // Gemini refuses a second choice of mode.
        let chooses_mode = |argument: &OsString| {
            ["-y", "--yolo", "--approval-mode"]
                .contains(&argument.to_string_lossy().split('=').next().unwrap_or_default())
        };
        if !extra.iter().any(chooses_mode) {
            command.args(["--approval-mode", "auto_edit"]);
        }
        command.args(turn.resume.iter().flat_map(|id| ["--resume", id])).args(extra);
        Ok(())
    }

    fn tidy(&self, tree: &Path) {
        let folder = tree.join(SETTINGS_FOLDER);
        for (path, text) in settings_files(&folder) {
            if path.is_file() && fs::read(&path).is_ok_and(|found| found == text.as_bytes()) {
                let _ = fs::remove_file(path);
            }
        }
        // This fails if the project has files of its own there.
        let _ = fs::remove_dir(folder);
    }

    fn read_event(&mut self, line: &str, report: &mut Report) -> serde_json::Result<()> {
        match serde_json::from_str(line)? {
            Event::Init { session_id } => report.began(session_id),
            Event::Message { role, content } if role == "assistant" => {
                report.got_further();
                report.log += &content;
                if self.message.len() < Lines::LONGEST {
                    self.message += &content;
                    report.answer = Some(self.message.trim().to_owned());
                }
            }
            Event::Message { .. } => {}
            Event::ToolUse { tool_name, parameters } => {
                self.end_message(report);
                report.used_tool(&tool_name, &parameters);
            }
            Event::ToolResult { output, error } => {
                report.tool_returned(&output.unwrap_or_else(|| words_in(&error.unwrap_or_default())));
            }
            Event::Error { message } => report.warned(&message),
            Event::Result { status, error, stats } => {
                self.end_message(report);
                count(&stats.unwrap_or_default(), report);
                if status != "success" {
                    report.failed(None, &error.map_or(status, |error| words_in(&error)));
                }
            }
        }
        Ok(())
    }

    fn read_complaint(&mut self, line: &str, report: &mut Report) {
        if line.starts_with("Attempt ") && line.contains(" failed") {
            report.met_error(None, line);
        }
    }
}

impl Gemini {
    fn end_message(&mut self, report: &mut Report) {
        if !self.message.is_empty() {
            report.logged("");
            self.message.clear();
        }
    }
}

fn count(tokens: &Tokens, report: &mut Report) {
    report.usage = Usage {
        input_tokens: tokens.input_tokens.saturating_sub(tokens.cached),
        cached_input_tokens: tokens.cached,
        output_tokens: tokens.output_tokens,
        ..Usage::default()
    };
    // A small model may have chosen the one that did the work.
    if let Some((model, _)) = tokens.models.iter().max_by_key(|(_, tokens)| tokens.input_tokens) {
        report.uses_model(model);
    }
}
