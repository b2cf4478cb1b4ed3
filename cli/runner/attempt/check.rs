//! Set-up and the check. They run an agent's code, so they get no keys.

use std::{env, path::Path};

use anyhow::anyhow;

use super::{Attempt, Step, preparation::Code, script_failure::ScriptFailure};
use crate::runner::{
    git::Checkout,
    guard::CANNOT_START,
    output::Tail,
    process::{self, Exit},
    workspace::{self, Workspace},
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

impl Attempt<'_> {
    pub(super) async fn run_script(&self, role: &str, script: &str, folder: &Path) -> Step<Option<ScriptFailure>> {
        self.transcript.note(&format!("Running the {role}: {script}"));
        let mut command = process::command("sh", folder);
        command.args(["-ec", script]);
        for (name, _) in env::vars_os() {
            if CREDENTIALS.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes())) {
                command.env_remove(name);
            }
        }
        // With this set, `chorus` doesn't fall back on the saved profile.
        command.env("CHORUS_RUN_ID", self.claim.run.id.as_str());
        command.env("GIT_CONFIG_PARAMETERS", "'credential.helper'=''");

        let mut output = Tail::for_summary();
        let exit = process::run(command, self.stop.cancelled(), |_, bytes| {
            output.push(bytes);
            self.transcript.write(bytes);
        });
        match exit.await? {
            Exit::Stopped => Err(anyhow!("the {role} was stopped").into()),
            Exit::Code(0) => {
                self.transcript.note(&format!("The {role} passed."));
                Ok(None)
            }
            Exit::Code(code) => {
                self.transcript.note(&format!("The {role} failed with exit code {code}."));
                let what = format!("the {role} `{script}` ended with exit code {code}");
                let failure =
                    ScriptFailure { what, output: output.text(), is_missing_program: code == i32::from(CANNOT_START) };
                self.last_output.replace(output);
                Ok(Some(failure))
            }
        }
    }

    /// Runs set-up and then `check` in a fresh checkout, so that nothing but the commit can make it pass.
    pub(super) async fn try_commit(
        &self,
        code: &Code<'_>,
        folder: &Path,
        commit: &str,
        check: Option<&str>,
    ) -> Step<Option<ScriptFailure>> {
        let tree = Workspace::check_tree(folder);
        workspace::remove_checkout(&tree).await?;
        self.transcript.note(&format!("Trying commit {commit} in a fresh checkout."));
        let checkout = Checkout::at(code.repo, &tree, &self.stop);
        self.check_out_base(&checkout, &code.start, &code.project).await?;
        checkout.move_to(commit).await?;
        if let Err(error) = checkout.move_submodules().await {
            let what = "a submodule's commit can't be fetched".into();
            return Ok(Some(ScriptFailure { what, output: format!("{error:#}"), is_missing_program: false }));
        }
        for (role, script) in [("set-up", code.project.setup.as_deref()), ("check", check)] {
            if let Some(script) = script
                && let Some(failure) = self.run_script(role, script, &tree).await?
            {
                return Ok(Some(failure));
            }
        }
        Ok(None)
    }

    /// Tries the commit of the base that the work grew from.
    pub(super) async fn require_sound_base(&self, code: &Code<'_>, folder: &Path, tip: &str) -> Step<()> {
        let Some(fork) = code.repo.git(&self.stop).merge_base(tip, &code.start.base.commit).await? else {
            return Ok(());
        };
        self.transcript.note("Finding out whether the base fails too.");
        let failure = self.try_commit(code, folder, &fork, code.project.check.as_deref()).await?;
        failure.map_or(Ok(()), |failure| Err(failure.on_the_base()))
    }
}
