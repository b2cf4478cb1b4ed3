//! Carrying out a form.

use maud::{Html, html};
use serde_json::{Map, Value, json};

use super::{
    planning::{self, TaskForm, WAS},
    review, task,
    visit::{Fields, Visit},
};
use crate::{
    commands::tasks::get::GetTask,
    domain::{Code, Error, Result, TaskId},
};

const OFFERED: [&str; 17] = [
    "tasks.create",
    "tasks.update",
    "tasks.comment",
    "tasks.retry",
    "tasks.cancel",
    "tasks.reopen",
    "tasks.archive",
    "tasks.dependencies.add",
    "tasks.dependencies.update",
    "tasks.dependencies.remove",
    "plans.apply",
    "approvals.decide",
    "deliveries.review",
    "deliveries.update",
    "rings.update",
    "inbox.resolve",
    "signals.emit",
];

/// The fields that are for the board itself, and no command's.
const OWN_FIELDS: [&str; 3] = ["command", "token", "foreseen"];
/// How often an edit is tried again because something else about the task, such as its lease, changed meanwhile.
const EDIT_TRIES: usize = 5;

pub async fn perform(visit: &Visit<'_>, mut form: Fields) -> Result<()> {
    let command = OFFERED.into_iter().find(|name| form.get("command").is_some_and(|given| given == name));
    let command = command.ok_or_else(|| Error::invalid("command", "is not one that the board offers"))?;
    // Browsers send every line break as CRLF.
    form.values_mut().for_each(|value| *value = value.replace("\r\n", "\n"));
    let mut input = plain_fields(&form);
    match command {
        "tasks.create" => planning::complete_task(&form, &mut input),
        "tasks.update" if form.contains_key(&format!("{WAS}title")) => return edit(visit, &form, input).await,
        "tasks.cancel" => task::cancel::require_as_foreseen(visit, &form).await?,
        "plans.apply" => planning::read_plan(&mut input)?,
        "deliveries.review" => review::decision::add_comments(&form, &mut input)?,
        _ => {}
    }
    visit.call_by_name(command, input.into()).await.map(drop)
}

/// A field with a dot in its name is for one of the functions above. An empty one is left out.
fn plain_fields(form: &Fields) -> Map<String, Value> {
    let is_plain = |name: &str| !name.contains('.') && !OWN_FIELDS.contains(&name);
    let given = form.iter().filter(|(name, value)| is_plain(name) && !value.trim().is_empty());
    given.map(|(name, value)| (name.clone(), value.as_str().into())).collect()
}

/// Sends only the fields that were changed, and none that someone else has changed too.
async fn edit(visit: &Visit<'_>, form: &Fields, mut input: Map<String, Value>) -> Result<()> {
    let changed = planning::keep_changes(form, &mut input);
    let task_id = TaskId::from_text(form.get("task_id").cloned().unwrap_or_default());
    let mut tries_left = EDIT_TRIES;
    loop {
        let task = visit.call(GetTask { task_id: task_id.clone() }).await?;
        let (theirs, is_saved) = TaskForm::of(&task).compare(form, &changed);
        if !theirs.is_empty() {
            let message =
                "Someone else has changed this too. Yours is still in the form, and saving again replaces theirs.";
            return Err(Code::TaskVersionConflict.because(message).with("theirs", theirs));
        }
        if is_saved {
            return Ok(());
        }
        input.insert("expected_version".into(), json!(task.version));
        tries_left -= 1;
        match visit.call_by_name("tasks.update", input.clone().into()).await {
            Err(error) if error.code == Code::TaskVersionConflict && tries_left > 0 => {}
            saved => return saved.map(drop),
        }
    }
}

/// The other side of an edit's conflict, if `error` is one. Its hidden fields say that it has now been seen.
pub fn other_edit(error: &Error) -> Html {
    let theirs = error.details.get("theirs").and_then(Value::as_object).into_iter().flatten();
    html! {
        @for (name, value) in theirs {
            @let value = value.as_str().unwrap_or_default();
            p { "Their " (name.replace('_', " ")) ":" }
            pre.output { (value) }
            input type="hidden" name={ (WAS) (name) } value=(planning::fingerprint(value));
        }
    }
}
