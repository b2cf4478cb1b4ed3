//! What surrounds every page.

use maud::{DOCTYPE, Html, html};

use super::{
    actions, assets,
    forms::Form,
    visit::{Page, Visit, link},
    widgets::sentence,
};
use crate::domain::{Error, Name, Ring};

/// What the bar at the top of a page shows.
pub struct Header<'a> {
    pub ring: &'a Name,
    pub is_paused: bool,
    pub rings: &'a [Ring],
}

pub fn mark() -> Html {
    html! { img src=(assets::address("icon.svg")) alt="" width="20" height="20"; }
}

pub fn document(title: &str, body: Html) -> Html {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Chorus" }
                link rel="icon" href=(assets::address("icon.svg"));
                link rel="stylesheet" href=(assets::address("board.css"));
                @for (address, is_module) in assets::scripts() {
                    script type=[is_module.then_some("module")] defer src=(address) {}
                }
            }
            body { (body) }
        }
    }
}

/// The script lifts `.problem` out of this page, and shows it in the form that was refused.
pub fn problem(error: &Error, visit: Option<&Visit<'_>>) -> Html {
    let content = html! {
        main.alone {
            h1 { "That didn't work" }
            div.problem role="alert" { (sentence(&error.message)) (actions::other_edit(error)) }
            p { a href="board" { "Back to the board" } }
            @if let Some(visit) = visit { (log_out(visit)) }
        }
    };
    document("Problem", content)
}

pub fn around(visit: &Visit<'_>, page: Page, header: &Header<'_>, version: &str) -> Html {
    let (ring, now) = (header.ring.as_str(), visit.engine.now().millis());
    let body = html! {
        div #page data-version=(version) data-now=(now) data-refresh=(page.refresh_seconds) data-ring=(ring)
            data-token=(visit.form_token) {
            header.top {
                a.brand href=(link(&[("ring", ring)])) { (mark()) "Chorus" }
                details.menu #rings {
                    summary aria-label={ "Ring " (ring) } { (ring) }
                    div { @for other in header.rings { a href=(link(&[("ring", other.name.as_str())])) { (other.name) } } }
                }
                nav aria-label="Views" {
                    @for (view, label) in [("", "Board"), ("graph", "Graph"), ("fleet", "Fleet"), ("inbox", "Inbox")] {
                        @let is_here = visit.asked("view") == view && visit.asked("task").is_empty() && visit.asked("review").is_empty();
                        a href=(link(&[("ring", ring), ("view", view)])) aria-current=[is_here.then_some("page")] { (label) }
                    }
                }
                (tools(visit, header))
            }
            main #main tabindex="-1" { (page.content) }
        }
        div.notices { p #connection role="status" {} p #confirmation role="status" {} }
    };
    document(&page.title, body)
}

fn tools(visit: &Visit<'_>, header: &Header<'_>) -> Html {
    let ring = header.ring.as_str();
    let (paused, label) = if header.is_paused { ("false", "Resume ring") } else { ("true", "Pause ring") };
    html! {
        div.tools {
            @if header.is_paused { span.pill.blocked { "Paused: no new task starts" } }
            @if visit.caller.is_admin {
                (Form::new(visit, "rings.update", &[("name", ring), ("paused", paused)]).button(label))
            }
            a.button.primary #new-task href=(link(&[("ring", ring), ("view", "new")])) { "New task" }
            details.menu.end #account {
                summary { (visit.caller.name) }
                div { button #notify type="button" { "Notify me in this browser" } (log_out(visit)) }
            }
        }
    }
}

fn log_out(visit: &Visit<'_>) -> Html {
    html! {
        form method="post" data-plain {
            input type="hidden" name="token" value=(visit.form_token);
            button name="log_out" { "Log out" }
        }
    }
}
