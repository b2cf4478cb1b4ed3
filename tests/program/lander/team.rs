//! A workshop with a worker and a lander, each under its own identity. The admin reviews.

use std::{fs, ops::Deref};

use serde_json::Value;

use crate::workshop::Workshop;

/// It notes each commit that it is run on, and each that passes. A commit with a file named `bad` fails.
pub const CHECK: &str = "git rev-parse HEAD >> ~/tested; test ! -e bad; git rev-parse HEAD >> ~/passed";

pub struct Team {
    shop: Workshop,
    worker_key: String,
    pub lander_key: String,
}

impl Deref for Team {
    type Target = Workshop;

    fn deref(&self) -> &Workshop {
        &self.shop
    }
}

impl Team {
    pub fn new(shop: Workshop) -> Self {
        let key_of =
            |name| shop.home.json(&format!("identities create {name}"))["api_key"].as_str().unwrap().to_owned();
        let (worker_key, lander_key) = (key_of("worker"), key_of("lander"));
        shop.agent(r#". "$HOME/$title.sh""#);
        shop.shell("touch tested passed");
        Self { shop, worker_key, lander_key }
    }

    /// A task whose agent runs `script`.
    pub fn task(&self, title: &str, script: &str, options: &str) -> Value {
        self.set_script(title, script);
        let gate = if options.contains("--done-when") { "" } else { "--done-when merged" };
        self.create(&format!("{title} --base-repo shop {gate} {options}"))
    }

    /// A task whose agent adds a file of that name.
    pub fn adding(&self, file: &str) -> Value {
        self.task(file, &format!("commit {file}"), "")
    }

    pub fn set_script(&self, title: &str, script: &str) {
        fs::write(self.home.path().join(format!("{title}.sh")), script).unwrap();
    }

    #[track_caller]
    pub fn work(&self, options: &str) {
        let key = &self.worker_key;
        self.shell(&format!("CHORUS_API_KEY={key} chorus work --repo shop --until-idle --jobs 2 {options} -- agent"));
    }

    pub fn approve<'a>(&self, tasks: impl IntoIterator<Item = &'a Value>) {
        for task in tasks {
            self.home.ok(&format!("deliveries review {} --decision approved", self.last_run(task)["primary_delivery"]));
        }
    }

    /// Returns what the lander said.
    #[track_caller]
    pub fn land(&self, options: &str) -> String {
        self.land_with(&format!("--check '{CHECK}' {options}"))
    }

    #[track_caller]
    pub fn land_with(&self, options: &str) -> String {
        self.shell(&format!("CHORUS_API_KEY={} chorus land --repo shop --until-idle {options} 2>&1", self.lander_key))
    }

    pub fn git(&self, arguments: &str) -> String {
        self.shell(&format!("git -C shop {arguments}"))
    }

    /// The files of a commit, on one line.
    pub fn files_on(&self, commit: &str) -> String {
        self.git(&format!("ls-tree --name-only {commit}")).replace('\n', " ")
    }

    pub fn lines_of(&self, file: &str) -> Vec<String> {
        fs::read_to_string(self.home.path().join(file)).unwrap().lines().map(str::to_owned).collect()
    }

    /// `done`, `cancelled`, `ready` for one that was sent back, or `submitted`.
    pub fn fate(&self, task: &Value) -> String {
        let task = self.home.json(&format!("tasks get {task}"));
        if task["run_id"].is_null() { task["state"].as_str().unwrap().into() } else { "submitted".into() }
    }

    pub fn fates<'a>(&self, tasks: impl IntoIterator<Item = &'a Value>) -> String {
        Vec::from_iter(tasks.into_iter().map(|task| self.fate(task))).join(" ")
    }
}
