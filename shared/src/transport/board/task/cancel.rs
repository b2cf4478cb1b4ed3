//! Cancelling a task, which first says what that will stop and what it will start.

use maud::{Html, html};

use crate::{
    commands::{graph::get::GetGraph, tasks::get::GetTask},
    domain::{Code, Name, Result, TaskId, TaskState, digest, to_json},
    transport::board::{
        forms::{Form, text_box},
        visit::{Fields, Page, Visit},
        widgets::task_link,
    },
    views::TaskView,
};

/// What a cancel would do as things stand.
#[derive(Default, serde::Serialize)]
struct Consequences {
    /// Whose run would end, and whether its work has been handed in.
    stops: Option<(Name, bool)>,
    /// This and the next two have each dependent's id and title.
    starts: Vec<(TaskId, String)>,
    stops_waiting: Vec<(TaskId, String)>,
    strands: Vec<(TaskId, String)>,
    is_incomplete: bool,
}

impl Consequences {
    async fn of(visit: &Visit<'_>, task: &TaskView) -> Result<Self> {
        let stops = task.claimed_by.clone().map(|worker| (worker, task.claim_expires.is_none()));
        let mut found = Self { stops, ..Self::default() };
        let Some(drawing) = visit.call(GetGraph { task_id: task.id.clone(), whole: Some(true) }).await?.drawing else {
            return Ok(found);
        };
        for id in &task.blocks {
            let waits = Vec::from_iter(drawing.edges.iter().filter(|edge| edge.task_id == *id && !edge.satisfied));
            let own = waits.iter().find(|edge| edge.blocker_task_id.as_ref() == Some(&task.id));
            let Some(node) = drawing.nodes.iter().find(|node| node.id == *id) else {
                found.is_incomplete = true;
                continue;
            };
            let list = match own.filter(|_| !node.state.is_terminal()) {
                None => continue,
                Some(edge) if edge.must_succeed => &mut found.strands,
                Some(_) if waits.len() == 1 && node.state == TaskState::Blocked && node.hold.is_none() => {
                    &mut found.starts
                }
                Some(_) => &mut found.stops_waiting,
            };
            list.push((id.clone(), node.title.clone()));
        }
        Ok(found)
    }

    fn fingerprint(&self) -> String {
        digest(to_json(self))
    }

    fn show(&self) -> Html {
        let lists = [
            ("These will start, without its work:", &self.starts),
            ("These will stop waiting for it, and may start later without its work:", &self.stops_waiting),
            ("These need it to succeed, and will stay blocked:", &self.strands),
        ];
        html! {
            @match &self.stops {
                Some((worker, true)) => p { "The work that " strong { (worker) } " has handed in will not be accepted or landed." },
                Some((worker, false)) => p { strong { (worker) } " is working on it, and will be stopped." },
                None => p { "No one is working on it." },
            }
            @for (heading, tasks) in lists.iter().filter(|(_, tasks)| !tasks.is_empty()) {
                p { strong { (heading) } }
                ul.bullets { @for (id, title) in *tasks { li { a href=(task_link(id)) { (title) } } } }
            }
            @if !self.starts.is_empty() { p { "Once one of them has started, this task can't be reopened until that attempt ends." } }
            @if self.is_incomplete { p { "More tasks wait for it than can be listed. They may start too." } }
            @else if lists.iter().all(|(_, tasks)| tasks.is_empty()) { p { "No task waits for it." } }
        }
    }
}

pub async fn page(visit: &Visit<'_>, task: &TaskView) -> Result<Page> {
    let consequences = Consequences::of(visit, task).await?;
    let present = consequences.fingerprint();
    // An open page keeps what it first showed, and says which that was when it asks for news.
    let foreseen = visit.asked_label("read").map_or(present.clone(), |label| label.0);
    let controls = html! {
        (text_box("reason", "Why it is cancelled (required)", true))
        div.inline { button.danger { "Cancel task" } a.button href=(task_link(&task.id)) { "Keep it" } }
    };
    let given = [("task_id", task.id.as_str()), ("foreseen", &foreseen)];
    let content = html! {
        div.narrow {
            h1 { "Cancel " q { (task.title) } "?" }
            section.panel #consequences data-read=(foreseen) { (consequences.show()) }
            @if task.state.is_terminal() {
                p.banner #ended role="alert" { "It is " (task.state) " already. " a href=(task_link(&task.id)) { "Go to the task" } }
            } @else if foreseen != present {
                p.banner #changed role="alert" { "This has changed. " a href=(visit.link(&[])) { "See what a cancel would do now" } }
            }
            @if !task.state.is_terminal() {
                (Form::new(visit, "tasks.cancel", &given).leading_to(task_link(&task.id)).around("stack", controls))
            }
        }
    };
    Ok(Page::new(format!("Cancel {}", task.title), content))
}

pub async fn require_as_foreseen(visit: &Visit<'_>, form: &Fields) -> Result<()> {
    let task =
        visit.call(GetTask { task_id: TaskId::from_text(form.get("task_id").cloned().unwrap_or_default()) }).await?;
    // For one that has ended, the command itself gives the refusal, or the replay.
    if task.state.is_terminal() || form.get("foreseen") == Some(&Consequences::of(visit, &task).await?.fingerprint()) {
        return Ok(());
    }
    Err(Code::TaskVersionConflict.because(
        "This has changed since you read it, so nothing was cancelled. Reload to see what a cancel would do now.",
    ))
}
