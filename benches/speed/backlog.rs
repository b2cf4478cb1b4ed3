//! Status, search, export and deletion in a ring of 100,000 unfinished tasks.

use std::{
    fs::File,
    time::{Duration, Instant},
};

use chorus::client::Client;
use serde_json::{Value, json};

use crate::support::Home;

const PLANS: usize = 100;
const TASKS_PER_PLAN: usize = 1000;
/// Each is three rows, which with the tasks' own makes a million.
const SIGNALS: usize = 270_000;

/// A fifth each are ready, need a capability that someone has, are delayed, and wait on one task or on two.
fn task(key: usize) -> Value {
    let mut task = match key % 5 {
        0 => json!({}),
        1 => json!({"capabilities": [format!("c{}", fastrand::u8(..20)), format!("c{}", fastrand::u8(..20))]}),
        2 => json!({"not_before": "2999-01-01T00:00:00Z"}),
        3 => json!({"blocked_by": [(key - 3).to_string()]}),
        _ => json!({"blocked_by": [(key - 1).to_string(), fastrand::usize(..key - 1).to_string()]}),
    };
    task["key"] = key.to_string().into();
    task["title"] = format!("Task number {key}").into();
    task
}

async fn call(client: &Client, command: &str, input: Value) -> Value {
    client.call_by_name(command, input).await.unwrap()
}

fn time_command(home: &Home, line: &str, wanted: &str) {
    let run = |_| {
        let started = Instant::now();
        assert!(home.ok(line).contains(wanted), "{line}");
        started.elapsed()
    };
    crate::report_median(&format!("`chorus {line}`, beside 100,000 unfinished tasks"), (0..15).map(run).collect());
}

pub async fn run() {
    let home = Home::new();
    let server = home.serve("");
    let client = &home.client(&server);
    let capabilities = Vec::from_iter((0..20).map(|number| format!("c{number}")));
    call(client, "identities.create", json!({"name": "builder", "capabilities": capabilities})).await;
    for plan in 0..PLANS {
        let tasks = Vec::from_iter((0..TASKS_PER_PLAN).map(task));
        call(client, "plans.apply", json!({"ring": "dev", "name": plan.to_string(), "tasks": tasks})).await;
    }
    home.ok("tasks create 'the needle' --capabilities cobol");
    time_command(&home, "status", "1 waiting for a person, 0 running, 60000 ready, 40000 blocked");
    time_command(&home, "tasks list --search needle", "the needle");
    time_command(&home, "tasks graph", "Task number");
    time_deletions(&home, client).await;
    time_export(&home, client).await;
}

async fn time_deletions(home: &Home, client: &Client) {
    let mut times = Vec::new();
    for number in 0..1050 {
        let task = call(client, "tasks.create", json!({"ring": "dev", "title": "t"})).await["id"].take();
        let run = call(client, "tasks.claim", json!({"task_id": task})).await["run"]["id"].take();
        call(client, "runs.terminate", json!({"run_id": run, "state": "completed", "summary": "done"})).await;
        if number < 50 {
            let started = Instant::now();
            call(client, "tasks.delete", json!({"task_id": task})).await;
            times.push(started.elapsed());
        }
    }
    crate::report_median("`tasks.delete` of a finished task", times);
    let started = Instant::now();
    assert_eq!(home.json("tasks prune --older-than 0")["deleted"], 1000);
    crate::report("`chorus tasks prune` of 1,000 among them", format!("{:.1?}", started.elapsed()));
}

async fn time_export(home: &Home, client: &Client) {
    let signals = vec![
        json!({"signal_type": "sense", "content": "x".repeat(100), "from_role": "operator", "to_identity": "builder"});
        25
    ];
    for _ in 0..SIGNALS / signals.len() {
        call(client, "signals.batch_emit", json!({"signals": signals})).await;
    }
    let (started, path) = (Instant::now(), home.path().join("export.jsonl"));
    let mut export = home.command("export").stdout(File::create(&path).unwrap()).spawn().unwrap();
    // Unlike the client, this doesn't try again, so a refusal would show.
    let (http, key) = (crate::support::http(), std::fs::read_to_string(home.key_file()).unwrap());
    let (mut writes, mut refused) = (Vec::new(), 0);
    while export.try_wait().unwrap().is_none() {
        let sent = Instant::now();
        let create = http.post(format!("{}/tasks", client.url())).bearer_auth(key.trim());
        refused += u32::from(create.json(&json!({"ring": "dev", "title": "t"})).send().await.unwrap().status() != 200);
        writes.push(sent.elapsed());
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    assert!(export.wait().unwrap().success());
    let (megabytes, longest) = (path.metadata().unwrap().len() >> 20, crate::percentile(&mut writes, 100));
    let figure =
        format!("{:.1?}; {refused} of {} writes refused, the slowest {longest:.0} ms", started.elapsed(), writes.len());
    crate::report(&format!("An export of {megabytes} MB, during writes"), figure);
}
