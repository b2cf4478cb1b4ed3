//! The runners, the landing queue and today's spend.

use std::cmp::Reverse;

use futures_util::future::try_join3;
use maud::{Html, html};

use super::{
    visit::{Page, Visit},
    widgets::{pill, review_link, time, with_code},
};
use crate::{
    commands::{
        landing::list::{LandingPage, ListLanding},
        rings::status::{GetRingStatus, RingStatus, RunnerItem},
        runs::usage::{GetUsage, Grouping, UsageReport},
    },
    domain::{Name, Result, Time, limits},
    paging::Paging,
    store::Count,
};

const DAY_MILLIS: i64 = 24 * 3600 * 1000;

pub async fn page(visit: &Visit<'_>, ring: &Name) -> Result<Page> {
    let now = visit.engine.now().millis();
    let since = Some(Time::from_millis(now - now % DAY_MILLIS));
    let (status, queue, usage) = try_join3(
        visit.call(GetRingStatus { name: ring.clone(), brief: Some(true) }),
        visit.call(ListLanding {
            ring: ring.clone(),
            task_ids: None,
            held: None,
            paging: Paging::first(limits::PAGE_ROWS),
        }),
        visit.call(GetUsage { ring: ring.clone(), by: Some(Grouping::Agent), since, until: None }),
    )
    .await?;
    let content = html! { div.narrow {
        h1 { "Fleet" }
        @if status.paused { p.banner { "The ring is paused. Running tasks go on, and approved work still lands." } }
        (runners(&status)) (landing(&status, queue)) (spend(&usage))
    } };
    Ok(Page { refresh_seconds: 5, ..Page::new("Fleet", content) })
}

fn runners(status: &RingStatus) -> Html {
    html! {
        section.panel #runners aria-label="Runners" {
            h2 { "Runners" span.count { (status.runners.len()) } }
            @if status.runners.is_empty() { p.quiet.empty { "No runner is at work. " code { "chorus up" } " starts one." } }
            ul.rows { @for item in &status.runners { (runner(status, item)) } }
        }
    }
}

fn runner(status: &RingStatus, item: &RunnerItem) -> Html {
    let RunnerItem { identity, runner, presence } = item;
    let pauses = status.pauses_of(item);
    let (colour, state) = match (presence.working, pauses.is_empty() && !status.paused) {
        (1.., _) => ("running", "Working"),
        (0, false) => ("blocked", "Paused"),
        (0, true) => ("todo", "Idle"),
    };
    html! {
        li {
            span.pill.(colour) { (state) }
            div.what {
                span.title { (runner) }
                p.quiet {
                    (presence.agents) ", as " (identity) " · " (presence.working) " of " (presence.jobs) " slots in use"
                    @if let Some(repo) = presence.repos.first() { " · " (repo) }
                }
                @for item in pauses {
                    p { (item.pause.subject) " is paused: " (item.pause.detail) ". Next try: " (time(item.pause.until)) }
                }
            }
        }
    }
}

fn landing(status: &RingStatus, LandingPage { mut submissions, end }: LandingPage) -> Html {
    submissions.sort_by_key(|it| (!it.approved, Reverse(it.priority), it.created_at));
    html! {
        section.panel #landing aria-label="Landing queue" {
            h2 { "Landing queue" span.count { (Count { value: submissions.len(), at_least: end.has_more }) } }
            @if status.landers.is_empty() { p.quiet { "No lander is at work." } }
            @for lander in &status.landers {
                p.quiet {
                    (lander.lander) ", as " (lander.identity) ", is "
                    @if lander.testing > 0 { "testing a batch of " (lander.testing) } @else { "waiting for work" }
                    @if lander.without_review { ". It lands work with no review." }
                }
            }
            ul.rows #queue data-rows {
                @for submission in &submissions {
                    @let item = status.submitted.iter().find(|item| item.task_id.as_ref() == Some(&submission.task_id));
                    li id={ "queued-" (submission.delivery_id) } {
                        @match item.and_then(|item| item.landing) {
                            Some(stage) => (pill(stage)),
                            None => (pill(if submission.approved { "approved" } else { "submitted" })),
                        }
                        div.what {
                            a.title href=(review_link(&submission.delivery_id)) { (submission.title) }
                            p.quiet {
                                @if let Some(branch) = &submission.base_branch { "for " code { (branch) } " · " }
                                @if let Some(item) = item { (with_code(&item.detail)) }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn spend(report: &UsageReport) -> Html {
    html! {
        section.panel #spend aria-label="Spent today" {
            h2 { "Spent today" span.count { "by runs that started since midnight UTC" } }
            @if report.groups.is_empty() { p.quiet.empty { "No run has reported any." } } @else {
                table.figures {
                    tr { th { "Agent" } th { "Runs" } th { "Tokens" } th { "Cost" } }
                    @let groups = report.groups.iter().map(|group| (group.name.as_deref().unwrap_or("Unnamed"), &group.usage));
                    @for (name, usage) in groups.chain([("Total", &report.total)]) {
                        tr { td { (name) } td { (usage.runs) } td { (usage.tokens()) } td { (usage.cost_in_words()) } }
                    }
                }
            }
        }
    }
}
