//! One task: why it isn't running, its attempts, and its history.

use futures_util::future::{try_join, try_join_all, try_join5};
use maud::{Html, html};
use serde_json::{Value, json};

use super::{
    Page, Visit, actions, graph,
    widgets::{each, location, pill, prose, standing, text, time, words},
};
use crate::domain::Result;

pub async fn page(visit: &Visit<'_>, task: &Value) -> Result<Page> {
    let (id, newest) = (
        json!({"task_id": task["id"]}),
        |limit: usize| json!({"task_id": task["id"], "reverse": true, "limit": limit}),
    );
    let (explanation, runs, comments, events, graph) = try_join5(
        visit.call("tasks.explain", id),
        visit.call("runs.list", newest(10)),
        visit.call("tasks.comments.list", newest(50)),
        visit.call("events.list", json!({"task_id": task["id"], "reverse": true, "limit": 100, "heartbeats": false})),
        visit.call("tasks.graph.get", json!({"task_id": task["id"], "whole": true})),
    )
    .await?;
    let parts = |run: &Value| {
        let of_run = json!({"run_id": run["id"], "limit": 20});
        try_join(visit.call("deliveries.list", of_run.clone()), visit.call("checkouts.list", of_run))
    };
    let parts = try_join_all(each(&runs["runs"]).map(parts)).await?;
    let (is_open, is_running) =
        (!["done", "cancelled", "archived"].contains(&text(&task["state"])), task["claim_expires"].is_string());
    let this = [("task_id", text(&task["id"]))];

    let content = html! {
        div.task {
            article {
                div #summary data-live {
                    h1 { (text(&task["title"])) }
                    (prose(&task["body"]))
                    details.edit { summary.button { "Edit" } (actions::edit_task(visit, task)) }
                }
                div #reasons data-live {
                    @if task["dispute"].is_object() { section.panel { h2 { "Disputed" } p { "It was done, but then " (with_code(text(&task["dispute"]["objection"]))) "." } } }
                    @if is_open && !is_running {
                        section.panel {
                            h2 { "Why it isn't running" }
                            @if explanation["claimable"] == true { p { "Nothing stands in its way. It is waiting for a worker." } }
                            @for reason in each(&explanation["reasons"]) { p { (with_code(text(&reason["message"]))) } }
                            @for edge in each(&graph["dependencies"]).filter(|edge| edge["external"]["system"] == "approval" && edge["external"]["state"].is_null()) {
                                (actions::answer(visit, &edge["external"]["id"]))
                            }
                        }
                    }
                }
                section #attempts data-live {
                    h2 { "Attempts" span.count { (task["attempt_count"]) } }
                    ol.timeline { @for (run, (deliveries, checkouts)) in each(&runs["runs"]).zip(&parts) { (attempt(visit, run, deliveries, checkouts)) } }
                }
                section #neighbours data-live { @if each(&graph["drawing"]["edges"]).len() > 0 { h2 { "Dependencies" } (graph::picture(&graph["drawing"])) } }
                section #comments data-live {
                    h2 { "Comments" span.count { (task["comment_count"]) } }
                    @for comment in each(&comments["comments"]).rev() {
                        div.panel { p.quiet { strong { (text(&comment["author"])) } " · " (time(&comment["created_at"])) } (prose(&comment["text"])) }
                    }
                }
                div #comment-form data-live { (actions::comment(visit, task)) }
            }
            aside #facts data-live {
                (facts(task))
                div.inline {
                    @if task["hold"].is_object() || task["retry_at"].is_string() { (actions::button(visit, "tasks.retry", &this, "Retry")) }
                    @if ["triage", "todo"].contains(&text(&task["state"])) { (actions::button(visit, "tasks.update", &[this[0], ("state", "ready")], "Make ready")) }
                    @if is_open { (actions::button(visit, "tasks.cancel", &this, "Cancel task")) } @else { (actions::button(visit, "tasks.reopen", &this, "Reopen")) }
                }
                h2 { "History" }
                ol.history {
                    @for event in each(&events["events"]) {
                        li { span { (text(&event["kind"]).replace('.', " ")) @if event["kind"] == "run.terminated" { ": " (words(&event["to_state"])) } } span.quiet { (text(&event["actor"])) " · " (time(&event["at"])) } }
                    }
                }
            }
        }
    };
    Ok(Page { title: text(&task["title"]).to_owned(), content })
}

fn with_code(message: &str) -> Html {
    html! { @for (position, part) in message.split('`').enumerate() { @if position % 2 == 1 { code { (part) } } @else { (part) } } }
}

fn facts(task: &Value) -> Html {
    let named = [
        ("Agent", "claimed_by"),
        ("Assignee", "assignee"),
        ("Repository", "base_repo"),
        ("Branch", "base_branch"),
        ("Expects", "expects"),
        ("Done when", "done_when"),
        ("Created by", "created_by"),
    ];
    html! {
        dl {
            dt { "State" } dd { span.pill.(standing(task)) { (standing(task)) } }
            @if task["claim_expires"].is_string() { dt { "Lease ends" } dd { (time(&task["claim_expires"])) } }
            dt { "Priority" } dd { (task["priority"]) }
            dt { "Failures" } dd { (task["failure_count"]) " of " (task["max_failures"]) }
            @for (label, field) in named.iter().filter(|(_, field)| task[field].is_string()) { dt { (label) } dd { (text(&task[field])) } }
            @if each(&task["capabilities"]).len() > 0 { dt { "Needs" } dd { @for need in each(&task["capabilities"]) { span.tag { (text(need)) } " " } } }
            dt { "Id" } dd { code { (text(&task["id"])) } }
        }
    }
}

fn attempt(visit: &Visit<'_>, run: &Value, deliveries: &Value, checkouts: &Value) -> Html {
    html! {
        li {
            p { strong { "Attempt " (run["attempt_number"]) } " " (pill(&run["state"])) span.quiet { " " (text(&run["claimed_by_identity"])) " · " (time(&run["started_at"])) } }
            @if run["termination_reason"].is_string() { p.quiet { (words(&run["termination_reason"])) } }
            @if each(&deliveries["deliveries"]).all(|delivery| delivery["summary"] != run["summary"]) { (prose(&run["summary"])) }
            @for note in each(&run["notes"]).rev() { p.prose.quiet { (text(&note["text"])) " · " (time(&note["at"])) } }
            @for checkout in each(&checkouts["checkouts"]) {
                p.quiet { (words(&checkout["kind"])) " " (pill(&checkout["state"])) " " (text(&checkout["host"])) " " code { (text(&checkout["path"])) } }
            }
            @for handed_in in each(&deliveries["deliveries"]) { (delivery(visit, handed_in, run["ended_at"].is_null())) }
        }
    }
}

fn delivery(visit: &Visit<'_>, delivery: &Value, is_live: bool) -> Html {
    let is_own = each(&delivery["authors"]).any(|author| author == visit.caller.name.as_str());
    html! {
        div.panel {
            p { strong { (text(&delivery["kind"])) } " " (pill(&delivery["state"])) " " @for name in ["branch", "head"].iter().filter_map(|field| delivery[field].as_str()) { code { (name) } " " } }
            (prose(&delivery["summary"]))
            @for place in [&delivery["pr"]["url"]].into_iter().chain(each(&delivery["artifact_refs"])).filter(|place| place.is_string()) { p { (location(place)) } }
            @for check in each(&delivery["checks"]).filter(|check| check["commit"] == delivery["head"]) { p { (pill(&check["status"])) " " (text(&check["name"])) } }
            @for review in each(&delivery["reviews"]) {
                p { (pill(&review["decision"])) span.quiet { " " (text(&review["reviewer"])) @if review["is_current"] == false { ", of an earlier version" } } }
                (prose(&review["text"]))
            }
            @for explanation in each(&delivery["ignored_reviews"]) { p.quiet { (with_code(text(explanation))) } }
            @if is_live && !is_own { (actions::review(visit, &delivery["id"], &delivery["revision"], delivery["changed_under_review"] == true)) }
        }
    }
}
