//! The front page: what needs you, then a column for each state.

use futures_util::future::{try_join_all, try_join3};
use maud::{Html, html};

use super::{
    chart, needs_you,
    visit::{Page, Visit, link},
    widgets::{Standing, task_link, time, words},
};
use crate::{
    commands::{
        rings::{activity::GetRingActivity, status::GetRingStatus},
        tasks::list::{ListTasks, TaskPage},
    },
    domain::{Capability, ExecutionState, Name, Result, TaskState, limits},
    paging::{PageEnd, PageStart, Paging},
    views::TaskView,
};

const CARDS: usize = 30;
const TAGS_PER_CARD: usize = 3;

struct Column {
    title: &'static str,
    /// Its CSS class, and its name in an address.
    key: &'static str,
    state: Option<TaskState>,
    execution_state: Option<ExecutionState>,
}

const COLUMNS: [Column; 6] = [
    Column { title: "Triage", key: "triage", state: Some(TaskState::Triage), execution_state: None },
    Column { title: "To do", key: "todo", state: Some(TaskState::Todo), execution_state: None },
    Column { title: "Blocked", key: "blocked", state: Some(TaskState::Blocked), execution_state: None },
    Column { title: "Ready", key: "ready", state: Some(TaskState::Ready), execution_state: Some(ExecutionState::Idle) },
    Column { title: "In flight", key: "running", state: None, execution_state: Some(ExecutionState::InFlight) },
    Column { title: "Done", key: "done", state: Some(TaskState::Done), execution_state: None },
];

/// Whether the visitor has asked for one column by itself.
fn is_single(visit: &Visit<'_>) -> bool {
    !visit.asked("state").is_empty()
}

fn is_filtered(visit: &Visit<'_>) -> bool {
    is_single(visit) || !visit.asked("search").is_empty() || !visit.asked("assignee").is_empty()
}

pub async fn page(visit: &Visit<'_>, ring: &Name) -> Result<Page> {
    let is_wanted = |column: &&Column| !is_single(visit) || visit.asked("state") == column.key;
    let columns = Vec::from_iter(COLUMNS.iter().filter(is_wanted));
    let (lists, status, mut activity) = try_join3(
        try_join_all(columns.iter().map(|column| column.list(visit, ring))),
        visit.call(GetRingStatus { name: ring.clone(), brief: Some(true) }),
        visit.call(GetRingActivity { name: ring.clone() }),
    )
    .await?;
    let end = PageEnd { cursor: None, has_more: activity.recently_done.len() == CARDS };
    let recently_done = TaskPage { tasks: std::mem::take(&mut activity.recently_done), end };

    let content = html! {
        h1.hidden { "Ring " (ring) }
        div.overview { (needs_you::section(visit, &status).await) (chart::section(&activity)) }
        (filters(visit, ring))
        div #columns .columns.single[is_single(visit)] data-live {
            @for (column, list) in columns.iter().zip(&lists) {
                @let list = list.as_ref().unwrap_or(&recently_done);
                @if !list.tasks.is_empty() || is_single(visit) || !column.is_optional() {
                    (column.show(visit, ring, list))
                }
            }
        }
    };
    Ok(Page { title: ring.to_string(), content })
}

fn filters(visit: &Visit<'_>, ring: &Name) -> Html {
    html! {
        form.inline.filters role="search" action="board" {
            input type="hidden" name="ring" value=(ring);
            input type="search" name="search" value=(visit.asked("search"))
                aria-label="Search" placeholder="Search titles, agents, repos";
            input name="assignee" value=(visit.asked("assignee")) aria-label="Assignee" placeholder="Assignee";
            select name="state" aria-label="State" {
                option value="" { "All states" }
                @for column in &COLUMNS {
                    option value=(column.key) selected[visit.asked("state") == column.key] { (column.title) }
                }
            }
            button { "Filter" }
            @if is_filtered(visit) { a href=(link(&[("ring", ring.as_str())])) { "Clear" } }
        }
    }
}

impl Column {
    /// Many teams never use the two stages before `ready`.
    fn is_optional(&self) -> bool {
        matches!(self.state, Some(TaskState::Triage | TaskState::Todo))
    }

    fn is_done(&self) -> bool {
        self.state == Some(TaskState::Done)
    }

    /// None for the Done column with no filter, which the ring's activity fills in the order of completion.
    async fn list(&self, visit: &Visit<'_>, ring: &Name) -> Result<Option<TaskPage>> {
        if self.is_done() && !is_filtered(visit) {
            return Ok(None);
        }
        let start = if is_single(visit) {
            PageStart { limit: Some(limits::PAGE_ROWS), after: visit.asked_label("after") }
        } else {
            PageStart { limit: Some(CARDS), after: None }
        };
        let filter = ListTasks {
            ring: ring.clone(),
            state: self.state,
            execution_state: self.execution_state,
            assignee: visit.asked_name("assignee")?,
            search: visit.asked_label("search"),
            paging: Paging { start, reverse: Some(self.is_done()) },
        };
        visit.call(filter).await.map(Some)
    }

    fn show(&self, visit: &Visit<'_>, ring: &Name, TaskPage { tasks, end }: &TaskPage) -> Html {
        let after = end.cursor.as_deref().filter(|_| is_single(visit)).unwrap_or_default();
        let more = visit.link(&[("ring", ring.as_str()), ("state", self.key), ("after", after)]);
        html! {
            section.column aria-label=(self.title) {
                h2 { span.dot.(self.key) {} (self.title) span.count { (tasks.len()) @if end.has_more { "+" } } }
                @if tasks.is_empty() {
                    p.quiet.empty { @if end.has_more { "None in this stretch" } @else { "No tasks" } }
                }
                div.cards { @for task in tasks { (card(task)) } }
                @if end.has_more || (self.is_done() && !is_single(visit)) {
                    a.more href=(more) { @if after.is_empty() { "See all" } @else { "Next page" } }
                }
            }
        }
    }
}

fn card(task: &TaskView) -> Html {
    let id = task.id.as_str();
    let capabilities = task.capabilities.iter().map(Capability::as_str);
    let tags = capabilities.chain(task.base_repo.iter().map(|repo| repo.0.as_str()));
    html! {
        a.card href=(task_link(&task.id)) {
            span.meta {
                code { (id[id.ceil_char_boundary(id.len().saturating_sub(6))..]) }
                @if task.priority != 0 { span { "priority " (task.priority) } }
                @if task.attempt_count != 0 { span.end { "attempt " (task.attempt_count) } }
            }
            span.title { (task.title) }
            span.meta {
                @if let Some(agent) = task.claimed_by.as_ref().or(task.assignee.as_ref()) { span.agent { (agent) } }
                (card_status(task))
                @for tag in tags.take(TAGS_PER_CARD) { span.tag { (tag) } }
            }
        }
    }
}

fn card_status(task: &TaskView) -> Html {
    match Standing::of(task) {
        Standing::Held => html! { @if let Some(hold) = task.hold { span.pill.held { (words(hold.reason)) } } },
        Standing::InReview => html! { span.pill.review { "in review" } },
        Standing::Running => html! { @if let Some(end) = task.claim_expires { span.lease { "lease " (time(end)) } } },
        Standing::Plain(TaskState::Blocked) => html! { span { "waits on " (task.unsatisfied_count) } },
        Standing::Plain(TaskState::Done) => html! { @if let Some(at) = task.completed_at { (time(at)) } },
        Standing::Plain(_) => html! {
            @if let Some(at) = task.retry_at.or(task.not_before) { span { "due " (time(at)) } }
        },
    }
}
