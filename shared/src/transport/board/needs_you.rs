//! What is waiting for a person, each with the way to move it on. Its count is that of `chorus status`.

use futures_util::future::join_all;
use maud::{Html, html};

use super::{
    forms::Form,
    requests,
    visit::{Page, Visit, link},
    widgets::{review_link, task_link, time, with_code},
};
use crate::{
    commands::{
        inbox::list::ListInbox,
        rings::status::{GetRingStatus, Item, RingStatus},
        signals::get::GetSignal,
        tasks::get::GetTask,
    },
    domain::{InboxView, LandingStage, Name, Result, SignalId, SignalView, TaskId, limits},
    paging::PageStart,
    store::Count,
};

/// Of each kind, on the front page.
pub const SHOWN_IN_BRIEF: usize = 4;

struct Row {
    /// It stays the same for as long as the same thing waits.
    id: String,
    colour: &'static str,
    kind: &'static str,
    task: Option<TaskId>,
    title: String,
    detail: Html,
    action: Html,
    /// How many of the status's items it stands for.
    items: usize,
}

pub async fn page(visit: &Visit<'_>, ring: &Name) -> Result<Page> {
    let status = visit.call(GetRingStatus { name: ring.clone(), brief: Some(true) }).await?;
    let content = html! { div.narrow { h1.hidden { "Ring " (ring) } (section(visit, &status, usize::MAX).await?) } };
    Ok(Page::new("Needs you", content))
}

pub async fn section(visit: &Visit<'_>, status: &RingStatus, most_of_each: usize) -> Result<Html> {
    let mut rows = questions(visit, status).await?;
    rows.truncate(most_of_each);
    let mut submitted = status.not_landing().0;
    // Those that a review would move on come first.
    submitted.sort_by_key(|item| item.subject_id.is_none());
    rows.extend(submitted.into_iter().take(most_of_each).map(submission));
    for item in status.holds.iter().take(most_of_each) {
        rows.push(Row::of(item, "held", "Held", task_button(visit, item, "tasks.retry", "Retry")));
    }
    for item in status.disputed.iter().take(most_of_each) {
        rows.push(Row::of(item, "held", "Disputed", task_button(visit, item, "tasks.reopen", "Reopen")));
    }
    rows.extend(status.unstaffed.iter().take(most_of_each).map(|item| Row::of(item, "todo", "No taker", html! {})));

    let (total, dead_ended, ring) = (status.waiting_for_a_person(), status.counts.dead_ended, status.ring.as_str());
    let shown: usize = rows.iter().map(|row| row.items).sum();
    let unshown = Count { value: total.value.saturating_sub(shown + dead_ended.value), ..total };
    Ok(html! {
        section #needs-you .panel aria-labelledby="needs-you-title" tabindex="-1" {
            h2 #needs-you-title { "Needs you" @if total != Count::default() { span.count { (total) } } }
            ul.rows #needs data-rows { @for row in rows { (row.show()) } }
            @if total == Count::default() { p.quiet.empty { "Nothing is waiting for you." } }
            @if dead_ended.value > 0 {
                a href=(link(&[("ring", ring), ("view", "graph")])) {
                    "Waiting on a task that had to succeed and didn't: " (dead_ended)
                }
            }
            @if unshown.value > 0 && most_of_each == SHOWN_IN_BRIEF {
                a.more href=(link(&[("ring", ring), ("view", "needs")])) { "See " (unshown) " more" }
            } @else if unshown.value > 0 {
                p.quiet { (unshown) " more come up as you clear these." }
            }
        }
    })
}

impl Row {
    fn of(item: &Item, colour: &'static str, kind: &'static str, action: Html) -> Self {
        let subject = item.task_id.as_ref().map(ToString::to_string).or(item.subject_id.clone()).unwrap_or_default();
        Self {
            id: format!("{}-{subject}-{}", kind.replace(' ', "-"), item.since.millis()),
            colour,
            kind,
            task: item.task_id.clone(),
            title: item.title.to_string(),
            detail: html! { p.quiet { (with_code(&item.detail)) " · " (time(item.since)) } },
            action,
            items: 1,
        }
    }

    fn show(self) -> Html {
        html! {
            li id=(self.id) data-kind=(self.kind) {
                span.pill.(self.colour) { (self.kind) }
                div.what {
                    @if let Some(id) = &self.task { a.title href=(task_link(id)) { (self.title) } }
                    @else { span.title { (self.title) } }
                    (self.detail)
                }
                (self.action)
            }
        }
    }
}

/// Work is decided only on its own page, where it can be read.
fn submission(item: &Item) -> Row {
    let (colour, kind, label) = match (item.landing, &item.subject_id) {
        (_, Some(_)) => ("review", "Review", "Review"),
        (Some(LandingStage::NoLander | LandingStage::Obstructed), None) => ("blocked", "Not landing", "Open"),
        (_, None) => ("review", "Submitted", "Open"),
    };
    let action = html! {
        @if let Some(id) = &item.delivery_id { a.button.primary[item.subject_id.is_some()] href=(review_link(id)) { (label) } }
    };
    Row::of(item, colour, kind, action)
}

/// The visitor's own come first.
async fn questions(visit: &Visit<'_>, status: &RingStatus) -> Result<Vec<Row>> {
    let read = async |item: &Item| {
        let signal_id = SignalId::from_text(item.subject_id.clone().unwrap_or_default());
        let sharing = status.questions.iter().filter(|other| other.subject_id == item.subject_id);
        let titles = Vec::from_iter(sharing.map(|other| other.title.to_string()));
        // A question to someone else may not be the visitor's to read.
        let Ok(signal) = visit.call(GetSignal { signal_id }).await else {
            return (false, Row { items: titles.len(), ..Row::of(item, "blocked", "Question", html! {}) });
        };
        let title = item.task_id.as_ref().map_or("Approval request".into(), |_| titles.join(" · "));
        let row = Row { items: titles.len(), ..question(visit, &signal, item.task_id.clone(), title) };
        (requests::is_addressed_to_visitor(visit, &signal), row)
    };
    // Several tasks may wait on one request, which is answered once.
    let is_first = |(position, item): &(usize, &Item)| {
        status.questions[..*position].iter().all(|it| it.subject_id != item.subject_id)
    };
    let mut rows = join_all(status.questions.iter().enumerate().filter(is_first).map(|(_, item)| read(item))).await;
    if status.counts.questions != Count::exactly(status.questions.len()) {
        rows.extend(unlisted_questions(visit, status).await?.into_iter().map(|row| (true, row)));
    }
    rows.sort_by_key(|(is_own, _)| !is_own);
    Ok(rows.into_iter().map(|(_, row)| row).collect())
}

/// The status lists only the oldest questions. The visitor's inbox has the rest of theirs.
async fn unlisted_questions(visit: &Visit<'_>, status: &RingStatus) -> Result<Vec<Row>> {
    let start = PageStart { limit: Some(limits::DEFAULT_PAGE_ROWS), after: None };
    let inbox =
        ListInbox { view: Some(InboxView::Now), min_urgency: None, include_snoozed: None, wait_seconds: None, start };
    let mut rows = Vec::new();
    for signal in visit.call(inbox).await?.signals.into_iter().map(|item| item.signal).filter(requests::is_open) {
        let is_listed = status.questions.iter().any(|item| item.subject_id.as_deref() == Some(signal.id.as_str()));
        if let Some(task_id) = signal.task_id.clone().filter(|_| !is_listed)
            && let Ok(task) = visit.call(GetTask { task_id }).await
            && task.ring == status.ring
        {
            rows.push(question(visit, &signal, Some(task.id), task.title.0));
        }
    }
    Ok(rows)
}

fn question(visit: &Visit<'_>, signal: &SignalView, task: Option<TaskId>, title: String) -> Row {
    let (detail, action) = (requests::text(signal), requests::controls(visit, signal));
    Row {
        id: format!("Question-{}", signal.id),
        colour: "blocked",
        kind: "Question",
        task,
        title,
        detail,
        action,
        items: 1,
    }
}

fn task_button(visit: &Visit<'_>, item: &Item, command: &str, label: &str) -> Html {
    Form::new(visit, command, &[("task_id", item.task_id.as_ref().map_or("", TaskId::as_str))]).button(label)
}
