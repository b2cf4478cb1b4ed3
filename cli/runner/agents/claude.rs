//! Claude Code.

use std::{collections::BTreeMap, ffi::OsString};

use anyhow::Result;
use chorus_shared::domain::{Dollars, Time, Usage};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::process::Command;

use super::{Dialect, MCP_ARGUMENTS, Report, Turn, permissions, report::words_in};
use crate::machine::process::chorus_program;

/// The model of a message that Claude Code made up to describe an error.
const NO_MODEL: &str = "<synthetic>";

#[derive(Default)]
pub struct Claude {
    /// Each block of a message repeats that message's usage.
    last_counted_message: String,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    System(System),
    Assistant {
        message: Message,
    },
    User {
        message: Value,
    },
    Result(Outcome),
    #[serde(rename = "rate_limit_event")]
    RateLimit {
        rate_limit_info: RateLimit,
    },
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
enum System {
    Init {
        session_id: String,
    },
    ApiRetry {
        error_status: Option<u16>,
        error: Option<String>,
    },
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    id: String,
    model: String,
    content: Vec<Block>,
    usage: Tokens,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text {
        text: String,
    },
    ToolUse {
        name: String,
        input: Value,
    },
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    #[serde(alias = "inputTokens")]
    input_tokens: u64,
    #[serde(alias = "outputTokens")]
    output_tokens: u64,
    #[serde(alias = "cacheReadInputTokens")]
    cache_read_input_tokens: Option<u64>,
    #[serde(alias = "cacheCreationInputTokens")]
    cache_creation_input_tokens: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Outcome {
    /// `subtype` says `success` even when the provider has refused.
    is_error: bool,
    subtype: String,
    api_error_status: Option<u16>,
    result: Option<String>,
    errors: Vec<String>,
    total_cost_usd: Option<Dollars>,
    /// Unlike `usage`, it includes subagents.
    #[serde(rename = "modelUsage")]
    by_model: BTreeMap<String, Tokens>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RateLimit {
    status: String,
    resets_at: Option<i64>,
}

impl Tokens {
    fn usage(&self) -> Usage {
        Usage {
            input_tokens: self.input_tokens.saturating_add(self.cache_creation_input_tokens.unwrap_or(0)),
            cached_input_tokens: self.cache_read_input_tokens.unwrap_or(0),
            output_tokens: self.output_tokens,
            ..Usage::default()
        }
    }
}

impl Dialect for Claude {
    fn grants(&self) -> &'static str {
        permissions::GRANTS
    }

    fn configure(&self, command: &mut Command, turn: &Turn<'_>, extra: &[OsString]) -> Result<()> {
        let server = json!({"mcpServers": {"chorus": {"command": chorus_program(), "args": MCP_ARGUMENTS}}});
        let shell = permissions::allowed_commands(turn.check).into_iter().map(|start| format!("Bash({start}:*)"));
        command.args(["--mcp-config", &server.to_string(), "--allowedTools", "mcp__chorus"]).args(shell);
        command.args(["--permission-mode", "acceptEdits", "-p", "--output-format", "stream-json", "--verbose"]);
        command.args(turn.resume.iter().flat_map(|id| ["--resume", id])).args(extra);
        Ok(())
    }

    fn read_event(&mut self, line: &str, report: &mut Report) -> serde_json::Result<()> {
        match serde_json::from_str(line)? {
            Event::System(System::Init { session_id }) => report.began(session_id),
            Event::System(System::ApiRetry { error_status, error }) => {
                let cause = error_status.and(error).unwrap_or_else(|| "connection error".into());
                report.met_error(error_status, &cause);
                report.warned(&format!("{cause}; trying the provider again"));
            }
            Event::System(System::Other) => {}
            Event::Assistant { message } => self.read_message(message, report),
            Event::User { message } => report.tool_returned(&words_in(&message)),
            Event::Result(outcome) => read_outcome(outcome, report),
            Event::RateLimit { rate_limit_info: limit } => {
                let reset = limit.resets_at.filter(|_| limit.status == "rejected");
                report.limit_resets_at = reset.map(|seconds| Time::from_millis(seconds.saturating_mul(1000)));
            }
        }
        Ok(())
    }
}

impl Claude {
    fn read_message(&mut self, message: Message, report: &mut Report) {
        if message.model == NO_MODEL {
            return;
        }
        if message.id != self.last_counted_message {
            report.usage = report.usage.plus(&message.usage.usage());
            self.last_counted_message = message.id;
        }
        if report.usage.model.is_none() {
            report.uses_model(&message.model);
        }
        report.got_further();
        for block in message.content {
            match block {
                Block::Text { text } => report.said(&text),
                Block::ToolUse { name, input } => report.used_tool(&name, &input),
                Block::Other => {}
            }
        }
    }
}

fn read_outcome(outcome: Outcome, report: &mut Report) {
    if let Some(tokens) = outcome.by_model.values().map(Tokens::usage).reduce(|sum, next| sum.plus(&next)) {
        report.conversation_usage = Some(Usage { cost_usd: outcome.total_cost_usd, ..tokens });
    }
    if outcome.is_error {
        let message = outcome.result.or(outcome.errors.into_iter().next()).unwrap_or(outcome.subtype);
        report.failed(outcome.api_error_status, &message);
    } else if let Some(result) = outcome.result.filter(|result| report.answer.as_deref() != Some(result.trim())) {
        report.said(&result);
    }
}
