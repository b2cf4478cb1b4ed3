//! What is stuck, why, and what to type.

use std::ops::Add;

use chorus_shared::store::Count;
use serde::Deserialize;
use serde_json::Value;

use super::{
    items,
    tables::aligned,
    text::{age, cell, shortened},
};

const NEEDING_A_PERSON: [(&str, &str); 5] = [
    ("questions", "Questions"),
    ("holds", "Held"),
    ("submitted", "Waiting for checks or review"),
    ("disputed", "Disputed after they were done"),
    ("unstaffed", "No one can take these"),
];
const SHOWN_IN_BRIEF: usize = 10;

pub fn ring(status: &Value) -> String {
    let ring = cell(&status["ring"]);
    let total = |field: &str| Count::deserialize(&status["counts"][field]).unwrap_or_default();
    let stuck = NEEDING_A_PERSON.iter().map(|(field, _)| total(field)).fold(total("dead_ended"), Count::add);
    let heading_of = |field: &str, heading: &str| match items(&status[field]).len() {
        listed if total(field).value > listed => format!("{heading} ({listed} of {})", total(field)),
        _ => heading.to_owned(),
    };
    let count = |field: &str| items(&status[field]).len();
    let mut parts = vec![format!(
        "Ring {ring}: {stuck} waiting for a person, {} running, {} ready, {} blocked.",
        total("live_runs"),
        total("waiting"),
        total("blocked")
    )];
    if status["paused"] == true {
        parts.push(format!("The ring is paused, so nothing starts.\n  $ chorus rings update {ring} --paused false"));
    }
    if count("runner_pauses") > 0 {
        let pauses = Vec::from_iter(items(&status["runner_pauses"]).iter().map(runner_pause));
        parts.push(format!("Paused by runners\n{}", pauses.join("\n")));
    }
    for (field, heading) in NEEDING_A_PERSON.into_iter().chain([("root_blockers", "Holding up other tasks")]) {
        let entries = items(&status[field]).iter().map(|item| {
            let [id, waited, title, detail] = columns(item);
            format!(
                "  {}\n    {detail} ({waited})\n    $ {}",
                format!("{id}  {title}").trim_start(),
                cell(&item["command"])
            )
        });
        parts.extend(
            (count(field) > 0)
                .then(|| format!("{}\n{}", heading_of(field, heading), Vec::from_iter(entries).join("\n"))),
        );
    }
    for (field, heading) in
        [("live_runs", "Running"), ("waiting", "Ready")].into_iter().filter(|(field, _)| count(field) > 0)
    {
        let table = aligned(items(&status[field]).iter().take(SHOWN_IN_BRIEF).map(|item| columns(item).to_vec()));
        let more = if count(field) > SHOWN_IN_BRIEF { "\n  …" } else { "" };
        parts.push(format!("{heading}\n  {}{more}", table.replace('\n', "\n  ")));
    }
    if status["truncated"] == true {
        parts.push(format!("These lists are cut short; `chorus tasks list --ring {ring}` has everything."));
    }
    parts.join("\n\n")
}

fn runner_pause(pause: &Value) -> String {
    let [subject, runner, until, detail] = ["subject", "runner", "until", "detail"].map(|field| cell(&pause[field]));
    let left = age(pause["seconds_left"].as_i64().unwrap_or(0));
    format!("  {subject} on {runner}, for {left} more (until {until})\n    {detail}")
}

fn columns(item: &Value) -> [String; 4] {
    [
        cell(&item["task_id"]),
        age(item["age_seconds"].as_i64().unwrap_or(0)),
        shortened(cell(&item["title"]), 60),
        cell(&item["detail"]),
    ]
}

pub fn explanation(result: &Value) -> String {
    if result["claimable"] == true {
        return "Nothing stands in its way: it can be claimed now.".into();
    }
    let reasons = items(&result["reasons"])
        .iter()
        .map(|reason| format!("  {}: {}", cell(&reason["code"]), cell(&reason["message"])));
    format!("It is not being picked up:\n{}", Vec::from_iter(reasons).join("\n"))
}
