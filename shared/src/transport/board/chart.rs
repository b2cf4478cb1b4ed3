//! Completed and failed runs over time, as stacked bars.

use maud::{Html, html};

use super::widgets::time;
use crate::commands::rings::activity::{Bucket, RingActivity};

const HEIGHT: f64 = 64.0;
const STEP: usize = 12;
const BAR_WIDTH: usize = STEP - 3;

pub fn section(RingActivity { buckets, .. }: &RingActivity) -> Html {
    let completed: u32 = buckets.iter().map(|bucket| bucket.completed).sum();
    let failed: u32 = buckets.iter().map(|bucket| bucket.failed).sum();
    let tallest = buckets.iter().map(|bucket| bucket.completed + bucket.failed).fold(1, u32::max);
    let view_box = format!("0 0 {} {}", buckets.len() * STEP, HEIGHT + 2.0);
    html! {
        section #activity .panel aria-labelledby="activity-title" {
            h2 #activity-title { "Throughput" }
            p.legend { span.done { strong { (completed) } " completed" } span.held { strong { (failed) } " failed" } }
            svg.chart viewBox=(view_box) preserveAspectRatio="none"
                role="img" aria-label="Runs completed and failed over time" {
                @for (position, bucket) in buckets.iter().enumerate() {
                    (bar(bucket, position * STEP, HEIGHT / f64::from(tallest)))
                }
            }
            p.quiet.axis { @for bucket in buckets.first().into_iter().chain(buckets.last()) { (time(bucket.start)) } }
        }
    }
}

fn bar(bucket: &Bucket, x: usize, height_per_run: f64) -> Html {
    let completed = f64::from(bucket.completed) * height_per_run;
    let failed = f64::from(bucket.failed) * height_per_run;
    html! {
        g {
            title { (bucket.start) ": " (bucket.completed) " completed, " (bucket.failed) " failed" }
            rect.floor x=(x) y=(HEIGHT) width=(BAR_WIDTH) height="2" {}
            rect.done x=(x) y=(HEIGHT - completed) width=(BAR_WIDTH) height=(completed) {}
            rect.held x=(x) y=(HEIGHT - completed - failed) width=(BAR_WIDTH) height=(failed) {}
        }
    }
}
