//! What a delivery is, and what checks and reviewers have said of it.

use maud::{Html, html};

use crate::{
    domain::{CheckStatus, SendBackCause},
    transport::board::widgets::{location, pill, plain_output, prose, time, with_code},
    views::DeliveryView,
};

pub fn identity(delivery: &DeliveryView) -> Html {
    html! {
        strong { (delivery.kind) }
        @if let Some(branch) = &delivery.branch { code { (branch) } }
        @if let Some(base) = &delivery.base_branch { span { "for " code { (base) } } }
        @if let Some(pr) = &delivery.pr {
            @if let Some(url) = &pr.url { (location(url)) }
            @if let Some((repo, number)) = pr.repo.as_ref().zip(pr.number) { code { (repo) "#" (number) } }
        }
    }
}

pub fn checks(delivery: &DeliveryView) -> Html {
    html! {
        @for check in delivery.checks.iter().filter(|check| check.commit == delivery.head) {
            @let line = html! { (pill(check.status)) " " (check.name) };
            @match delivery.check_outputs.iter().find(|output| output.name == check.name) {
                Some(output) => details open[check.status == CheckStatus::Failed] {
                    summary { (line) }
                    pre.output tabindex="0" { (plain_output(&output.text.0)) }
                },
                None => p { (line) },
            }
        }
        @for name in &delivery.owed_checks { p { span.pill.running { "owed" } " " (name) span.quiet { " has not run on this commit" } } }
    }
}

pub fn verdicts(delivery: &DeliveryView) -> Html {
    html! {
        @for review in delivery.reviews.iter().rev() {
            p {
                (pill(review.decision))
                span.quiet { " " (review.reviewer) @if !review.is_current { ", of an earlier revision" } " · " (time(review.at)) }
            }
            (prose(review.text.as_deref()))
            @for comment in &review.comments { p.prose { code { (comment.place()) } " " (comment.text) } }
        }
        @for explanation in &delivery.ignored_reviews { p.quiet { (with_code(explanation)) } }
        @if let Some(sent_back) = &delivery.sent_back {
            details {
                summary {
                    (sent_back.by) " sent it back, because it "
                    @if sent_back.cause == SendBackCause::Conflict { "conflicts with the base" } @else { "fails the check on the base" }
                }
                pre.output tabindex="0" { (plain_output(sent_back.detail.as_deref().unwrap_or_default())) }
            }
        }
        @if let Some(merger) = &delivery.merged_by {
            p { (pill("merged")) span.quiet { " " (merger) } @if let Some(commit) = &delivery.landed_commit { " as " code { (format!("{:.10}", commit.0)) } } }
        }
    }
}
