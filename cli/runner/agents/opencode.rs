//! OpenCode.

use std::ffi::OsString;

use anyhow::{Context, Result};
use chorus_shared::domain::{Dollars, Usage};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::process::Command;

use super::{Dialect, MCP_ARGUMENTS, Report, Turn, permissions};
use crate::{client::profile, machine::process::chorus_program};

/// Settings that OpenCode lays over those in its files.
const SETTINGS_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";

pub struct Opencode;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    StepStart {
        #[serde(rename = "sessionID")]
        session_id: String,
    },
    Text {
        part: Text,
    },
    Reasoning,
    ToolUse {
        part: ToolUse,
    },
    StepFinish {
        part: Step,
    },
    /// OpenCode may exit 0 after one.
    Error {
        error: Failure,
    },
}

#[derive(Deserialize)]
struct Text {
    text: String,
}

#[derive(Deserialize)]
struct ToolUse {
    tool: String,
    state: ToolState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolState {
    input: Value,
    output: Option<String>,
    error: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Step {
    tokens: Tokens,
    cost: Dollars,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input: u64,
    output: u64,
    reasoning: u64,
    cache: CachedTokens,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CachedTokens {
    read: u64,
    write: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Failure {
    name: String,
    data: FailureDetails,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FailureDetails {
    message: String,
    status_code: Option<u16>,
}

impl Dialect for Opencode {
    fn grants(&self) -> &'static str {
        permissions::GRANTS
    }

    fn configure(&self, command: &mut Command, turn: &Turn<'_>, extra: &[OsString]) -> Result<()> {
        // The last rule that matches wins.
        let mut shell = Map::from_iter([("*".to_owned(), "deny".into())]);
        shell.extend(
            permissions::allowed_commands(turn.check).iter().map(|start| (format!("{start} *"), "allow".into())),
        );
        let server = Vec::from_iter([json!(chorus_program())].into_iter().chain(MCP_ARGUMENTS.map(Value::from)));
        let permission = json!({"edit": "allow", "bash": shell, "webfetch": "deny", "external_directory": "deny"});

        let users_own = profile::variable(SETTINGS_VARIABLE).unwrap_or_else(|| "{}".into());
        let mut settings: Settings =
            serde_json::from_str(&users_own).with_context(|| format!("{SETTINGS_VARIABLE} is not a JSON object"))?;
        settings.mcp.insert("chorus".into(), json!({"type": "local", "command": server}));
        settings.rest.entry("permission").or_insert(permission);
        command.env(SETTINGS_VARIABLE, json!(settings).to_string());
        // Only its log says that the provider is refusing it.
        command.args(["run", "--format", "json", "--print-logs", "--log-level", "ERROR"]);
        command.args(turn.resume.iter().flat_map(|id| ["--session", id])).args(extra);
        Ok(())
    }

    fn read_event(&mut self, line: &str, report: &mut Report) -> serde_json::Result<()> {
        match serde_json::from_str(line)? {
            Event::StepStart { session_id } => report.began(session_id),
            Event::Text { part } => report.said(&part.text),
            Event::Reasoning => report.got_further(),
            Event::ToolUse { part: ToolUse { tool, state } } => {
                report.used_tool(&tool, &state.input);
                report.tool_returned(&state.output.or(state.error).unwrap_or_default());
            }
            Event::StepFinish { part: Step { tokens, cost } } => {
                report.usage = report.usage.plus(&Usage {
                    input_tokens: tokens.input.saturating_add(tokens.cache.write),
                    cached_input_tokens: tokens.cache.read,
                    output_tokens: tokens.output.saturating_add(tokens.reasoning),
                    // It says 0 when it doesn't know the model's price.
                    cost_usd: Some(cost).filter(|cost| *cost > Dollars::default()),
                    model: None,
                });
            }
            Event::Error { error: Failure { name, data } } => {
                report.failed(data.status_code, &format!("{name}: {}", data.message));
            }
        }
        Ok(())
    }

    fn read_complaint(&mut self, line: &str, report: &mut Report) {
        // The small model only makes up a title for the conversation.
        if line.contains(r#"message="stream error""#) && line.contains("small=false") && !report.has_failed {
            report.met_error(None, line.split_once("error.error=").map_or(line, |(_, error)| error));
        }
    }
}

#[derive(Deserialize, serde::Serialize)]
struct Settings {
    #[serde(default)]
    mcp: Map<String, Value>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}
