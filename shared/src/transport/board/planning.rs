//! The forms that create and edit tasks, and the one that applies a plan.

use std::collections::BTreeMap;

use futures_util::future::{try_join_all, try_join3};
use maud::{Html, html};
use serde_json::{Map, Value, json};

use super::{
    forms::Form,
    visit::{Fields, Page, Visit, link},
};
use crate::{
    catalog,
    commands::{identities::list::ListIdentities, rings::status::GetRingStatus, tasks::list::ListTasks},
    domain::{Capability, Code, DoneWhen, Name, Result, TaskState, Time, digest, limits},
    paging::Paging,
    views::TaskView,
};

/// A hidden field under this prefix has the fingerprint of what a field held when the page was made.
pub const WAS: &str = "was.";
const BLOCKER: &str = "blocked_by.";
const CANDIDATES_OF_EACH_STATE: usize = 25;
const PAGES_OF_IDENTITIES: usize = 10;
const EDITABLE: [&str; 9] =
    ["title", "body", "priority", "assignee", "base_repo", "base_branch", "capabilities", "expects", "done_when"];
const GATES: [(&str, &str); 4] = [
    ("", "The ring's default"),
    ("delivered", "Delivered, with no review"),
    ("approved", "Approved"),
    ("merged", "Merged"),
];

pub fn fingerprint(value: &str) -> String {
    digest(value.replace("\r\n", "\n").replace('\r', "\n").trim())
}

/// The text in each field of a task's form.
#[derive(Default)]
pub struct TaskForm(BTreeMap<&'static str, String>);

impl TaskForm {
    pub fn of(task: &TaskView) -> Self {
        let text = |value: Option<&dyn ToString>| value.map(ToString::to_string).unwrap_or_default();
        let values = [
            // A one-line field drops line breaks.
            task.title.0.replace(['\r', '\n'], " "),
            task.body().unwrap_or_default().to_owned(),
            task.priority.to_string(),
            text(task.assignee.as_ref().map(|it| it as _)),
            text(task.base_repo.as_ref().map(|it| it as _)),
            text(task.base_branch.as_ref().map(|it| it as _)),
            Vec::from_iter(task.capabilities.iter().map(Capability::as_str)).join(", "),
            text(task.expects.as_ref().map(|it| it as _)),
            task.done_when.to_string(),
        ];
        Self(EDITABLE.into_iter().zip(values).collect())
    }

    /// For new work: the repository that all the ring's runners serve, and a merge as its gate if a lander is at work.
    async fn suited_to(visit: &Visit<'_>, ring: &Name) -> Result<Self> {
        let status = visit.call(GetRingStatus { name: ring.clone(), brief: Some(true) }).await?;
        let offers = Vec::from_iter(status.runners.iter().map(|runner| &runner.presence.repos));
        let common = offers.iter().copied().flatten().find(|repo| offers.iter().all(|offer| offer.contains(*repo)));
        let mut form = Self::default();
        if let Some(repo) = common {
            form.0.insert("base_repo", repo.to_string());
            form.0.extend((!status.landers.is_empty()).then(|| ("done_when", DoneWhen::Merged.to_string())));
        }
        Ok(form)
    }

    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// Returns those of the `changed` fields that someone else has changed to something different, and whether they
    /// all have the form's values already.
    pub fn compare(&self, form: &Fields, changed: &[&'static str]) -> (BTreeMap<&'static str, String>, bool) {
        let is_as_typed =
            |name: &str| form.get(name).is_some_and(|typed| fingerprint(typed) == fingerprint(self.get(name)));
        let is_as_it_was = |name: &str| form.get(&format!("{WAS}{name}")) == Some(&fingerprint(self.get(name)));
        let clashing = changed.iter().filter(|name| !is_as_typed(name) && !is_as_it_was(name));
        (
            clashing.map(|name| (*name, self.get(name).to_owned())).collect(),
            changed.iter().all(|name| is_as_typed(name)),
        )
    }

    fn line(&self, name: &str, label: &str, placeholder: &str) -> Html {
        html! { label { (label) input name=(name) value=(self.get(name)) placeholder=(placeholder) autocomplete="off"; } }
    }

    /// Each choice is a value and its words. The present value is always among them.
    fn choice(&self, name: &str, label: &str, choices: &[(&str, &str)]) -> Html {
        let present = self.get(name);
        html! {
            label {
                (label)
                select name=(name) aria-label=(label) {
                    @for (value, words) in choices { option value=(value) selected[*value == present] { (words) } }
                    @if choices.iter().all(|(value, _)| *value != present) { option selected { (present) } }
                }
            }
        }
    }

    fn controls(&self, members: &[Name]) -> Html {
        let assignees =
            Vec::from_iter([("", "Anyone")].into_iter().chain(members.iter().map(|it| (it.as_str(), it.as_str()))));
        let kinds = [("", "Anything"), ("patch", "A patch"), ("pr", "A pull request"), ("report", "A report")];
        html! {
            label { "Title" input name="title" value=(self.get("title")) maxlength=(limits::TITLE_CHARS) required; }
            // A browser drops the first line break of a text area.
            label { "Body" textarea name="body" rows="8" aria-label="Body" { "\n" (self.get("body")) } }
            div.row {
                (self.line("base_repo", "Repository", "None"))
                (self.line("base_branch", "Branch", "The runner's"))
                (self.choice("expects", "Expects", &kinds))
                (self.choice("done_when", "Done when", &GATES))
            }
            div.row {
                label { "Priority" input name="priority" type="number" value=(self.get("priority")) placeholder="0"; }
                (self.choice("assignee", "Assignee", &assignees))
                (self.line("capabilities", "Capabilities", "rust, sql"))
            }
        }
    }
}

/// Trims the one-line fields, and splits the list of capabilities.
fn tidy(input: &mut Map<String, Value>) {
    for (name, value) in input.iter_mut().filter(|(name, _)| *name != "body") {
        let text = value.as_str().unwrap_or_default().trim();
        *value = match name.as_str() {
            "capabilities" => text.split([',', ' ']).filter(|word| !word.is_empty()).collect(),
            // The script has turned it into UTC. With no script, that is what it is taken for.
            "not_before" if text.parse::<Time>().is_err() => format!("{text}Z").into(),
            _ => text.into(),
        };
    }
}

pub fn complete_task(form: &Fields, input: &mut Map<String, Value>) {
    tidy(input);
    let mut blockers = Vec::from_iter(form.keys().filter_map(|name| name.strip_prefix(BLOCKER)));
    blockers.sort_unstable();
    input.insert("blocked_by".into(), json!(blockers));
}

/// Leaves only the changed fields in `input`, with those that were emptied in `clear`. Returns their names.
pub fn keep_changes(form: &Fields, input: &mut Map<String, Value>) -> Vec<&'static str> {
    let has_changed =
        |name: &&str| form.get(*name).map(|typed| fingerprint(typed)).as_ref() != form.get(&format!("{WAS}{name}"));
    let changed = Vec::from_iter(EDITABLE.into_iter().filter(has_changed));
    tidy(input);
    input.retain(|name, _| !EDITABLE.contains(&name.as_str()) || changed.contains(&name.as_str()));
    let cleared = Vec::from_iter(changed.iter().filter(|name| !input.contains_key(**name) && **name != "title"));
    input.insert("clear".into(), json!(cleared));
    changed
}

pub fn read_plan(input: &mut Map<String, Value>) -> Result<()> {
    let shape = catalog::find("plans.apply").ok_or_else(|| Code::Internal.because("plans.apply is missing"))?.shape();
    let text = input.shift_remove("plan").unwrap_or_default();
    let mut plan = catalog::parse_plan(text.as_str().unwrap_or_default(), shape)?;
    if let Some(ring) = plan.shift_remove("ring").filter(|ring| Some(ring) != input.get("ring")) {
        return Err(
            Code::ValidationError.because(format!("the plan is for the ring {ring}; switch to that ring first"))
        );
    }
    tidy(input);
    let [base_repo, done_when] = ["base_repo", "done_when"].map(|name| input.shift_remove(name).unwrap_or_default());
    let tasks = plan.get_mut("tasks").and_then(Value::as_array_mut).into_iter().flatten();
    for task in tasks.filter_map(Value::as_object_mut) {
        catalog::set_task_defaults(task, base_repo.clone(), done_when.clone());
    }
    input.extend(plan);
    Ok(())
}

pub async fn members(visit: &Visit<'_>, ring: &Name) -> Result<Vec<Name>> {
    let (mut names, mut next) = (Vec::new(), Some(Paging::first(limits::PAGE_ROWS)));
    for _ in 0..PAGES_OF_IDENTITIES {
        let Some(paging) = next else { break };
        let page = visit.call(ListIdentities { paging }).await?;
        names.extend(page.identities.into_iter().filter(|it| it.can_enter(ring)).map(|identity| identity.name));
        next = Paging::first(limits::PAGE_ROWS).following(page.end);
    }
    Ok(names)
}

/// The newest unfinished tasks, for choosing a blocker from.
pub async fn candidates(visit: &Visit<'_>, ring: &Name) -> Result<Vec<TaskView>> {
    let newest = |state| {
        let paging = Paging::last(CANDIDATES_OF_EACH_STATE);
        visit.call(ListTasks {
            ring: ring.clone(),
            state: Some(state),
            execution_state: None,
            assignee: None,
            search: None,
            paging,
        })
    };
    let pages =
        try_join_all([TaskState::Ready, TaskState::Blocked, TaskState::Todo, TaskState::Triage].map(newest)).await?;
    let mut tasks = Vec::from_iter(pages.into_iter().flat_map(|page| page.tasks));
    tasks.sort_by(|one, other| other.id.cmp(&one.id));
    Ok(tasks)
}

fn tabs(visit: &Visit<'_>, ring: &Name) -> Html {
    html! {
        nav aria-label="How much to add" {
            @for (view, label) in [("new", "One task"), ("plan", "A whole plan")] {
                a href=(link(&[("ring", ring.as_str()), ("view", view)])) aria-current=[(visit.asked("view") == view).then_some("page")] { (label) }
            }
        }
    }
}

pub async fn new_task_page(visit: &Visit<'_>, ring: &Name) -> Result<Page> {
    let (members, candidates, fields) =
        try_join3(members(visit, ring), candidates(visit, ring), TaskForm::suited_to(visit, ring)).await?;
    let controls = html! {
        (fields.controls(&members))
        div.row {
            (fields.choice("state", "Starts as", &[("", "Ready"), ("todo", "To do"), ("triage", "Triage")]))
            label { "Not before" input name="not_before" type="datetime-local"; }
        }
        @if !candidates.is_empty() {
            fieldset.choices {
                legend { "Waits for" }
                @for task in &candidates {
                    label id={ "choice-" (task.id) } { input type="checkbox" name={ (BLOCKER) (task.id) }; (task.title) }
                }
            }
        }
        button.primary { "Create task" }
    };
    let given = [("ring", ring.as_str())];
    let form = Form::new(visit, "tasks.create", &given).leading_to(link(&given)).around("stack", controls);
    Ok(Page::new("New task", html! { div.narrow { div.heading { h1 { "New task" } (tabs(visit, ring)) } (form) } }))
}

pub async fn plan_page(visit: &Visit<'_>, ring: &Name) -> Result<Page> {
    const EXAMPLE: &str = "name: search\ntasks:\n  - key: index\n    title: Build the index\n  - key: query\n    \
        title: Answer queries\n    blocked_by: index";
    let fields = TaskForm::suited_to(visit, ring).await?;
    let controls = html! {
        label { "The plan, in YAML or JSON" textarea.code name="plan" rows="18" placeholder=(EXAMPLE) required {} }
        fieldset {
            legend { "For tasks that don't say" }
            div.row { (fields.line("base_repo", "Repository", "None")) (fields.choice("done_when", "Done when", &GATES)) }
        }
        p.quiet { "All of it is created, or none. Giving a plan of the same name again adds only its new keys." }
        button.primary { "Apply plan" }
    };
    let (given, graph) = ([("ring", ring.as_str())], link(&[("ring", ring.as_str()), ("view", "graph")]));
    let form = Form::new(visit, "plans.apply", &given).leading_to(graph).around("stack", controls);
    Ok(Page::new("New plan", html! { div.narrow { div.heading { h1 { "New plan" } (tabs(visit, ring)) } (form) } }))
}

pub fn edit_form(visit: &Visit<'_>, task: &TaskView, members: &[Name]) -> Html {
    let fields = TaskForm::of(task);
    let controls = html! {
        @for (name, value) in &fields.0 { input type="hidden" name={ (WAS) (name) } value=(fingerprint(value)); }
        (fields.controls(members))
        button.primary { "Save" }
    };
    Form::new(visit, "tasks.update", &[("task_id", task.id.as_str())]).around("stack", controls)
}
