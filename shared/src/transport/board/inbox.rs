//! The inbox page.

use maud::html;
use serde_json::json;

use super::{
    Page, Visit, actions,
    widgets::{each, location, pill, prose, task_link, text, time},
};
use crate::domain::Result;

pub async fn page(visit: &Visit<'_>) -> Result<Page> {
    let shelf = visit.asked("shelf");
    let inbox = visit.call("inbox.list", json!({"view": shelf, "limit": 50, "after": visit.asked("after")})).await?;
    let content = html! {
        div.narrow {
            div.heading {
                h1 { "Inbox" }
                nav aria-label="Inbox views" {
                    @for (name, label) in [("", "Open"), ("now", "Now"), ("recent", "Recent"), ("stale", "Stale"), ("history", "History")] {
                        a href=(visit.link(&[("shelf", name), ("after", "")])) aria-current=[(shelf == name).then_some("page")] { (label) }
                    }
                }
            }
            div #signals .panel data-live {
                @if each(&inbox["signals"]).len() == 0 { p.quiet.empty { "No signals." } } @else {
                    ul.rows {
                        @for signal in each(&inbox["signals"]) {
                            li {
                                (pill(&signal["signal_type"]))
                                div.what {
                                    (prose(&signal["content"]))
                                    @for resource in each(&signal["resources"]) { p { (location(resource)) } }
                                    p.quiet {
                                        (text(&signal["from_identity"])) " · " (time(&signal["created_at"])) " · urgency " (signal["urgency"])
                                        @if signal["task_id"].is_string() { " · " a href=(task_link(&signal["task_id"])) { "its task" } }
                                    }
                                }
                                @if signal["approval"].is_object() { (pill(&signal["approval"]["decision"])) }
                                @else if signal["signal_type"] == "approval_request" && signal["from_identity"] != visit.caller.name.as_str() { (actions::answer(visit, &signal["id"])) }
                                @else if shelf != "history" { (actions::button(visit, "inbox.resolve", &[("signal_id", text(&signal["id"]))], "Resolve")) }
                            }
                        }
                    }
                }
                @if inbox["has_more"] == true { a.more href=(visit.link(&[("after", text(&inbox["cursor"]))])) { "Next page" } }
            }
        }
    };
    Ok(Page { title: "Inbox".into(), content })
}
