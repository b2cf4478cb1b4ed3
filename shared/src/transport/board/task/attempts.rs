//! A task's attempts, each with its notes, checkouts and deliveries.

use futures_util::future::{try_join, try_join_all};
use maud::{Html, html};

use super::{newest, page_links};
use crate::{
    commands::{checkouts::list::ListCheckouts, deliveries::list::ListDeliveries, runs::list::ListRuns},
    domain::{Result, UsageTotal, limits::DELIVERIES_PER_RUN},
    paging::Paging,
    transport::board::{
        markdown,
        review::evidence,
        transcript::log_link,
        visit::Visit,
        widgets::{pill, prose, review_link, time, words},
    },
    views::{DeliveryView, RunView, TaskView},
};

const ATTEMPTS_PER_PAGE: usize = 10;
const SHOWN_CHECKOUTS: usize = 20;

pub async fn section(visit: &Visit<'_>, task: &TaskView) -> Result<Html> {
    let page =
        visit.call(ListRuns { task_id: task.id.clone(), paging: newest(visit, "attempts", ATTEMPTS_PER_PAGE) }).await?;
    let attempts = try_join_all(page.runs.iter().map(|run| attempt(visit, task, run))).await?;
    Ok(html! {
        @if task.attempt_count > 0 {
            section #attempts {
                h2 { "Attempts" span.count { (task.attempt_count) } }
                ol.timeline { @for attempt in attempts { (attempt) } }
                (page_links(visit, "attempts", page.end.cursor.as_deref()))
            }
        }
    })
}

async fn attempt(visit: &Visit<'_>, task: &TaskView, run: &RunView) -> Result<Html> {
    let deliveries = ListDeliveries { run_id: run.id.clone(), paging: Paging::first(DELIVERIES_PER_RUN) };
    let paging = Paging::first(SHOWN_CHECKOUTS);
    let checkouts = ListCheckouts { run_id: Some(run.id.clone()), ring: None, state: None, host: None, paging };
    let (deliveries, checkouts) = try_join(visit.call(deliveries), visit.call(checkouts)).await?;
    let (deliveries, checkouts) = (deliveries.deliveries, checkouts.checkouts);
    let is_submitted = run.submitted_at.is_some() && run.ended_at.is_none();
    let mut spent = UsageTotal::default();
    run.usage.iter().for_each(|usage| spent.count(usage, None));
    Ok(html! {
        li id=(run.id) {
            p {
                strong { "Attempt " (run.attempt_number) } " "
                @if is_submitted { span.pill.review { "submitted" } } @else { (pill(run.state)) }
                span.quiet {
                    " " (run.claimed_by_identity) " · " (time(run.started_at))
                    @if spent.runs > 0 { " · " (spent.in_words()) }
                    " · "
                }
                a href=(log_link(task, run.attempt_number)) { "Transcript" }
            }
            @if let Some(reason) = &run.termination_reason { p.prose.quiet { (reason) } }
            @if deliveries.iter().all(|delivery| delivery.summary != run.summary) { (prose(run.summary.as_deref())) }
            @for note in run.notes.iter().rev() { p.prose.quiet { (note.text) " · " (time(note.at)) } }
            @for checkout in &checkouts {
                p.quiet {
                    (words(checkout.kind)) " " (pill(checkout.state)) " "
                    @if let Some(host) = &checkout.host { (host) } " "
                    code { @if let Some(path) = &checkout.path { (path) } }
                }
            }
            @for handed_in in &deliveries { (delivery(handed_in, is_submitted)) }
        }
    })
}

fn delivery(delivery: &DeliveryView, is_submitted: bool) -> Html {
    let needs_review = is_submitted && !delivery.approved;
    html! {
        div.panel id=(delivery.id) {
            div.inline {
                (evidence::identity(delivery))
                a.button.end.primary[needs_review] href=(review_link(&delivery.id)) { @if needs_review { "Review" } @else { "Read it" } }
            }
            @if let Some(summary) = &delivery.summary { (markdown::render(summary)) }
            (evidence::checks(delivery))
            (evidence::verdicts(delivery))
        }
    }
}
