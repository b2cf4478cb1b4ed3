//! What the repository's tasks are waiting for, each with the command that moves it on.

use std::collections::BTreeMap;

use chorus_shared::{
    commands::rings::status::{Item, RingStatus},
    domain::{TaskId, TaskState},
    views::TaskView,
};

use crate::{machine::process_label, terminal};

pub struct Need {
    pub title: String,
    pub detail: String,
    pub command: String,
    /// False for what the lander says itself, and for what may only be a matter of time.
    pub is_news: bool,
}

impl Need {
    pub fn entry(&self) -> String {
        let [title, detail, command] = [&self.title, &self.detail, &self.command].map(|text| terminal::line(text));
        format!("  {title}\n    {detail}\n    $ {command}")
    }
}

pub fn needs(status: &RingStatus, tasks: &BTreeMap<TaskId, TaskView>) -> Vec<Need> {
    let of = |items: &[Item], need: &dyn Fn(&Item, &TaskId) -> Need| {
        let own =
            items.iter().filter_map(|item| Some((item, item.task_id.as_ref().filter(|id| tasks.contains_key(id))?)));
        Vec::from_iter(own.map(|(item, id)| need(item, id)))
    };
    let as_listed = |item: &Item, _: &TaskId| Need {
        title: item.title.to_string(),
        detail: item.detail.clone(),
        command: item.command.clone(),
        is_news: true,
    };
    let submitted = |item: &Item, id: &TaskId| match item.subject_id {
        Some(_) => Need { command: format!("chorus review {id}"), ..as_listed(item, id) },
        None => Need { is_news: false, ..as_listed(item, id) },
    };
    let unstarted = tasks.values().filter(|task| matches!(task.state, TaskState::Todo | TaskState::Triage));
    let to_start = unstarted.map(|task| Need {
        title: task.title.to_string(),
        detail: if task.created_by_run_id.is_some() {
            "an agent proposes this task"
        } else {
            "it has not been started"
        }
        .into(),
        command: format!("chorus tasks update {} --state ready", task.id),
        is_news: task.created_by_run_id.is_some(),
    });

    let mut needs = of(&status.questions, &as_listed);
    needs.extend(of(&status.submitted, &submitted));
    for items in [&status.holds, &status.disputed, &status.unstaffed] {
        needs.extend(of(items, &as_listed));
    }
    needs.extend(to_start);
    needs
}

pub fn pauses(status: &RingStatus) -> Vec<String> {
    let of_ring =
        status.paused.then(|| format!("The ring is paused.\n  $ chorus rings update {} --paused false", status.ring));
    let of_runners = status
        .runner_pauses
        .iter()
        .filter(|item| item.runner == process_label())
        .map(|item| terminal::line(&format!("Paused: {}: {}", item.pause.subject, item.pause.detail)));
    of_ring.into_iter().chain(of_runners).collect()
}
