//! What surrounds every page.

use std::sync::LazyLock;

use maud::{DOCTYPE, Html, html};

use super::{
    actions,
    visit::{Page, Visit, link},
};
use crate::domain::{Error, Name, Ring, digest, to_json};

/// Each with its name and its content type.
pub const ASSETS: [(&str, &str, &str); 3] = [
    ("style", "text/css; charset=utf-8", include_str!("board.css")),
    ("script", "text/javascript; charset=utf-8", include_str!("board.js")),
    ("icon", "image/svg+xml", include_str!("icon.svg")),
];

/// What the bar at the top of a page shows.
pub struct Header<'a> {
    pub ring: &'a Name,
    pub is_paused: bool,
    pub rings: &'a [Ring],
}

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
    let content = html! {
        main.alone {
            h1 { "That didn't work" }
            p.problem role="alert" { (error.message) }
            p { a href="board" { "Back to the board" } }
        }
    };
    document("Problem", content)
}

pub fn around(visit: &Visit<'_>, page: Page, header: &Header<'_>, version: &str) -> Html {
    let ring = header.ring.as_str();
    let body = html! {
        header.top {
            a.brand href=(link(&[("ring", ring)])) { (mark()) "Chorus" }
            details.menu {
                summary aria-label={ "Ring " (ring) } { (ring) }
                div {
                    @for other in header.rings { a href=(link(&[("ring", other.name.as_str())])) { (other.name) } }
                }
            }
            nav aria-label="Views" {
                @for (view, label) in [("", "Board"), ("graph", "Graph"), ("inbox", "Inbox")] {
                    @let is_here = visit.asked("view") == view && visit.asked("task").is_empty();
                    @let address = link(&[("ring", ring), ("view", view)]);
                    a href=(address) aria-current=[is_here.then_some("page")] { (label) }
                }
            }
            span #connection role="status" {}
            (tools(visit, header))
        }
        main data-version=(version) data-now=(visit.engine.now().millis()) { (page.content) }
    };
    document(&page.title, body)
}

fn tools(visit: &Visit<'_>, header: &Header<'_>) -> Html {
    let ring = header.ring.as_str();
    let (paused, label) = if header.is_paused { ("false", "Resume ring") } else { ("true", "Pause ring") };
    html! {
        div.tools {
            div #pause data-live {
                @if header.is_paused { span.pill.blocked { "Paused" } }
                @if visit.caller.is_admin {
                    (actions::button(visit, "rings.update", &[("name", ring), ("paused", paused)], label))
                }
            }
            a.button.primary href=(link(&[("ring", ring), ("view", "new")])) { "New task" }
            details.menu.end {
                summary { (visit.caller.name) }
                div {
                    form method="post" data-plain {
                        input type="hidden" name="token" value=(visit.form_token);
                        button name="log_out" { "Log out" }
                    }
                }
            }
        }
    }
}
