//! A server, a git repository named `shop`, and runners whose agent is a shell script.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::Path,
    process::{Child, Command, Stdio},
};

use serde_json::Value;

use crate::support::{Home, Server};

pub struct Workshop {
    pub home: Home,
    pub server: Option<Server>,
}

/// Killed when dropped.
pub struct Runner(pub Child);

/// Defines `commit FILE` and `title`, and reads the prompt into `$prompt`.
const PRELUDE: &str = r#"set -e
prompt=$(cat)
title=$(printf '%s\n' "$prompt" | sed -n '1s/^# //p')
commit() { echo "$CHORUS_RUN_ID" >> "$1"; git add -A; git commit -qm "$1"; }
"#;

impl Workshop {
    pub fn new() -> Self {
        let mut home = Home::new();
        let program_folder = Path::new(env!("CARGO_BIN_EXE_chorus")).parent().unwrap();
        let path = format!(
            "{}:{}:{}",
            home.path().join("bin").display(),
            program_folder.display(),
            std::env::var("PATH").unwrap()
        );
        home.variables.push(("PATH", path));
        fs::write(
            home.path().join(".gitconfig"),
            "[user]\nname = Test\nemail = test@localhost\n[init]\ndefaultBranch = main\n",
        )
        .unwrap();
        let workshop = Self { server: Some(home.serve("")), home };
        workshop.shell(
            "mkdir bin && git init -q shop && cd shop && echo shop > README && git add . && git commit -qm first",
        );
        workshop
    }

    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", script])
            .current_dir(self.home.path())
            .env_clear()
            .env("HOME", self.home.path())
            .envs(self.home.variables.clone());
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn install(&self, name: &str, script: &str) {
        // By a child, or another test's fork could be holding the file open for writing when it is run.
        let source = self.home.path().join("source");
        fs::write(&source, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(&source, fs::Permissions::from_mode(0o755)).unwrap();
        self.shell(&format!("cp -p source bin/{name}"));
    }

    pub fn agent(&self, script: &str) {
        self.install("agent", &format!("{PRELUDE}{script}"));
    }

    pub fn start(&self, options: &str) -> Runner {
        Runner(
            self.home.command(&format!("work --repo shop {options} -- agent")).stderr(Stdio::null()).spawn().unwrap(),
        )
    }

    /// Returns what the runner said.
    #[track_caller]
    pub fn drain(&self, options: &str) -> String {
        let output = self.home.run(&format!("work --repo shop --until-idle {options} -- agent"), b"");
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    /// Returns the id.
    pub fn create(&self, arguments: &str) -> Value {
        self.home.json(&format!("tasks create {arguments}"))["id"].take()
    }

    pub fn last_run(&self, task: &Value) -> Value {
        self.home.json(&format!("runs list {task} --reverse"))["runs"][0].clone()
    }

    pub fn last_delivery(&self, task: &Value) -> Value {
        self.home.json(&format!("deliveries get {}", self.last_run(task)["primary_delivery"]))
    }

    pub fn tasks(&self) -> Vec<Value> {
        serde_json::from_value(self.home.json("tasks list --limit 100")["tasks"].take()).unwrap()
    }

    /// Waits for a file that the agent writes in the home folder, and returns its text.
    pub fn note(&self, name: &str) -> String {
        let read = || fs::read_to_string(self.home.path().join(name)).unwrap_or_default();
        crate::eventually(|| read().ends_with('\n'));
        read().trim().to_owned()
    }

    pub fn wait_until_gone(&self, process_id: &str) {
        let is_running = || {
            Command::new("ps")
                .args(["-o", "stat=", "-p", process_id])
                .output()
                .unwrap()
                .stdout
                .iter()
                .any(|state| b"RSD".contains(state))
        };
        crate::eventually(|| !is_running());
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
