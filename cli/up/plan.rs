//! Applying a plan as the work of one repository.

use std::{collections::BTreeSet, path::Path};

use anyhow::{Context, Result, ensure};
use chorus_shared::{
    catalog::{self, Entry},
    catalog::{set_default, set_task_defaults},
    commands::{
        graph::apply_plan::{AppliedPlan, ApplyPlan},
        tasks::get::GetTask,
    },
    contract::Command,
    domain::{DoneWhen, Name, ON_ORIGIN, TaskId},
};
use serde_json::{Map, Value, json};

use crate::{
    client::{Client, typed},
    machine::{display::Display, git::Repo},
    verbs::plan_file,
};

/// It stays JSON, so that it reaches the server just as `chorus plans apply` would send it.
pub struct Plan {
    input: Map<String, Value>,
    file_stem: String,
    /// The keys of its tasks that are for this repository.
    own_keys: Vec<String>,
}

fn command() -> Result<&'static Entry> {
    catalog::find(ApplyPlan::SPEC.name).context("it is in the catalog")
}

impl Plan {
    pub fn read(path: &str) -> Result<Self> {
        let file_stem = Path::new(path).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { input: plan_file::read(path, command()?.shape())?, file_stem, own_keys: Vec::new() })
    }

    pub fn parse(text: &str) -> Result<Self> {
        Ok(Self {
            input: catalog::parse_plan(text, command()?.shape())?,
            file_stem: String::new(),
            own_keys: Vec::new(),
        })
    }

    pub(super) fn ring(&self) -> Option<&str> {
        self.input.get("ring")?.as_str()
    }

    /// Gives its tasks their defaults. With `pushes` they are for origin, and other machines can take them too.
    /// Returns the branches that its work is to land on.
    pub(super) fn fit_to(&mut self, repo: &Repo, pushes: bool) -> BTreeSet<String> {
        // A folder's name alone could also be another project's.
        let base_repo = repo.origin_name().filter(|_| pushes).unwrap_or_else(|| repo.path.display().to_string());
        let base_branch = format!("{}{}", if pushes { ON_ORIGIN } else { "" }, repo.default_base);
        let folder = repo.path.file_name().unwrap_or_default().display();
        set_default(&mut self.input, "name", format!("{folder}/{}", self.file_stem).into());
        let tasks = match self.input.get_mut("tasks") {
            Some(Value::Array(tasks)) => tasks.as_mut_slice(),
            only => only.map(std::slice::from_mut).unwrap_or_default(),
        };
        let mut branches = BTreeSet::new();
        for task in tasks.iter_mut().filter_map(Value::as_object_mut) {
            set_task_defaults(task, json!(base_repo), json!(DoneWhen::Merged));
            if !task["base_repo"].as_str().is_some_and(|name| repo.is_named(name)) {
                continue;
            }
            set_default(task, "base_branch", json!(base_branch));
            self.own_keys.extend(task.get("key").and_then(Value::as_str).map(str::to_owned));
            if task.get("done_when") == Some(&json!(DoneWhen::Merged)) {
                branches.extend(task["base_branch"].as_str().map(str::to_owned));
            }
        }
        branches
    }

    /// Returns all the plan's tasks, new or not.
    pub(super) async fn apply(
        mut self,
        client: &Client,
        ring: &Name,
        repo: &Repo,
        display: &Display,
    ) -> Result<Vec<TaskId>> {
        self.input.insert("ring".into(), json!(ring));
        let mut trial = self.input.clone();
        trial.insert("dry_run".into(), true.into());
        let known = send(client, trial).await?.ids;
        if let Some(task_id) = self.own_keys.iter().find_map(|key| known.get(key)) {
            let made_for = client.call(GetTask { task_id: task_id.clone() }).await?.base_repo;
            ensure!(
                made_for.as_ref().is_some_and(|name| repo.is_named(&name.0)),
                "a plan named {} has already been applied, for {}. Give this one another `name`",
                self.input["name"],
                made_for.map_or("no repository".into(), |name| name.0)
            );
        }

        let name = self.input["name"].clone();
        let applied = send(client, self.input).await?;
        display.say(&match applied.ids.len().saturating_sub(applied.created) {
            0 => format!("Plan {name}: {} new.", applied.created),
            known => format!(
                "Plan {name}: {} new, and {known} left as they were; to change one, use `chorus tasks update`.",
                applied.created
            ),
        });
        Ok(applied.ids.into_values().collect())
    }
}

async fn send(client: &Client, input: Map<String, Value>) -> Result<AppliedPlan> {
    Ok(typed(&client.call_by_name(ApplyPlan::SPEC.name, input.into()).await.context("the plan was refused")?)?)
}
