//! The review page: one delivery, with all that is needed to decide on it.
//!
//! What is being judged sits in a `data-read` element, which the script never updates. Each poll names the revision in
//! it, and the form is for that revision. So a decision is always on what was on the screen.

pub mod decision;
mod diff;
pub mod evidence;

use futures_util::future::try_join;
use maud::{Html, html};

use super::{
    markdown, requests,
    transcript::log_link,
    visit::{Page, Visit},
    widgets::{Standing, location, prose, task_link},
};
use crate::{
    commands::{
        deliveries::{diff::GetDiff, get::GetDelivery},
        tasks::context::GetContext,
    },
    domain::{DeliveryId, Diff, Result},
    views::{DeliveryView, TaskView},
};

/// A delivery of an earlier attempt.
struct Earlier {
    delivery: DeliveryView,
    /// The visitor reviewed it, and it has not changed since.
    is_own_review: bool,
}

pub async fn page(visit: &Visit<'_>, task: &TaskView) -> Result<Page> {
    let delivery = visit.call(GetDelivery { delivery_id: DeliveryId::from_text(visit.asked("review")) }).await?;
    let read = visit.asked("read").parse().ok();
    let revision = read.unwrap_or(delivery.revision);
    let form = decision::Decision::new(visit, task, &delivery, revision);
    let work = if read.is_some() {
        html! {}
    } else {
        work(visit, task, &delivery, form.id()).await?
    };
    let attempt = delivery.run_id.parts().map_or(0, |(_, attempt)| attempt);

    let content = html! {
        div.reviewing {
            header {
                h1 { a href=(task_link(&task.id)) { (task.title) } }
                p.inline.quiet {
                    (Standing::of(task).pill())
                    span { "Attempt " (attempt) " by " (Vec::from_iter(delivery.authors.iter().map(|it| it.as_str())).join(", ")) }
                    @if let Some(usage) = &task.usage { span { "· " (usage.in_words()) } }
                    a href=(log_link(task, attempt)) target="_blank" { "Transcript" }
                }
            }
            article #work data-read=(revision) { (work) }
            aside #verdict {
                section.panel #decision aria-label="Your decision" { (form.show().await?) }
                section.panel #checks aria-label="Checks" {
                    h2 { "Checks" }
                    @if delivery.checks.is_empty() { p.quiet { "None has been run." } }
                    (evidence::checks(&delivery))
                }
                @if !delivery.reviews.is_empty() || delivery.sent_back.is_some() || delivery.landed_commit.is_some() || !delivery.ignored_reviews.is_empty() {
                    section.panel #reviews { h2 { "So far" } (evidence::verdicts(&delivery)) }
                }
            }
        }
    };
    Ok(Page::new(format!("Review {}", task.title), content)
        .followed_closely(delivery.approved && task.run_id.is_some()))
}

/// `form` is the id of the form that comments on lines belong to, if the visitor may make any.
async fn work(visit: &Visit<'_>, task: &TaskView, delivery: &DeliveryView, form: Option<String>) -> Result<Html> {
    let (view, context) = try_join(
        visit.call(GetDiff { delivery_id: delivery.id.clone() }),
        visit.call(GetContext { task_id: task.id.clone() }),
    )
    .await?;
    let earlier = earlier(visit, delivery, context.attempts.into_iter().flat_map(|attempt| attempt.deliveries));
    // It has changed between the two reads. The next poll says so.
    let diff = view.diff.filter(|_| view.revision == delivery.revision);
    let mut earlier_diff = None;
    if let Some(earlier) = earlier.as_ref().filter(|earlier| earlier.is_own_review) {
        earlier_diff = visit.call(GetDiff { delivery_id: earlier.delivery.id.clone() }).await?.diff;
    }
    Ok(html! {
        p.inline { (evidence::identity(delivery)) }
        @for artifact in &delivery.artifact_refs { p { (location(artifact)) } }
        @if let Some(body) = task.body() { details.panel { summary { "What was asked" } (markdown::render(body)) } }
        @for answer in &context.answers { (requests::answered(answer.question.as_deref(), &answer.decision)) }
        @if let Some(earlier) = &earlier { (since(earlier, delivery, diff.as_ref().zip(earlier_diff.as_ref()))) }
        @if let Some(summary) = &delivery.summary { section.panel { h2 { "Report" } (markdown::render(summary)) } }
        @if !delivery.commits.is_empty() { (commits(delivery, diff.as_ref())) }
        @match &diff {
            Some(diff) => (diff::files(diff, earlier.as_ref().map(|it| &it.delivery).zip(earlier_diff.as_ref()), delivery, form.as_deref())),
            None if delivery.head.is_some() => p.banner { "Its worker gave no diff, so read these commits in the repository." },
            None => {}
        }
    })
}

/// The last delivery that the visitor reviewed, or else the last that anyone passed a verdict on.
fn earlier(
    visit: &Visit<'_>,
    delivery: &DeliveryView,
    deliveries: impl Iterator<Item = DeliveryView>,
) -> Option<Earlier> {
    let is_judged = |other: &DeliveryView| !other.reviews.is_empty() || other.sent_back.is_some();
    let judged =
        deliveries.filter(|other| other.created_at < delivery.created_at && is_judged(other)).map(|delivery| Earlier {
            is_own_review: delivery
                .reviews
                .iter()
                .any(|review| review.is_current && review.reviewer == visit.caller.name),
            delivery,
        });
    judged.min_by_key(|earlier| !earlier.is_own_review)
}

fn since(earlier: &Earlier, delivery: &DeliveryView, diffs: Option<(&Diff, &Diff)>) -> Html {
    html! {
        section.panel #since {
            h2 { @if earlier.is_own_review { "Since your last review" } @else { "Before this attempt" } }
            (evidence::verdicts(&earlier.delivery))
            @if let Some((now, then)) = diffs { p { (diff::comparison(now, then)) } }
            @if earlier.delivery.summary != delivery.summary {
                details { summary { "The earlier report" } (prose(earlier.delivery.summary.as_deref())) }
            }
        }
    }
}

fn commits(delivery: &DeliveryView, diff: Option<&Diff>) -> Html {
    let subjects = diff.map_or(&[][..], |diff| &diff.subjects);
    html! {
        section.panel #commits {
            h2 { "Commits" span.count { (delivery.commits.len()) } }
            ul {
                @for commit in &delivery.commits {
                    @let subject = subjects.iter().find(|it| it.commit == *commit).and_then(|it| it.subject.as_ref());
                    li { code title=(commit) { (format!("{:.10}", commit.0)) } @if let Some(subject) = subject { " " (subject) } }
                }
            }
        }
    }
}
