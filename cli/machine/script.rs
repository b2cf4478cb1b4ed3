//! Set-up and the check. They run an agent's code, so they get no keys.

use std::{cell::RefCell, env, path::Path};

use anyhow::{Result, bail};
use tokio_util::sync::CancellationToken;

use super::{
    git::Checkout,
    guard::CANNOT_START,
    output::Tail,
    process::{self, Exit},
};

/// How the names of the variables that are withheld start.
const CREDENTIALS: [&str; 17] = [
    "CHORUS_",
    "SSH_AUTH_SOCK",
    "SSH_AGENT_PID",
    "SSH_ASKPASS",
    "GIT_ASKPASS",
    "GIT_SSH",
    "GIT_CONFIG_PARAMETERS",
    "GH_",
    "GITHUB_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GITLAB_TOKEN",
    "ANTHROPIC_",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "OPENAI_API_KEY",
    "CODEX_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
];

/// Where the scripts' output goes as it comes.
pub trait ScriptLog {
    fn write(&self, bytes: &[u8]);

    /// Adds a line of Chorus's own.
    fn note(&self, text: &str);
}

pub struct Scripts<'a> {
    /// The value of `CHORUS_RUN_ID`. With that set, `chorus` doesn't fall back on the saved profile.
    pub run_id: &'a str,
    pub log: &'a dyn ScriptLog,
    pub stop: &'a CancellationToken,
    /// The end of what the last script that passed printed.
    pub passing_output: RefCell<String>,
}

#[derive(Clone)]
pub struct ScriptFailure {
    /// Such as "the check `npm test` ended with exit code 1".
    pub what: String,
    pub output: String,
    /// The shell could not find a program.
    pub is_missing_program: bool,
}

impl ScriptFailure {
    pub fn with_last_line(&self) -> String {
        let last_line = self.output.lines().next_back().map(|line| format!(": {line}")).unwrap_or_default();
        format!("{}{last_line}", self.what)
    }
}

impl Scripts<'_> {
    pub async fn run(&self, role: &str, script: &str, folder: &Path) -> Result<Option<ScriptFailure>> {
        self.log.note(&format!("Running the {role}: {script}"));
        let mut command = process::command("sh", folder);
        command.args(["-ec", script]);
        for (name, _) in env::vars_os() {
            if CREDENTIALS.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes())) {
                command.env_remove(name);
            }
        }
        command.env("CHORUS_RUN_ID", self.run_id).env("GIT_CONFIG_PARAMETERS", "'credential.helper'=''");

        let mut output = Tail::for_summary();
        let exit = process::run(command, self.stop.cancelled(), |_, bytes| {
            output.push(bytes);
            self.log.write(bytes);
        });
        match exit.await? {
            Exit::Stopped => bail!("the {role} was stopped"),
            Exit::Code(0) => {
                self.log.note(&format!("The {role} passed."));
                self.passing_output.replace(output.text());
                Ok(None)
            }
            Exit::Code(code) => {
                self.log.note(&format!("The {role} failed with exit code {code}."));
                let what = format!("the {role} `{script}` ended with exit code {code}");
                let is_missing_program = code == i32::from(CANNOT_START);
                Ok(Some(ScriptFailure { what, output: output.text(), is_missing_program }))
            }
        }
    }

    /// Moves a fresh checkout of the base to `commit`, and runs set-up and then the check there.
    pub async fn try_commit(
        &self,
        checkout: &Checkout<'_>,
        commit: &str,
        setup: Option<&str>,
        check: Option<&str>,
    ) -> Result<Option<ScriptFailure>> {
        checkout.move_to(commit).await?;
        if let Err(error) = checkout.move_submodules().await {
            let what = "a submodule's commit can't be fetched".into();
            return Ok(Some(ScriptFailure { what, output: format!("{error:#}"), is_missing_program: false }));
        }
        for (role, script) in [("set-up", setup), ("check", check)] {
            if let Some(script) = script
                && let Some(failure) = self.run(role, script, checkout.tree()).await?
            {
                return Ok(Some(failure));
            }
        }
        Ok(None)
    }
}
