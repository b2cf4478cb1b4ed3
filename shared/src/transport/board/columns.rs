//! The front page: what needs you, then a column for each state.

use futures_util::future::{try_join_all, try_join3};
use maud::{Html, html};
use serde_json::{Value, json};

use super::{
    Page, Visit, chart, needs_you,
    widgets::{each, standing, task_link, text, time, words},
};
use crate::domain::Result;

const CARDS: usize = 30;

/// Each column's name, colour and the list that fills it.
const COLUMNS: [(&str, &str, &str, &str); 6] = [
    ("Triage", "triage", "triage", ""),
    ("To do", "todo", "todo", ""),
    ("Blocked", "blocked", "blocked", ""),
    ("Ready", "ready", "ready", "idle"),
    ("In flight", "running", "", "in_flight"),
    ("Done", "done", "done", ""),
];

pub async fn page(visit: &Visit<'_>, ring: &str) -> Result<Page> {
    let (search, assignee, only) = (visit.asked("search"), visit.asked("assignee"), visit.asked("state"));
    let is_filtered = !(search.is_empty() && assignee.is_empty() && only.is_empty());
    let columns: Vec<_> = COLUMNS.iter().filter(|(_, colour, ..)| only.is_empty() || only == *colour).collect();
    let list = async |(_, _, state, execution_state): &&(&str, &str, &str, &str)| {
        if *state == "done" && !is_filtered {
            return Ok(Value::Null);
        }
        let (limit, after) = if only.is_empty() { (CARDS, "") } else { (100, visit.asked("after")) };
        let filter = json!({"ring": ring, "state": state, "execution_state": execution_state, "search": search, "assignee": assignee,
            "limit": limit, "after": after, "reverse": *state == "done"});
        visit.call("tasks.list", filter).await
    };
    let (lists, status, activity) = try_join3(
        try_join_all(columns.iter().map(&list)),
        visit.call("rings.status", json!({"name": ring, "brief": true})),
        visit.call("rings.activity", json!({"name": ring})),
    )
    .await?;
    let recent =
        json!({"tasks": activity["recently_done"], "has_more": each(&activity["recently_done"]).len() == CARDS});
    let lists: Vec<_> = lists.iter().map(|list| if list.is_null() { &recent } else { list }).collect();

    let content = html! {
        h1.hidden { "Ring " (ring) }
        div.overview { (needs_you::section(visit, &status).await) (chart::section(&activity)) }
        form.inline.filters role="search" action="board" {
            input type="hidden" name="ring" value=(ring);
            input type="search" name="search" value=(search) aria-label="Search" placeholder="Search titles, agents, repos";
            input name="assignee" value=(assignee) aria-label="Assignee" placeholder="Assignee";
            select name="state" aria-label="State" {
                option value="" { "All states" }
                @for (name, colour, ..) in COLUMNS { option value=(colour) selected[only == colour] { (name) } }
            }
            button { "Filter" }
            @if is_filtered { a href=(super::link(&[("ring", ring)])) { "Clear" } }
        }
        div #columns .columns.single[!only.is_empty()] data-live {
            @for ((name, colour, ..), list) in columns.iter().zip(lists) {
                // The two columns before `ready` are optional stages, and many teams never use them.
                @if each(&list["tasks"]).len() > 0 || !only.is_empty() || !["triage", "todo"].contains(colour) { (column(visit, ring, name, colour, list)) }
            }
        }
    };
    Ok(Page { title: ring.to_owned(), content })
}

fn column(visit: &Visit<'_>, ring: &str, name: &str, colour: &str, list: &Value) -> Html {
    let (tasks, has_more) = (each(&list["tasks"]), list["has_more"] == true);
    let after = if visit.asked("state").is_empty() { "" } else { text(&list["cursor"]) };
    html! {
        section.column aria-label=(name) {
            h2 { span.dot.(colour) {} (name) span.count { (tasks.len()) @if has_more { "+" } } }
            @if tasks.len() == 0 { p.quiet.empty { @if has_more { "None in this stretch" } @else { "No tasks" } } }
            div.cards { @for task in tasks { (card(task)) } }
            @if has_more || colour == "done" && visit.asked("state").is_empty() {
                a.more href=(visit.link(&[("ring", ring), ("state", colour), ("after", after)])) { @if after.is_empty() { "See all" } @else { "Next page" } }
            }
        }
    }
}

fn card(task: &Value) -> Html {
    let id = text(&task["id"]);
    html! {
        a.card href=(task_link(&task["id"])) {
            span.meta {
                code { (id[id.ceil_char_boundary(id.len().saturating_sub(6))..]) }
                @if task["priority"] != 0 { span { "priority " (task["priority"]) } }
                @if task["attempt_count"] != 0 { span.end { "attempt " (task["attempt_count"]) } }
            }
            span.title { (text(&task["title"])) }
            span.meta {
                @if let Some(agent) = task["claimed_by"].as_str().or(task["assignee"].as_str()) { span.agent { (agent) } }
                @match standing(task) {
                    "held" => span.pill.held { (words(&task["hold"]["reason"])) },
                    "review" => span.pill.review { "in review" },
                    "running" => span.lease { "lease " (time(&task["claim_expires"])) },
                    "blocked" => span { "waits on " (task["unsatisfied_count"]) },
                    "done" => (time(&task["completed_at"])),
                    _ => @if let Some(at) = [&task["retry_at"], &task["not_before"]].into_iter().find(|at| at.is_string()) { span { "due " (time(at)) } },
                }
                @for tag in each(&task["capabilities"]).chain([&task["base_repo"]]).filter_map(Value::as_str).take(3) { span.tag { (tag) } }
            }
        }
    }
}
