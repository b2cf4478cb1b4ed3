//! A server, a git repository named `shop`, and runners whose agent is a shell script.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::Path,
    process::{Child, Command},
};

use serde_json::Value;
use tokio::runtime::Runtime;

use crate::support::{self, Home, Server};

pub struct Workshop {
    pub home: Home,
    pub server: Option<Server>,
    /// The DynamoDB emulator runs on it, if that is the store.
    emulator: Option<Runtime>,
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
        let mut workshop = Self::without_server(Home::new());
        workshop.start_server("127.0.0.1:0");
        workshop
    }

    pub fn on_dynamodb() -> Self {
        let emulator = Runtime::new().unwrap();
        let mut workshop = Self::without_server(Home::with_dynamo(&emulator.block_on(support::dynamo()).url));
        workshop.emulator = Some(emulator);
        let key = workshop.home.json("admin bootstrap --table chorus --create-table")["api_key"].take();
        workshop.start_server("127.0.0.1:0");
        let url = &workshop.server.as_ref().unwrap().url;
        workshop.home.piped(&format!("login {url}"), key.as_str().unwrap().as_bytes());
        workshop
    }

    pub fn start_server(&mut self, address: &str) {
        let store = if self.emulator.is_some() { "--table chorus" } else { "" };
        self.server = Some(self.home.serve_on(address, store));
    }

    /// Returns its address.
    pub fn stop_server(&mut self) -> String {
        self.server.take().unwrap().url.trim_start_matches("http://").to_owned()
    }

    pub fn without_server(mut home: Home) -> Self {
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
        let workshop = Self { home, server: None, emulator: None };
        workshop.shell(
            "mkdir bin && git init -q shop && cd shop && echo shop > README && git add . && git commit -qm first",
        );
        workshop
    }

    pub fn shell_command(&self, script: &str) -> Command {
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", script])
            .current_dir(self.home.path())
            .env_clear()
            .env("HOME", self.home.path())
            .envs(self.home.variables.clone());
        shell
    }

    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let output = self.shell_command(script).output().unwrap();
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

    /// Commits it, and anything else that is new, on the repository's current branch.
    pub fn commit_file(&self, name: &str, text: &str) {
        fs::write(self.home.path().join("shop").join(name), format!("{text}\n")).unwrap();
        self.shell(&format!("cd shop; git add -A; git commit -qm {name}"));
    }

    /// Makes `origin.git`, beside the repository.
    pub fn add_origin(&self) {
        self.shell(
            "git clone -q --bare shop origin.git; git -C shop remote add origin ~/origin.git; git -C shop fetch -q",
        );
    }

    pub fn agent(&self, script: &str) {
        self.install("agent", &format!("{PRELUDE}{script}"));
    }

    pub fn start(&self, options: &str) -> Runner {
        Runner(self.home.command(&format!("work --repo shop {options} -- agent")).spawn().unwrap())
    }

    /// Returns what the runner said.
    #[track_caller]
    pub fn drain(&self, options: &str) -> String {
        let said = self.home.path().join("said");
        let mut command = self.home.command(&format!("work --repo shop --until-idle {options} -- agent"));
        let mut runner = Runner(command.stderr(fs::File::create(&said).unwrap()).spawn().unwrap());
        let has_exited = crate::happens(|| runner.0.try_wait().unwrap().is_some());
        let said = fs::read_to_string(said).unwrap();
        assert!(has_exited && runner.0.wait().unwrap().success(), "{said}");
        said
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

    pub fn log(&self, task: &Value) -> String {
        self.home.ok(&format!("logs {task}"))
    }

    /// The sum of a count over all tasks.
    pub fn total(&self, field: &str) -> u64 {
        self.tasks().iter().filter_map(|task| task[field].as_u64()).sum()
    }

    /// Reviews the task's latest delivery as someone else, and returns that delivery.
    pub fn review(&self, task: &Value, decision: &str) -> Value {
        let reviewer = self.home.json(&format!("identities create r{}", chorus_shared::random_token().to_lowercase()));
        let delivery = self.last_delivery(task);
        let commit = delivery["head"].as_str().map(|head| format!("--commit {head}")).unwrap_or_default();
        self.shell(&format!(
            "CHORUS_API_KEY={} chorus deliveries review {} {commit} --decision {decision} --text 'add a test'",
            reviewer["api_key"], delivery["id"]
        ));
        delivery
    }

    /// The names of the files in the commit that the task delivered, on one line.
    #[track_caller]
    pub fn delivered_files(&self, task: &Value) -> String {
        assert_eq!(self.last_run(task)["state"], "completed", "{}", self.log(task));
        self.shell(&format!("git -C shop ls-tree --name-only {}", self.last_delivery(task)["head"])).replace('\n', " ")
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

impl Runner {
    #[track_caller]
    pub fn wait_for_success(&mut self) {
        crate::eventually(|| self.0.try_wait().unwrap().is_some());
        assert!(self.0.wait().unwrap().success());
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
