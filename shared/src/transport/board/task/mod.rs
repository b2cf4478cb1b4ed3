//! One task: where it stands, what it is doing or waiting for, and its history.

mod attempts;
pub mod cancel;
mod facts;
mod obstacles;

use futures_util::future::{try_join, try_join5};
use maud::{Html, html};

use super::{
    forms::{Form, text_box},
    graph, markdown, planning, requests, transcript,
    visit::{Page, Visit, link},
    widgets::{prose, time},
};
use crate::{
    commands::{
        graph::get::GetGraph,
        tasks::{context::GetContext, list_comments::ListComments},
    },
    domain::Result,
    paging::{PageStart, Paging},
    views::{Drawing, TaskView},
};

const COMMENTS_PER_PAGE: usize = 50;

pub async fn page(visit: &Visit<'_>, task: &TaskView) -> Result<Page> {
    let edges = visit.call(GetGraph { task_id: task.id.clone(), whole: Some(true) }).await?;
    let drawing = edges.drawing.unwrap_or(Drawing { nodes: Vec::new(), edges: Vec::new(), truncated: false });
    let (obstacles, transcript, attempts, (answers, comments), (history, members)) = try_join5(
        obstacles::section(visit, task, &edges.dependencies, &drawing),
        transcript::live(visit, task),
        attempts::section(visit, task),
        try_join(answers(visit, task), comments(visit, task)),
        try_join(facts::history(visit, task), planning::members(visit, &task.ring)),
    )
    .await?;

    let content = html! {
        div.task {
            header #heading { h1 { (task.title) } (facts::controls(visit, task)) }
            aside #facts { (facts::list(task)) }
            article {
                div #summary {
                    @if let Some(body) = task.body() { (markdown::render(body)) }
                    details.edit #edit { summary.button { "Edit" } (planning::edit_form(visit, task, &members)) }
                }
                (obstacles)
                (transcript)
                (answers)
                (attempts)
                (dependencies(visit, task, drawing).await?)
                (comments)
            }
            aside #history { (history) }
        }
    };
    Ok(Page::new(&task.title, content).followed_closely(task.run_id.is_some()))
}

/// The newest first, from the cursor in the address's `field`.
fn newest(visit: &Visit<'_>, field: &str, limit: usize) -> Paging {
    Paging { start: PageStart { limit: Some(limit), after: visit.asked_label(field) }, reverse: Some(true) }
}

fn page_links(visit: &Visit<'_>, field: &str, older: Option<&str>) -> Html {
    html! {
        @if let Some(cursor) = older { a.more href={ (visit.link(&[(field, cursor)])) "#" (field) } { "Older " (field) } }
        @if !visit.asked(field).is_empty() { a.more href={ (visit.link(&[(field, "")])) "#" (field) } { "The latest " (field) } }
    }
}

async fn answers(visit: &Visit<'_>, task: &TaskView) -> Result<Html> {
    let answers = visit.call(GetContext { task_id: task.id.clone() }).await?.answers;
    Ok(html! {
        @if !answers.is_empty() {
            section #answers {
                h2 { "Answers" }
                @for answer in &answers { (requests::answered(answer.question.as_deref(), &answer.decision)) }
            }
        }
    })
}

async fn dependencies(visit: &Visit<'_>, task: &TaskView, drawing: Drawing) -> Result<Html> {
    let can_wait = !task.state.is_terminal() && task.run_id.is_none();
    let mut candidates = if can_wait { planning::candidates(visit, &task.ring).await? } else { Vec::new() };
    candidates.retain(|other| other.id != task.id && !task.blocked_by.contains(&other.id));
    let choice = html! {
        select name="blocker_task_id" aria-label="The task to wait for" required {
            option value="" { "Choose a task" }
            @for other in &candidates { option value=(other.id) { (other.title) } }
        }
        button { "Wait for it" }
    };
    let (has_edges, this) = (!drawing.edges.is_empty(), [("task_id", task.id.as_str())]);
    Ok(html! {
        @if has_edges || !candidates.is_empty() {
            section #neighbours {
                h2 {
                    "Dependencies"
                    @if has_edges { a.end href=(link(&[("task", task.id.as_str()), ("view", "graph")])) { "See them all" } }
                }
                @if has_edges { (graph::neighbours(drawing, &task.id)) }
                @if !candidates.is_empty() { (Form::new(visit, "tasks.dependencies.add", &this).around("inline", choice)) }
            }
        }
    })
}

async fn comments(visit: &Visit<'_>, task: &TaskView) -> Result<Html> {
    let page = visit
        .call(ListComments { task_id: task.id.clone(), paging: newest(visit, "comments", COMMENTS_PER_PAGE) })
        .await?;
    let controls = html! { (text_box("text", "Add a comment", true)) button { "Comment" } };
    Ok(html! {
        section #comments {
            h2 { "Comments" span.count { (task.comment_count) } }
            (page_links(visit, "comments", page.end.cursor.as_deref()))
            @for comment in page.comments.iter().rev() {
                div.panel id=(comment.id) {
                    p.quiet { strong { (comment.author) } " · " (time(comment.created_at)) }
                    (prose(Some(&comment.text)))
                }
            }
            (Form::new(visit, "tasks.comment", &[("task_id", task.id.as_str())]).around("stack", controls))
        }
    })
}
