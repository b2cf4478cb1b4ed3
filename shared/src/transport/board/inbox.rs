//! The inbox page.

use maud::{Html, html};
use serde_json::{Value, json};

use super::{
    forms::{Form, text_box},
    requests,
    visit::{Page, Visit},
    widgets::{location, pill, prose, task_link, time},
};
use crate::{
    commands::inbox::list::ListInbox,
    domain::{InboxView, Name, Result, SignalView},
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
            div #signals .panel tabindex="-1" {
                @if inbox.signals.is_empty() { p.quiet.empty { "No signals." } }
                ul.rows #signal-rows data-rows { @for item in &inbox.signals { (row(visit, &item.signal, chosen)) } }
                @if let Some(cursor) = &inbox.end.cursor {
                    a.more href=(visit.link(&[("after", cursor)])) { "Next page" }
                }
            }
        }
    };
    Ok(Page::new("Inbox", content))
}

fn row(visit: &Visit<'_>, signal: &SignalView, view: Option<InboxView>) -> Html {
    let payload =
        signal.payload.as_ref().and_then(|json| serde_json::from_str::<Value>(json.get()).ok()).unwrap_or_default();
    let next_steps = Vec::from_iter(payload["next_steps"].as_array().into_iter().flatten().filter_map(Value::as_str));
    html! {
        li id={ "row-" (signal.id) } {
            (pill(signal.signal_type))
            div.what {
                (prose(Some(&signal.content)))
                @if !next_steps.is_empty() { ol.steps aria-label="Next steps" { @for step in next_steps { li { (step) } } } }
                @for resource in &signal.resources { p { (location(resource)) } }
                p.quiet {
                    (signal.from_identity) " · " (time(signal.created_at)) " · urgency " (json!(signal.urgency))
                    @if let Some(task) = &signal.task_id { " · " a href=(task_link(task)) { "its task" } }
                }
                @if let Some(decision) = &signal.approval { (requests::answer(decision)) }
            }
            @if requests::is_open(signal) {
                (requests::controls(visit, signal))
            } @else if view != Some(InboxView::History) {
                div.inline {
                    (reply(visit, signal))
                    (Form::new(visit, "inbox.resolve", &[("signal_id", signal.id.as_str())]).button("Resolve"))
                }
            }
        }
    }
}

/// A reply is sent in a role, and Chorus's own alerts have no one to reply to.
fn reply(visit: &Visit<'_>, signal: &SignalView) -> Html {
    let Some(role) = visit.caller.roles.first().filter(|_| signal.from_identity != Name::system()) else {
        return html! {};
    };
    let given = [("parent_id", signal.id.as_str()), ("signal_type", "sense"), ("from_role", role.as_str())];
    let controls = html! { (text_box("content", "Your reply", true)) button.primary { "Send reply" } };
    html! {
        details.confirm id={ "reply-" (signal.id) } {
            summary.button { "Reply…" }
            (Form::new(visit, "signals.emit", &given).around("stack", controls))
        }
    }
}
