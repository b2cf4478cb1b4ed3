//! OpenAI's Codex CLI.

use std::ffi::OsString;

use anyhow::Result;
use chorus_shared::domain::Usage;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::process::Command;

use super::{Dialect, MCP_ARGUMENTS, MCP_VARIABLES, Report, Turn, report::words_in};
use crate::machine::process::chorus_program;

pub struct Codex;

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Event {
    #[serde(rename = "thread.started")]
    ThreadStarted { thread_id: String },
    #[serde(rename = "turn.started", alias = "item.updated")]
    Unremarkable,
    #[serde(rename = "item.started")]
    ItemStarted { item: Item },
    #[serde(rename = "item.completed")]
    ItemCompleted { item: Item },
    #[serde(rename = "turn.completed")]
    TurnCompleted { usage: Tokens },
    #[serde(rename = "turn.failed")]
    TurnFailed { error: Value },
    /// Codex goes on trying after one of these.
    #[serde(rename = "error")]
    Error { message: String },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item {
    AgentMessage {
        text: String,
    },
    CommandExecution {
        command: String,
        aggregated_output: Option<String>,
    },
    FileChange {
        changes: Vec<FileChange>,
    },
    McpToolCall {
        tool: String,
        arguments: Value,
        result: Option<Value>,
        error: Option<Value>,
    },
    Error {
        message: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct FileChange {
    kind: String,
    path: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    /// It includes the cached ones.
    input_tokens: u64,
    cached_input_tokens: u64,
    output_tokens: u64,
}

impl Dialect for Codex {
    fn grants(&self) -> &'static str {
        "run any command inside a sandbox that can write only to the checkout and temporary folders, and use the \
         network, which calling Chorus needs"
    }

    fn configure(&self, command: &mut Command, turn: &Turn<'_>, extra: &[OsString]) -> Result<()> {
        command.args(["exec", "--json", "--sandbox", "workspace-write", "--skip-git-repo-check"]);
        // The sandbox keeps `.git` read-only unless it is named.
        let git_folder = turn.tree.join(".git");
        if git_folder.is_dir() {
            command.arg("--add-dir").arg(git_folder);
        }
        // These JSON values are valid TOML too.
        let settings = [
            ("sandbox_workspace_write.network_access", json!(true)),
            ("approval_policy", json!("never")),
            // A login shell would reset the PATH, and lose `chorus`.
            ("allow_login_shell", json!(false)),
            ("mcp_servers.chorus.command", json!(chorus_program())),
            ("mcp_servers.chorus.args", json!(MCP_ARGUMENTS)),
            ("mcp_servers.chorus.env_vars", json!(MCP_VARIABLES)),
            ("mcp_servers.chorus.default_tools_approval_mode", json!("approve")),
        ];
        for (name, value) in settings {
            command.args(["-c", &format!("{name}={value}")]);
        }
        command.args(extra).args(turn.resume.iter().flat_map(|id| ["resume", id])).arg("-");
        Ok(())
    }

    fn read_event(&mut self, line: &str, report: &mut Report) -> serde_json::Result<()> {
        match serde_json::from_str(line)? {
            Event::ThreadStarted { thread_id } => report.began(thread_id),
            Event::ItemStarted { item: Item::CommandExecution { command, .. } } => report.ran(&command),
            Event::ItemStarted { item: Item::McpToolCall { tool, arguments, .. } } => {
                report.used_tool(&tool, &arguments)
            }
            Event::ItemStarted { .. } | Event::Unremarkable => {}
            Event::ItemCompleted { item } => read_completed(item, report),
            Event::TurnCompleted { usage } => {
                report.got_further();
                report.conversation_usage = Some(Usage {
                    input_tokens: usage.input_tokens.saturating_sub(usage.cached_input_tokens),
                    cached_input_tokens: usage.cached_input_tokens,
                    output_tokens: usage.output_tokens,
                    ..Usage::default()
                });
            }
            Event::TurnFailed { error } => report.failed(None, &words_in(&error)),
            Event::Error { message } => {
                report.met_error(None, &message);
                report.warned(&message);
            }
        }
        Ok(())
    }
}

fn read_completed(item: Item, report: &mut Report) {
    match item {
        Item::AgentMessage { text } => report.said(&text),
        Item::CommandExecution { aggregated_output, .. } => {
            report.tool_returned(&aggregated_output.unwrap_or_default())
        }
        Item::FileChange { changes } => {
            for FileChange { kind, path } in changes {
                report.used_tool(&kind, &json!({"path": path}));
            }
        }
        Item::McpToolCall { result, error, .. } => {
            report.tool_returned(&words_in(&error.or(result).unwrap_or_default()))
        }
        Item::Error { message } => report.warned(&message),
        Item::Other => report.got_further(),
    }
}
