//! What is stuck, why, and what to type.

use chorus_shared::{
    commands::{
        rings::status::{Item, PauseItem, RingStatus},
        tasks::explain::Explanation,
    },
    store::Count,
};

use super::{layout::Layout, table::aligned};
use crate::terminal::{age, cell, shortened};

const SHOWN_IN_BRIEF: usize = 10;
const WIDEST_TITLE: usize = 60;

impl Layout for RingStatus {
    fn text(&self) -> String {
        let (ring, counts) = (cell(&self.ring), &self.counts);
        let landing = Vec::from_iter(self.submitted.iter().filter(|item| item.is_landing()));
        let (submitted, not_landing) = self.not_landing();
        let all = Vec::from_iter;
        let needing_a_person = [
            ("Questions", all(&self.questions), counts.questions),
            ("Held", all(&self.holds), counts.holds),
            ("Waiting for checks, review or landing", submitted, not_landing),
            ("Disputed after they were done", all(&self.disputed), counts.disputed),
            ("No one can take these", all(&self.unstaffed), counts.unstaffed),
        ];
        let stuck = self.waiting_for_a_person();
        let landing_count = if landing.is_empty() { String::new() } else { format!(" {} landing,", counts.landing) };
        let mut parts = vec![format!(
            "Ring {ring}: {stuck} waiting for a person,{landing_count} {} running, {} ready, {} blocked.",
            counts.live_runs, counts.waiting, counts.blocked
        )];
        if self.paused {
            let remedy = format!("chorus rings update {ring} --paused false");
            parts.push(format!("The ring is paused, so nothing starts.\n  $ {remedy}"));
        }
        if !self.runner_pauses.is_empty() {
            let pauses = Vec::from_iter(self.runner_pauses.iter().map(runner_pause));
            parts.push(format!("Paused by runners\n{}", pauses.join("\n")));
        }
        for (heading, items, count) in needing_a_person {
            parts.extend(with_commands(heading, &items, count));
        }
        parts.extend(with_commands("Holding up other tasks", &all(&self.root_blockers), Count::default()));
        parts.extend(in_brief("Landing", &landing));
        parts.extend(in_brief("Running", &all(&self.live_runs)));
        parts.extend(in_brief("Ready", &all(&self.waiting)));
        if self.truncated {
            parts.push(format!("These lists are cut short; `chorus tasks list --ring {ring}` has everything."));
        }
        parts.join("\n\n")
    }
}

/// None if there are no items.
fn with_commands(heading: &str, items: &[&Item], total: Count) -> Option<String> {
    let entry = |item: &&Item| {
        let [id, waited, title, detail] = columns(item);
        let name = format!("{id}  {title}");
        let reading = item.revision.map(|_| format!("\n    $ chorus review {id}")).unwrap_or_default();
        format!("  {}\n    {detail} ({waited}){reading}\n    $ {}", name.trim_start(), cell(&item.command))
    };
    let share = if total.value > items.len() { format!(" ({} of {total})", items.len()) } else { String::new() };
    (!items.is_empty()).then(|| format!("{heading}{share}\n{}", Vec::from_iter(items.iter().map(entry)).join("\n")))
}

/// None if there are no items.
fn in_brief(heading: &str, items: &[&Item]) -> Option<String> {
    let table = aligned(items.iter().take(SHOWN_IN_BRIEF).map(|item| columns(item).to_vec()));
    let more = if items.len() > SHOWN_IN_BRIEF { "\n  …" } else { "" };
    (!items.is_empty()).then(|| format!("{heading}\n  {}{more}", table.replace('\n', "\n  ")))
}

fn runner_pause(PauseItem { runner, pause, seconds_left, .. }: &PauseItem) -> String {
    let (subject, runner, detail) = (cell(&pause.subject), cell(runner), cell(&pause.detail));
    format!("  {subject} on {runner}, for {} more (until {})\n    {detail}", age(*seconds_left), pause.until)
}

fn columns(item: &Item) -> [String; 4] {
    [cell(&item.task_id), age(item.age_seconds), shortened(cell(&item.title), WIDEST_TITLE), cell(&item.detail)]
}

impl Layout for Explanation {
    fn text(&self) -> String {
        if self.claimable {
            return "Nothing stands in its way: it can be claimed now.".into();
        }
        let reasons = self.reasons.iter().map(|reason| format!("  {}: {}", cell(&reason.code), cell(&reason.message)));
        format!("It is not being picked up:\n{}", Vec::from_iter(reasons).join("\n"))
    }
}
