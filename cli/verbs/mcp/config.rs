//! What to put in each coding agent's settings. No key goes in them: `chorus mcp` finds its own.

use anyhow::Result;
use chorus_shared::transport::mcp::ToolSet;
use clap::ValueEnum;
use serde_json::json;

#[derive(Clone, Copy, ValueEnum)]
pub enum Agent {
    #[value(alias = "claude-code")]
    Claude,
    Codex,
    Gemini,
    Cursor,
}

impl Agent {
    fn place(self) -> &'static str {
        match self {
            Agent::Claude => "Claude Code, in the project's .mcp.json",
            Agent::Codex => "Codex, in ~/.codex/config.toml",
            Agent::Gemini => "Gemini CLI, in ~/.gemini/settings.json",
            Agent::Cursor => "Cursor, in ~/.cursor/mcp.json",
        }
    }

    fn settings(self, tools: ToolSet) -> Result<String> {
        let command = json!(std::env::current_exe()?);
        let arguments = match tools {
            ToolSet::Everyday => json!(["mcp"]),
            ToolSet::Run => json!(["mcp", "--tools", "run"]),
            ToolSet::All => json!(["mcp", "--tools", "all"]),
        };
        let mut server = json!({"command": command, "args": arguments});
        // Those that filter a server's environment have to be told to pass on the key that `chorus work` gives.
        match self {
            Agent::Codex => {
                return Ok(format!(
                    "[mcp_servers.chorus]\ncommand = {command}\nargs = {arguments}\nenv_vars = [\"CHORUS_URL\", \
                        \"CHORUS_API_KEY\"]"
                ));
            }
            Agent::Gemini => server["env"] = json!({"CHORUS_URL": "$CHORUS_URL", "CHORUS_API_KEY": "$CHORUS_API_KEY"}),
            Agent::Claude | Agent::Cursor => {}
        }
        Ok(format!("{:#}", json!({"mcpServers": {"chorus": server}})))
    }
}

pub fn text(agent: Option<Agent>, tools: ToolSet) -> Result<String> {
    let section = |agent: &Agent| Ok(format!("# {}\n{}\n\n", agent.place(), agent.settings(tools)?));
    agent.map_or_else(|| Agent::value_variants().iter().map(section).collect(), |agent| agent.settings(tools))
}
