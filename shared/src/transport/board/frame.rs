//! What surrounds every page.

use std::sync::LazyLock;

use maud::{DOCTYPE, Html, html};
use serde_json::Value;

use super::{
    ASSETS, Page, Visit, actions, link,
    widgets::{each, text},
};
use crate::domain::{Error, digest, to_json};

fn asset(name: &str) -> String {
    static VERSION: LazyLock<String> = LazyLock::new(|| digest(to_json(&ASSETS)));
    link(&[("asset", name), ("v", &VERSION)])
}

pub fn mark() -> Html {
    html! { img src=(asset("icon")) alt="" width="20" height="20"; }
}

pub fn document(title: &str, body: Html) -> Html {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Chorus" }
                link rel="icon" href=(asset("icon"));
                link rel="stylesheet" href=(asset("style"));
                script type="module" src=(asset("script")) {}
            }
            body { (body) }
        }
    }
}

pub fn problem(error: &Error) -> Html {
    let content = html! { main.alone { h1 { "That didn't work" } p.problem role="alert" { (error.message) } p { a href="board" { "Back to the board" } } } };
    document("Problem", content)
}

pub fn around(visit: &Visit<'_>, page: Page, ring: &Value, rings: &Value, version: &str) -> Html {
    let (name, is_paused) = (text(&ring["name"]), ring["paused"] == true);
    let body = html! {
        header.top {
            a.brand href=(link(&[("ring", name)])) { (mark()) "Chorus" }
            details.menu {
                summary aria-label={ "Ring " (name) } { (name) }
                div { @for other in each(rings) { a href=(link(&[("ring", text(&other["name"]))])) { (text(&other["name"])) } } }
            }
            nav aria-label="Views" {
                @for (view, label) in [("", "Board"), ("graph", "Graph"), ("inbox", "Inbox")] {
                    @let is_here = visit.asked("view") == view && visit.asked("task").is_empty();
                    a href=(link(&[("ring", name), ("view", view)])) aria-current=[is_here.then_some("page")] { (label) }
                }
            }
            span #connection role="status" {}
            div.tools {
                div #pause data-live {
                    @if is_paused { span.pill.blocked { "Paused" } }
                    @if visit.caller.is_admin {
                        (actions::button(visit, "rings.update", &[("name", name), ("paused", if is_paused { "false" } else { "true" })], if is_paused { "Resume ring" } else { "Pause ring" }))
                    }
                }
                a.button.primary href=(link(&[("ring", name), ("view", "new")])) { "New task" }
                details.menu.end {
                    summary { (visit.caller.name) }
                    div { form method="post" data-plain { input type="hidden" name="token" value=(visit.form_token); button name="log_out" { "Log out" } } }
                }
            }
        }
        main data-version=(version) data-now=(visit.engine.now().millis()) { (page.content) }
    };
    document(&page.title, body)
}
