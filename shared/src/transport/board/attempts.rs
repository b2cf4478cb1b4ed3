//! A task's latest attempts, each with its notes, checkouts and deliveries.

use futures_util::future::{try_join, try_join_all};
use maud::{Html, html};

use super::{
    actions,
    visit::Visit,
    widgets::{location, pill, prose, time, with_code, words},
};
use crate::{
    commands::{checkouts::list::ListCheckouts, deliveries::list::ListDeliveries, runs::list::ListRuns},
    domain::{Result, limits::DELIVERIES_PER_RUN},
    paging::Paging,
    views::{DeliveryView, RunView, TaskView},
};

const SHOWN_ATTEMPTS: usize = 10;
const SHOWN_CHECKOUTS: usize = 20;

pub async fn section(visit: &Visit<'_>, task: &TaskView) -> Result<Html> {
    let runs = visit.call(ListRuns { task_id: task.id.clone(), paging: Paging::last(SHOWN_ATTEMPTS) }).await?.runs;
    let attempts = try_join_all(runs.iter().map(|run| attempt(visit, run))).await?;
    Ok(html! {
        section #attempts data-live {
            h2 { "Attempts" span.count { (task.attempt_count) } }
            ol.timeline { @for attempt in attempts { (attempt) } }
        }
    })
}

async fn attempt(visit: &Visit<'_>, run: &RunView) -> Result<Html> {
    let deliveries = ListDeliveries { run_id: run.id.clone(), paging: Paging::first(DELIVERIES_PER_RUN) };
    let paging = Paging::first(SHOWN_CHECKOUTS);
    let checkouts = ListCheckouts { run_id: Some(run.id.clone()), ring: None, state: None, host: None, paging };
    let (deliveries, checkouts) = try_join(visit.call(deliveries), visit.call(checkouts)).await?;
    let (deliveries, checkouts) = (deliveries.deliveries, checkouts.checkouts);
    Ok(html! {
        li {
            p {
                strong { "Attempt " (run.attempt_number) } " " (pill(run.state))
                span.quiet { " " (run.claimed_by_identity) " · " (time(run.started_at)) }
            }
            @if let Some(reason) = &run.termination_reason { p.quiet { (words(reason)) } }
            @if deliveries.iter().all(|delivery| delivery.summary != run.summary) { (prose(run.summary.as_deref())) }
            @for note in run.notes.iter().rev() { p.prose.quiet { (note.text) " · " (time(note.at)) } }
            @for checkout in &checkouts {
                p.quiet {
                    (words(checkout.kind)) " " (pill(checkout.state)) " "
                    @if let Some(host) = &checkout.host { (host) } " "
                    code { @if let Some(path) = &checkout.path { (path) } }
                }
            }
            @for handed_in in &deliveries { (delivery(visit, handed_in, run.ended_at.is_none())) }
        }
    })
}

fn delivery(visit: &Visit<'_>, delivery: &DeliveryView, is_live: bool) -> Html {
    let pull_request = delivery.pr.iter().flat_map(|pr| &pr.url);
    html! {
        div.panel {
            p {
                strong { (delivery.kind) } " " (pill(delivery.state)) " "
                @for name in delivery.branch.iter().chain(&delivery.head) { code { (name) } " " }
            }
            (prose(delivery.summary.as_deref()))
            @for place in pull_request.chain(&delivery.artifact_refs) { p { (location(place)) } }
            @for check in delivery.checks.iter().filter(|check| check.commit == delivery.head) {
                p { (pill(check.status)) " " (check.name) }
            }
            @for review in &delivery.reviews {
                p {
                    (pill(review.decision))
                    span.quiet { " " (review.reviewer) @if !review.is_current { ", of an earlier version" } }
                }
                (prose(review.text.as_deref()))
                @for comment in &review.comments { p.prose { code { (comment.place()) } " " (comment.text) } }
            }
            @if let Some(sent_back) = &delivery.sent_back {
                p { "Sent back by " (sent_back.by) ": " (words(sent_back.cause)) }
                (prose(sent_back.detail.as_deref()))
            }
            @if let Some(commit) = &delivery.landed_commit { p.quiet { "Landed as " code { (commit) } } }
            @for explanation in &delivery.ignored_reviews { p.quiet { (with_code(explanation)) } }
            @if is_live && !delivery.authors.contains(&visit.caller.name) {
                (actions::review(visit, delivery.id.as_str(), delivery.revision, delivery.changed_under_review))
            }
        }
    }
}
