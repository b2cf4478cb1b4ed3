//! Tokens and dollars. A cost that no agent reported is shown as unknown, never as zero.

use chorus_shared::{
    commands::typed::UsageReport,
    domain::{Usage, UsageTotal},
};
use serde::Deserialize;
use serde_json::Value;

use super::{tables::aligned, text::line};

pub fn report(result: &Value) -> Option<String> {
    let report = UsageReport::deserialize(result).ok()?;
    let period = format!("from {} to {}", report.since, report.until);
    if report.groups.is_empty() {
        return Some(format!("No run reported usage {period}."));
    }
    let by = report.by.to_string().to_uppercase();
    let mut rows = vec![[by.as_str(), "RUNS", "INPUT", "CACHED", "OUTPUT", "COST"].map(str::to_owned).to_vec()];
    rows.extend(report.groups.iter().map(|group| row(group.name.as_deref().unwrap_or("(none)"), &group.usage)));
    rows.push(row("total", &report.total));
    Some(format!("Tokens and dollars of the runs that started {period}\n\n{}", aligned(rows)))
}

fn row(name: &str, usage: &UsageTotal) -> Vec<String> {
    let cost = match (usage.cost_usd, usage.runs_without_cost) {
        (None, _) => "unknown".to_owned(),
        (Some(cost), 0) => cost.to_string(),
        (Some(cost), unknown) => format!("at least {cost} ({unknown} unknown)"),
    };
    let counts = [usage.runs.into(), usage.input_tokens, usage.cached_input_tokens, usage.output_tokens];
    [line(name)].into_iter().chain(counts.map(|count| count.to_string())).chain([cost]).collect()
}

/// One run's usage, as part of a sentence.
pub fn spending(usage: &Usage) -> String {
    let cost = usage.cost_usd.map_or("cost unknown".into(), |cost| cost.to_string());
    format!(
        "{} tokens in, {} cached, {} out, {cost}",
        usage.input_tokens, usage.cached_input_tokens, usage.output_tokens
    )
}
