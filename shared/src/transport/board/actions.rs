//! The board's forms, and carrying one out. A form's fields are its command's input.

use maud::{Html, html};
use serde_json::json;

use super::visit::{Fields, Visit, link};
use crate::{
    domain::{Error, Name, Result, digest},
    views::TaskView,
};

const OFFERED: [&str; 10] = [
    "tasks.create",
    "tasks.update",
    "tasks.comment",
    "tasks.retry",
    "tasks.cancel",
    "tasks.reopen",
    "approvals.decide",
    "deliveries.review",
    "rings.update",
    "inbox.resolve",
];

/// Marks a field as an edit: it is sent only if it has changed, so that it can't undo someone else's.
const WAS: &str = "was.";

/// Browsers send every line break as CRLF, and drop those in a one-line field.
fn fingerprint(value: &str) -> String {
    digest(value.replace("\r\n", "\n").replace('\r', "\n").trim())
}

pub async fn perform(visit: &Visit<'_>, form: Fields) -> Result<()> {
    let command = OFFERED.iter().find(|name| form.get("command").is_some_and(|given| given == *name));
    let command = command.ok_or_else(|| Error::invalid("command", "is not one that the board offers"))?;
    let (mut input, mut cleared) = (json!({}), Vec::new());
    for (name, value) in
        form.iter().filter(|(name, _)| !["command", "token"].contains(&name.as_str()) && !name.starts_with(WAS))
    {
        match form.get(&format!("{WAS}{name}")) {
            Some(before) if *before == fingerprint(value) => {}
            Some(_) if value.is_empty() && name != "title" => cleared.push(name),
            None if value.is_empty() => {}
            _ => input[name] = value.replace("\r\n", "\n").into(),
        }
    }
    if !cleared.is_empty() {
        input["clear"] = json!(cleared);
    }
    visit.call_by_name(command, input).await.map(drop)
}

/// It has a `transition_id`, so a double click does nothing twice.
fn form(visit: &Visit<'_>, command: &str, given: &[(&str, &str)], class: &str, controls: Html) -> Html {
    // A new task shows on the board, so its form goes there.
    let action = if command == "tasks.create" { link(given) } else { visit.link(&[]) };
    let transition_id = crate::random_token();
    let always = [("token", &*visit.form_token), ("command", command), ("transition_id", &transition_id)];
    html! {
        form.(class) method="post" action=(action) {
            @for (name, value) in always.iter().chain(given) { input type="hidden" name=(name) value=(value); }
            (controls)
        }
    }
}

pub fn button(visit: &Visit<'_>, command: &str, given: &[(&str, &str)], label: &str) -> Html {
    form(visit, command, given, "inline", html! { button { (label) } })
}

pub fn answer(visit: &Visit<'_>, signal_id: &str) -> Html {
    let controls = html! {
        input name="reason" aria-label="Your answer" placeholder="Your answer" autocomplete="off";
        button.primary name="decision" value="approved" { "Answer" }
        button name="decision" value="rejected" { "Reject" }
    };
    form(visit, "approvals.decide", &[("signal_id", signal_id)], "inline", controls)
}

pub fn review(visit: &Visit<'_>, delivery_id: &str, revision: u32, has_changed: bool) -> Html {
    let controls = html! {
        // The page refreshes by itself, so the content may have changed between the reading and the click.
        @if has_changed {
            label.confirm { input type="checkbox" required; " It has changed. I have read revision " (revision) "." }
        }
        input name="text" aria-label="Feedback" placeholder="Feedback" autocomplete="off";
        button name="decision" value="changes_requested" { "Request changes" }
        button.primary name="decision" value="approved" { "Approve" }
    };
    let revision = revision.to_string();
    form(visit, "deliveries.review", &[("delivery_id", delivery_id), ("revision", &revision)], "inline", controls)
}

pub fn comment(visit: &Visit<'_>, task: &TaskView) -> Html {
    let controls = html! { label { "Add a comment" textarea name="text" rows="2" required {} } button { "Comment" } };
    form(visit, "tasks.comment", &[("task_id", task.id.as_str())], "stack", controls)
}

/// The text in each field of a task's form.
#[derive(Default)]
struct TaskForm {
    title: String,
    body: String,
    priority: String,
    assignee: String,
    base_repo: String,
}

impl TaskForm {
    fn of(task: &TaskView) -> Self {
        Self {
            title: task.title.0.replace(['\r', '\n'], " "),
            body: task.body().unwrap_or_default().to_owned(),
            priority: task.priority.to_string(),
            assignee: task.assignee.as_ref().map(ToString::to_string).unwrap_or_default(),
            base_repo: task.base_repo.as_ref().map(ToString::to_string).unwrap_or_default(),
        }
    }

    /// Hidden fields that tell `perform` which of the others have been changed.
    fn fingerprints(&self) -> Html {
        let values = [
            ("title", &self.title),
            ("body", &self.body),
            ("priority", &self.priority),
            ("assignee", &self.assignee),
            ("base_repo", &self.base_repo),
        ];
        html! { @for (name, value) in values { input type="hidden" name={ (WAS) (name) } value=(fingerprint(value)); } }
    }

    fn controls(&self) -> Html {
        html! {
            label { "Title" input name="title" value=(self.title) maxlength="500" required; }
            // A browser drops the first line break of a text area.
            label { "Body" textarea name="body" rows="8" { "\n" (self.body) } }
            div.row {
                label { "Priority" input name="priority" type="number" value=(self.priority) placeholder="0"; }
                label { "Assignee" input name="assignee" value=(self.assignee) placeholder="Anyone"; }
                label { "Repository" input name="base_repo" value=(self.base_repo) placeholder="None"; }
            }
        }
    }
}

pub fn new_task(visit: &Visit<'_>, ring: &Name) -> Html {
    let controls = html! {
        (TaskForm::default().controls())
        label {
            "Done when"
            select name="done_when" {
                option value="" { "The ring's default" }
                @for gate in ["delivered", "approved", "merged"] { option { (gate) } }
            }
        }
        button.primary { "Create task" }
    };
    form(visit, "tasks.create", &[("ring", ring.as_str())], "stack", controls)
}

pub fn edit_task(visit: &Visit<'_>, task: &TaskView) -> Html {
    let fields = TaskForm::of(task);
    let controls = html! { (fields.fingerprints()) (fields.controls()) button.primary { "Save" } };
    form(visit, "tasks.update", &[("task_id", task.id.as_str())], "stack", controls)
}
