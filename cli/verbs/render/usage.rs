//! Tokens and dollars. A cost that no agent reported is shown as unknown, never as zero.

use chorus_shared::{commands::runs::usage::UsageReport, domain::UsageTotal};

use super::{layout::Layout, table::with_header};
use crate::terminal::line;

impl Layout for UsageReport {
    fn text(&self) -> String {
        let period = format!("from {} to {}", self.since, self.until);
        if self.groups.is_empty() {
            return format!("No run reported usage {period}.");
        }
        let by = self.by.to_string().to_uppercase();
        let groups = self.groups.iter().map(|group| row(group.name.as_deref().unwrap_or("(none)"), &group.usage));
        let table =
            with_header([&by, "RUNS", "INPUT", "CACHED", "OUTPUT", "COST"], groups.chain([row("total", &self.total)]));
        format!("Tokens and dollars of the runs that started {period}\n\n{table}")
    }
}

fn row(name: &str, usage: &UsageTotal) -> [String; 6] {
    let counts = [usage.runs.into(), usage.input_tokens, usage.cached_input_tokens, usage.output_tokens];
    let [runs, input, cached, output] = counts.map(|count| count.to_string());
    [line(name), runs, input, cached, output, usage.cost_in_words()]
}
