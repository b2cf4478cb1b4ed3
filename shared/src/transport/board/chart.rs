//! Completed and failed runs over time, as stacked bars.

use maud::{Html, html};
use serde_json::Value;

use super::widgets::{each, text, time};

const HEIGHT: f64 = 64.0;
const STEP: usize = 12;

pub fn section(activity: &Value) -> Html {
    let buckets = || each(&activity["buckets"]);
    let counts = |bucket: &Value| ["completed", "failed"].map(|field| bucket[field].as_f64().unwrap_or(0.0));
    let [completed, failed] = buckets().map(counts).fold([0.0; 2], |sum, part| [sum[0] + part[0], sum[1] + part[1]]);
    let scale = HEIGHT / buckets().map(|bucket| counts(bucket).iter().sum()).fold(1.0, f64::max);
    html! {
        section #activity .panel data-live aria-labelledby="activity-title" {
            h2 #activity-title { "Throughput" }
            p.legend { span.done { strong { (completed) } " completed" } span.held { strong { (failed) } " failed" } }
            svg.chart viewBox={ "0 0 " (buckets().len() * STEP) " " (HEIGHT + 2.0) } preserveAspectRatio="none" role="img" aria-label="Runs completed and failed over time" {
                @for (position, bucket) in buckets().enumerate() {
                    @let ([good, bad], x) = (counts(bucket), position * STEP);
                    g {
                        title { (text(&bucket["start"])) ": " (good) " completed, " (bad) " failed" }
                        rect.floor x=(x) y=(HEIGHT) width=(STEP - 3) height="2" {}
                        rect.done x=(x) y=(HEIGHT - good * scale) width=(STEP - 3) height=(good * scale) {}
                        rect.held x=(x) y=(HEIGHT - (good + bad) * scale) width=(STEP - 3) height=(bad * scale) {}
                    }
                }
            }
            p.quiet.axis { (time(&activity["buckets"][0]["start"])) @if let Some(last) = buckets().next_back() { (time(&last["start"])) } }
        }
    }
}
