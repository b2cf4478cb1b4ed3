//! What a cycle costs on AWS, worked out from the calls that it makes.

use std::{collections::HashMap, time::Duration};

use chorus_shared::store::{Index, Key, Write};
use serde_json::json;

use crate::{fleet::Fleet, support::Tap};

const CYCLES: usize = 100;
// Dollars for a million, in us-east-1.
const WRITE_UNIT: f64 = 0.625;
const READ_UNIT: f64 = 0.125;
const REQUEST: f64 = 1.0 + 0.2;
const GB_SECOND: f64 = 13.3;
const GB: f64 = 0.25;
const SECONDS_A_ROUND_TRIP: f64 = 0.010;

/// A transaction bills each item twice, at the larger of its two sizes. An index bills each entry made or removed.
fn write_units(writes: &[Write]) -> usize {
    let mut stored: HashMap<&Key, &Write> = HashMap::new();
    let mut units = 0;
    for write in writes {
        let before = stored.insert(&write.key, write);
        units += 2 * write.bytes().max(before.map_or(0, Write::bytes)).div_ceil(1024);
        for index in Index::ALL {
            let [old, new] = [before, Some(write)].map(|write| write?.placement()?.within(index));
            units += if old == new { 0 } else { old.iter().chain(&new).count() };
        }
    }
    units
}

pub async fn run() {
    let fleet = Fleet::on_dynamodb().await;
    let (table, client) = (&fleet.table, fleet.client().await);
    client.call_by_name("tasks.claim_next", json!({"ring": "dev"})).await.unwrap();
    table.take_calls();
    for number in 0..CYCLES {
        client.call_by_name("tasks.create", json!({"ring": "dev", "title": format!("task {number}")})).await.unwrap();
        let run = client.call_by_name("tasks.claim_next", json!({"ring": "dev"})).await.unwrap()["run"]["id"].take();
        client
            .call_by_name("runs.terminate", json!({"run_id": run, "state": "completed", "summary": "ok"}))
            .await
            .unwrap();
    }

    let calls = table.take_calls();
    let [writes, reads, trips] =
        [write_units(&calls.writes), calls.lookups, calls.round_trips].map(|count| count as f64 / CYCLES as f64);
    crate::report(
        "A cycle on DynamoDB",
        format!("{trips:.1} round trips, {writes:.1} write units, at most {reads:.1} read units"),
    );
    let bill = writes * WRITE_UNIT + reads * READ_UNIT + 3.0 * REQUEST + trips * SECONDS_A_ROUND_TRIP * GB * GB_SECOND;
    crate::report("A million cycles: table, gateway and command functions", format!("${bill:.2}"));
    round_trips(table, &client).await;
}

async fn round_trips(table: &Tap, client: &chorus::client::Client) {
    // So that calls which overlap are seen to.
    table.set_latency(Duration::from_millis(1));
    let mut counts = std::collections::BTreeMap::<_, Vec<_>>::new();
    let mut count = async |command: &'static str, input| {
        table.take_calls();
        let reply = client.call_by_name(command, input).await.unwrap();
        counts.entry(command).or_default().push(table.take_calls().round_trips);
        reply
    };
    for _ in 0..9 {
        let task = count("tasks.create", json!({"ring": "dev", "title": "t"})).await["id"].take();
        count("tasks.create", json!({"ring": "dev", "title": "t"})).await;
        let run = count("tasks.claim", json!({"task_id": task})).await["run"]["id"].take();
        count("runs.heartbeat", json!({"run_id": run})).await;
        count("runs.terminate", json!({"run_id": run, "state": "completed", "summary": "ok"})).await;
        count("tasks.claim_next", json!({"ring": "dev"})).await;
    }
    for (command, mut counts) in counts {
        counts.sort();
        crate::report(&format!("Round trips in sequence, warm: {command}"), counts[counts.len() / 2]);
    }
}
