//! The front page: what needs you, and then a column for each state, or the tasks that match a search.

use futures_util::future::{try_join_all, try_join3};
use maud::{Html, html};

use super::{
    cards, chart, needs_you, planning,
    visit::{Page, Visit, link},
};
use crate::{
    commands::{
        rings::{
            activity::GetRingActivity,
            status::{GetRingStatus, RingStatus},
        },
        tasks::list::{ListTasks, TaskPage},
    },
    domain::{ExecutionState, Label, Name, Result, TaskState, limits},
    paging::{PageStart, Paging},
    store::Count,
    views::TaskView,
};

const CARDS: usize = 30;

struct Group {
    title: &'static str,
    /// Its CSS class, and its name in an address.
    key: &'static str,
    state: Option<TaskState>,
    execution_state: Option<ExecutionState>,
}

const fn of_state(title: &'static str, key: &'static str, state: TaskState) -> Group {
    Group { title, key, state: Some(state), execution_state: None }
}

/// The columns of unfinished tasks.
const OPEN: [Group; 5] = [
    of_state("Triage", "triage", TaskState::Triage),
    of_state("To do", "todo", TaskState::Todo),
    of_state("Blocked", "blocked", TaskState::Blocked),
    Group { title: "Ready", key: "ready", state: Some(TaskState::Ready), execution_state: Some(ExecutionState::Idle) },
    Group { title: "In flight", key: "running", state: None, execution_state: Some(ExecutionState::InFlight) },
];
const DONE: Group = of_state("Done", "done", TaskState::Done);
const ENDED: [Group; 3] = [
    DONE,
    of_state("Cancelled", "cancelled", TaskState::Cancelled),
    of_state("Archived", "archived", TaskState::Archived),
];

pub async fn page(visit: &Visit<'_>, ring: &Name) -> Result<Page> {
    let members = planning::members(visit, ring).await?;
    if is_filtered(visit) {
        return results(visit, ring, &members).await;
    }
    let (lists, status, activity) = try_join3(
        try_join_all(OPEN.iter().map(|group| visit.call(group.filter(ring, Paging::first(CARDS))))),
        visit.call(GetRingStatus { name: ring.clone(), brief: Some(true) }),
        visit.call(GetRingActivity { name: ring.clone() }),
    )
    .await?;

    let mut columns = Vec::new();
    for (group, TaskPage { tasks, end }) in OPEN.iter().zip(&lists) {
        // Many teams never use the two stages before `ready`.
        if !tasks.is_empty() || !matches!(group.state, Some(TaskState::Triage | TaskState::Todo)) {
            let shown = Count { value: tasks.len(), at_least: end.has_more };
            let count = group.total(&status).filter(|_| end.has_more).unwrap_or(shown);
            columns.push(group.column(visit, ring, tasks, count).await);
        }
    }
    let done = Count { value: activity.recently_done.len(), at_least: activity.has_more_done };
    columns.push(DONE.column(visit, ring, &activity.recently_done, done).await);

    let content = html! {
        h1.hidden { "Ring " (ring) }
        div.overview #overview {
            (needs_you::section(visit, &status, needs_you::SHOWN_IN_BRIEF).await?)
            (chart::section(&activity))
        }
        (filters(visit, ring, &members))
        div #columns .columns { @for column in columns { (column) } }
    };
    Ok(Page::new(ring, content).followed_closely(!status.live_runs.is_empty() || status.counts.landing.value > 0))
}

fn is_filtered(visit: &Visit<'_>) -> bool {
    ["search", "assignee", "state"].iter().any(|field| !visit.asked(field).is_empty())
}

/// People write a name as `@bot3` or `Bot 3`.
fn member_meant<'a>(typed: &str, members: &'a [Name]) -> Option<&'a Name> {
    let letters = |name: &str| String::from_iter(name.to_lowercase().chars().filter(|it| it.is_alphanumeric()));
    let exact = members.iter().find(|name| name.as_str() == typed);
    exact.or_else(|| members.iter().find(|name| letters(name.as_str()) == letters(typed)))
}

/// One list, newest first, of tasks in any state.
async fn results(visit: &Visit<'_>, ring: &Name, members: &[Name]) -> Result<Page> {
    let group = OPEN.iter().chain(&ENDED).find(|group| group.key == visit.asked("state"));
    let typed = visit.asked("assignee");
    let agent = member_meant(typed, members)
        .cloned()
        .or(typed.trim_start_matches('@').parse().ok())
        .filter(|_| !typed.is_empty());
    let paging = Paging {
        start: PageStart { limit: Some(limits::PAGE_ROWS), after: visit.asked_label("after") },
        reverse: Some(true),
    };
    let search = match visit.asked("search") {
        "" => agent.as_ref().map(Name::as_str),
        text => Some(member_meant(text, members).map_or(text, Name::as_str)),
    };
    let search =
        search.map(|text| Label(text.strip_prefix('@').filter(|name| !name.is_empty()).unwrap_or(text).into()));
    let (state, execution_state) = (group.and_then(|group| group.state), group.and_then(|group| group.execution_state));

    let mut found = TaskPage { tasks: Vec::new(), end: Default::default() };
    if agent.is_some() || typed.is_empty() {
        found = visit
            .call(ListTasks { ring: ring.clone(), state, execution_state, assignee: None, search, paging })
            .await?;
    }
    found
        .tasks
        .retain(|task| agent.is_none() || [&task.assignee, &task.claimed_by, &task.last_worker].contains(&&agent));
    let (TaskPage { tasks, end }, is_later_page) = (found, !visit.asked("after").is_empty());
    let title = group.map_or("Matching tasks", |group| group.title);
    let content = html! {
        h1.hidden { "Ring " (ring) }
        (filters(visit, ring, members))
        section.column #results aria-label=(title) {
            h2 { (title) span.count { (Count { value: tasks.len(), at_least: end.has_more || is_later_page }) } }
            @if tasks.is_empty() && !end.has_more { p.quiet.empty { @if is_later_page { "No more tasks match." } @else { "No task matches." } } }
            (cards::list(visit, "found", &tasks, true).await)
            @if let Some(cursor) = &end.cursor { a.more href=(visit.link(&[("after", cursor)])) { "Look through older tasks" } }
        }
    };
    Ok(Page::new(ring, content))
}

fn filters(visit: &Visit<'_>, ring: &Name, members: &[Name]) -> Html {
    html! {
        form.inline.filters #filters role="search" action="board" {
            input type="hidden" name="ring" value=(ring);
            input type="search" name="search" value=(visit.asked("search")) maxlength=(limits::LABEL_CHARS)
                aria-label="Search" placeholder="Search titles, agents, repos";
            input name="assignee" value=(visit.asked("assignee")) list="members" aria-label="Agent or assignee" placeholder="Agent or assignee";
            datalist #members { @for name in members { option value=(name) {} } }
            select name="state" aria-label="State" {
                option value="" { "All states" }
                @for group in OPEN.iter().chain(&ENDED) {
                    option value=(group.key) selected[visit.asked("state") == group.key] { (group.title) }
                }
            }
            button { "Filter" }
            @if is_filtered(visit) { a href=(link(&[("ring", ring.as_str())])) { "Clear" } }
        }
    }
}

impl Group {
    fn filter(&self, ring: &Name, paging: Paging) -> ListTasks {
        ListTasks {
            ring: ring.clone(),
            state: self.state,
            execution_state: self.execution_state,
            assignee: None,
            search: None,
            paging,
        }
    }

    /// How many there are in all, where the status has counted them.
    fn total(&self, RingStatus { counts, .. }: &RingStatus) -> Option<Count> {
        match self.state {
            None => Some(counts.live_runs + counts.submitted),
            Some(TaskState::Ready) => Some(counts.waiting + counts.unstaffed),
            Some(TaskState::Blocked) => Some(counts.blocked),
            Some(_) => None,
        }
    }

    async fn column(&self, visit: &Visit<'_>, ring: &Name, tasks: &[TaskView], count: Count) -> Html {
        html! {
            section.column id={ "column-" (self.key) } aria-label=(self.title) {
                h2 { span.dot.(self.key) {} (self.title) span.count { (count) } }
                @if count == Count::default() { p.quiet.empty { "No tasks" } }
                (cards::list(visit, self.key, tasks, false).await)
                @if count != Count::exactly(tasks.len()) {
                    a.more href=(link(&[("ring", ring.as_str()), ("state", self.key)])) { "See all" }
                }
            }
        }
    }
}
