//! The form that approves a delivery or asks for changes.

use maud::{Html, html};
use serde_json::{Map, Value, json};

use crate::{
    commands::tasks::explain::ExplainTask,
    domain::{Code, DeliveryKind, DoneWhen, Result, excerpt},
    transport::board::{
        forms::{Form, text_box},
        visit::{Fields, Visit, link},
        widgets::{counted, review_link, sentence, task_link},
    },
    views::{DeliveryView, TaskView},
};

/// A box for a comment has these fields, each with a key that they share after the dot.
pub const COMMENT_FIELDS: [&str; 4] = ["comment.", "path.", "line.", "removed."];

pub struct Decision<'a> {
    visit: &'a Visit<'a>,
    task: &'a TaskView,
    delivery: &'a DeliveryView,
    /// The revision that is on the screen.
    revision: String,
}

impl<'a> Decision<'a> {
    pub fn new(visit: &'a Visit<'a>, task: &'a TaskView, delivery: &'a DeliveryView, revision: u32) -> Self {
        Self { visit, task, delivery, revision: revision.to_string() }
    }

    fn subject(&self) -> [(&str, &str); 2] {
        [("delivery_id", self.delivery.id.as_str()), ("revision", &self.revision)]
    }

    fn is_over(&self) -> bool {
        self.task.run_id.as_ref() != Some(&self.delivery.run_id)
    }

    fn is_authors(&self) -> bool {
        self.delivery.authors.contains(&self.visit.caller.name)
    }

    /// None if the visitor has nothing to decide.
    pub fn id(&self) -> Option<String> {
        (!self.is_over() && !self.is_authors())
            .then(|| Form::new(self.visit, "deliveries.review", &self.subject()).id())
    }

    pub async fn show(&self) -> Result<Html> {
        let (task, delivery) = (self.task, self.delivery);
        let has_changed = self.revision != delivery.revision.to_string();
        let mut waits = Vec::new();
        if delivery.approved && !self.is_over() {
            waits = self.visit.call(ExplainTask { task_id: task.id.clone() }).await?.reasons;
        }
        Ok(html! {
            @if self.is_over() {
                p.banner #over role="alert" {
                    "This attempt is over, so there is nothing to decide. "
                    a href=(task_link(&task.id)) { "Go to the task" }
                }
            } @else if has_changed {
                p.banner #changed role="alert" {
                    "This has changed since you opened it. "
                    a href=(review_link(&delivery.id)) target="_blank" { "Read revision " (delivery.revision) }
                }
            } @else if self.is_authors() {
                p { "You are an author of this work, so someone else must review it." }
            } @else {
                @if let Some(wait) = waits.last() { (sentence(&wait.message)) }
                (self.form())
                @if task.done_when == DoneWhen::Merged && delivery.is_primary { (self.merge_form()) }
            }
        })
    }

    fn form(&self) -> Html {
        let controls = html! {
            h2 { "Your decision" }
            (text_box("text", "Feedback", false))
            p.quiet { (self.effect_of_approval()) " Asking for changes sends it back to an agent, with your comments." }
            div.inline {
                @if !self.delivery.approved { button.primary name="decision" value="approved" { "Approve" } }
                button name="decision" value="changes_requested" { "Request changes" }
            }
        };
        let board = link(&[("ring", self.task.ring.as_str())]);
        Form::new(self.visit, "deliveries.review", &self.subject()).leading_to(board).around("stack", controls)
    }

    fn effect_of_approval(&self) -> String {
        let branch = self.task.base_branch.as_ref().or(self.delivery.base_branch.as_ref());
        let waiting = match self.task.blocks.len() {
            0 => String::new(),
            count => format!(", which frees {}", counted(count, "waiting task")),
        };
        match (self.task.done_when, self.delivery.kind) {
            _ if self.delivery.approved => "It has been approved.".into(),
            (DoneWhen::Merged, DeliveryKind::Pr) => "An approved pull request still has to be merged.".into(),
            (DoneWhen::Merged, _) => {
                format!("Approving lets a lander merge it into {}.", branch.map_or("its base branch", |it| &it.0))
            }
            (DoneWhen::Approved | DoneWhen::Delivered, _) => {
                format!("Approving finishes the task once its checks have passed{waiting}.")
            }
        }
    }

    fn merge_form(&self) -> Html {
        let ([delivery, revision], board) = (self.subject(), link(&[("ring", self.task.ring.as_str())]));
        let consequence =
            "This merges nothing. It says that you have merged this work yourself, and finishes the task.";
        Form::new(self.visit, "deliveries.update", &[delivery, revision, ("state", "merged")])
            .leading_to(board)
            .confirmed("Record a merge", consequence, "I have merged it")
    }
}

/// Gathers the boxes that have text in them into the review's `comments`.
pub fn add_comments(form: &Fields, input: &mut Map<String, Value>) -> Result<()> {
    let [comment, path, line, removed] = COMMENT_FIELDS;
    let mut comments = Vec::new();
    for (name, text) in form.iter().filter(|(_, text)| !text.trim().is_empty()) {
        let Some(key) = name.strip_prefix(comment) else { continue };
        let number = form.get(&format!("{line}{key}")).and_then(|number| number.trim().parse::<u32>().ok());
        let text = match form.get(&format!("{removed}{key}")).filter(|code| !code.is_empty()) {
            Some(code) => format!("On the line that was removed here, `{}`: {text}", excerpt(code.trim())),
            None => text.clone(),
        };
        comments.push((form.get(&format!("{path}{key}")), number, text));
    }
    comments.sort();
    if comments.is_empty()
        && !input.contains_key("text")
        && input.get("decision").is_some_and(|it| it == "changes_requested")
    {
        return Err(Code::ValidationError.because("Say what should change, in the feedback or on a line."));
    }
    let comments = comments.into_iter().map(|(path, line, text)| json!({"path": path, "line": line, "text": text}));
    input.insert("comments".into(), comments.collect());
    Ok(())
}
