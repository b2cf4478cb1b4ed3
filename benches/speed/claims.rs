//! Workers that wait for a task, and workers that race for one.

use std::time::{Duration, Instant};

use chorus::server::sqlite::SqliteTable;
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::{fleet::Fleet, support::Home};

const WAITING: usize = 500;
const CALL: Duration = Duration::from_millis(5);

/// From sending a create to a worker having the claim's reply, for tasks that come about `gap` apart.
async fn hand_overs(
    what: &str,
    (waiting, tasks, gap): (usize, usize, Duration),
    call: impl AsyncFn(usize, &str, Value) -> Value,
) {
    let (sent, times) = (std::cell::RefCell::new(Vec::new()), std::cell::RefCell::new(Vec::new()));
    let wait = async |worker| {
        sleep(Duration::from_millis(fastrand::u64(..1000))).await;
        loop {
            let claim = call(worker, "tasks.claim_next", json!({"ring": "dev", "wait_seconds": 20})).await;
            if let Some(title) = claim["task"]["title"].as_str() {
                times.borrow_mut().push(Instant::elapsed(&sent.borrow()[title.parse::<usize>().unwrap()]));
            }
        }
    };
    let create = async {
        sleep(Duration::from_secs(3)).await;
        for number in 0..tasks {
            sent.borrow_mut().push(Instant::now());
            call(waiting, "tasks.create", json!({"ring": "dev", "title": number.to_string()})).await;
            sleep(gap.mul_f64(2.0 * fastrand::f64())).await;
        }
        while times.borrow().len() < tasks {
            sleep(CALL).await;
        }
    };
    tokio::select! {
        _ = join_all((0..waiting).map(wait)) => {}
        () = create => {}
    }
    let [median, slowest] = [50, 99].map(|percent| crate::percentile(&mut times.borrow_mut(), percent));
    crate::report(
        &format!("Create sent to claim held, {waiting} waiting, {what}"),
        format!("p50 {median:.1} ms, p99 {slowest:.1} ms"),
    );
}

pub async fn waiting() {
    let home = Home::new();
    let server = home.serve("");
    let client = home.client(&server);
    let call = async |_, command: &str, input| client.call_by_name(command, input).await.unwrap();
    hand_overs("embedded", (WAITING, 2000, Duration::from_millis(10)), call).await;
    drop(server);

    // An emulator on the same two cores can't keep up with the polls of 500.
    let folder = Home::new();
    for (store, fleet, waiting, tasks, gap) in [
        ("SQLite", Fleet::on(SqliteTable::open(folder.path()).unwrap()).await, WAITING, 200, 100),
        ("DynamoDB", Fleet::on_dynamodb().await, 50, 100, 200),
        ("DynamoDB", Fleet::on_dynamodb().await, 1, 30, 1500),
    ] {
        fleet.table.set_latency(CALL);
        let instances = Vec::from_iter((0..=waiting).map(|_| fleet.instance()));
        let call = async |number: usize, command: &str, input| instances[number].write(command, input).await;
        hand_overs(&format!("polling {store} at 5 ms a call"), (waiting, tasks, Duration::from_millis(gap)), call)
            .await;
        crate::report(
            "  Transactions tried for each of those claims",
            format!("{:.1}", fleet.table.take_calls().commits as f64 / tasks as f64 - 1.0),
        );
    }
}

/// On SQLite, because an emulator that can't keep up would space the workers out and spare them their races.
pub async fn racing() {
    const TASKS: usize = 2000;
    let home = Home::new();
    let fleet = Fleet::on(SqliteTable::open(home.path()).unwrap()).await;
    for name in ["first", "second"] {
        fleet.instance().write("plans.apply", crate::graph::plan(name, TASKS / 2, 0)).await;
    }
    fleet.table.set_latency(CALL);
    fleet.table.take_calls();
    let drain = async |_| {
        let (instance, mut won) = (fleet.instance(), 0);
        while !instance.write("tasks.claim_next", json!({"ring": "dev"})).await["task"].is_null() {
            won += 1;
        }
        won
    };
    assert_eq!(join_all((0..64).map(drain)).await.iter().sum::<usize>(), TASKS);
    let calls = fleet.table.take_calls();
    let [tried, read] = [calls.commits, calls.lookups].map(|count| count as f64 / TASKS as f64);
    crate::report(
        "For each claim won: 64 instances, 2,000 tasks, 5 ms a call",
        format!("{tried:.2} transactions, {read:.1} reads"),
    );
}
