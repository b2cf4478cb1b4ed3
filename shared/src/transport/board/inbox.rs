//! The inbox page.

use maud::{Html, html};
use serde_json::json;

use super::{
    actions,
    visit::{Page, Visit},
    widgets::{location, pill, prose, task_link, time},
};
use crate::{
    commands::inbox::list::ListInbox,
    domain::{InboxView, Result, SignalType, SignalView},
    paging::PageStart,
};

const SIGNALS_PER_PAGE: usize = 50;
const TABS: [(Option<InboxView>, &str); 5] = [
    (None, "Open"),
    (Some(InboxView::Now), "Now"),
    (Some(InboxView::Recent), "Recent"),
    (Some(InboxView::Stale), "Stale"),
    (Some(InboxView::History), "History"),
];

fn name_in_address(view: Option<InboxView>) -> String {
    view.map(|view| view.to_string()).unwrap_or_default()
}

pub async fn page(visit: &Visit<'_>) -> Result<Page> {
    let chosen = TABS.iter().find_map(|(view, _)| view.filter(|_| name_in_address(*view) == visit.asked("shelf")));
    let start = PageStart { limit: Some(SIGNALS_PER_PAGE), after: visit.asked_label("after") };
    let request = ListInbox { view: chosen, min_urgency: None, include_snoozed: None, wait_seconds: None, start };
    let inbox = visit.call(request).await?;
    let content = html! {
        div.narrow {
            div.heading {
                h1 { "Inbox" }
                nav aria-label="Inbox views" {
                    @for (view, label) in TABS {
                        @let address = visit.link(&[("shelf", &name_in_address(view)), ("after", "")]);
                        a href=(address) aria-current=[(view == chosen).then_some("page")] { (label) }
                    }
                }
            }
            div #signals .panel data-live {
                @if inbox.signals.is_empty() { p.quiet.empty { "No signals." } } @else {
                    ul.rows { @for item in &inbox.signals { (row(visit, &item.signal, chosen)) } }
                }
                @if let Some(cursor) = &inbox.end.cursor {
                    a.more href=(visit.link(&[("after", cursor)])) { "Next page" }
                }
            }
        }
    };
    Ok(Page { title: "Inbox".into(), content })
}

fn row(visit: &Visit<'_>, signal: &SignalView, view: Option<InboxView>) -> Html {
    let can_answer = signal.signal_type == SignalType::ApprovalRequest && signal.from_identity != visit.caller.name;
    html! {
        li {
            (pill(signal.signal_type))
            div.what {
                (prose(Some(&signal.content)))
                @for resource in &signal.resources { p { (location(resource)) } }
                p.quiet {
                    (signal.from_identity) " · " (time(signal.created_at)) " · urgency " (json!(signal.urgency))
                    @if let Some(task) = &signal.task_id { " · " a href=(task_link(task)) { "its task" } }
                }
            }
            @if let Some(approval) = &signal.approval {
                (pill(approval.decision))
            } @else if can_answer {
                (actions::answer(visit, signal.id.as_str()))
            } @else if view != Some(InboxView::History) {
                (actions::button(visit, "inbox.resolve", &[("signal_id", signal.id.as_str())], "Resolve"))
            }
        }
    }
}
