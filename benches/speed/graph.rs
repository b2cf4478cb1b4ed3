//! Plans, fan-outs and cycle checks.

use std::time::{Duration, Instant};

use chorus::client::Client;
use serde_json::{Value, json};

use crate::{fleet::Fleet, support::Home};

/// A random acyclic plan whose edges point down the list.
pub fn plan(name: &str, tasks: usize, edges: usize) -> Value {
    let (mut rng, mut chosen) = (fastrand::Rng::new(), std::collections::BTreeSet::new());
    while chosen.len() < edges {
        let (a, b) = (rng.usize(..tasks), rng.usize(..tasks));
        chosen.extend((a < b).then_some((a, b)));
    }
    let task = |key: usize| {
        let blockers: Vec<_> = chosen.range((key, 0)..(key + 1, 0)).map(|(_, blocker)| blocker.to_string()).collect();
        json!({
            "key": key.to_string(),
            "title": format!("task {key}"),
            "body": format!("{key:0>400}"),
            "blocked_by": blockers,
        })
    };
    json!({"ring": "dev", "name": name, "tasks": Vec::from_iter((0..tasks).map(task))})
}

async fn timed(client: &Client, command: &str, input: Value) -> Duration {
    let started = Instant::now();
    client.call_by_name(command, input).await.unwrap();
    started.elapsed()
}

pub async fn embedded() {
    let home = Home::new();
    let server = home.serve("");
    let client = &home.client(&server);
    let create =
        async || client.call_by_name("tasks.create", json!({"ring": "dev", "title": "t"})).await.unwrap()["id"].take();
    let [mut small, mut large, mut fan_out, mut walk]: [Vec<_>; 4] = Default::default();
    for round in 0..5 {
        small.push(timed(client, "plans.apply", plan(&format!("small {round}"), 200, 700)).await);
        large.push(timed(client, "plans.apply", plan(&format!("large {round}"), 1000, 5000)).await);

        let blocker = create().await;
        let tasks: Vec<_> =
            (0..1000).map(|key| json!({"key": key.to_string(), "title": "t", "blocked_by": blocker})).collect();
        client
            .call_by_name("plans.apply", json!({"ring": "dev", "name": format!("fan {round}"), "tasks": tasks}))
            .await
            .unwrap();
        let run = client.call_by_name("tasks.claim", json!({"task_id": blocker})).await.unwrap()["run"]["id"].take();
        fan_out
            .push(timed(client, "runs.terminate", json!({"run_id": run, "state": "completed", "summary": "ok"})).await);

        let mut top = create().await;
        for _ in 0..24 {
            let after = async |blockers: Value| {
                client
                    .call_by_name("tasks.create", json!({"ring": "dev", "title": "t", "blocked_by": blockers}))
                    .await
                    .unwrap()["id"]
                    .take()
            };
            top = after(json!([after(top.clone()).await, after(top).await])).await;
        }
        walk.push(
            timed(client, "tasks.dependencies.add", json!({"task_id": create().await, "blocker_task_id": top})).await,
        );
    }
    crate::report_median("A plan of 200 tasks and 700 edges, embedded", small);
    crate::report_median("A plan of 1,000 tasks and 5,000 edges, embedded", large);
    crate::report_median("1,000 dependents released, embedded", fan_out);
    crate::report_median("An edge on top of 24 stacked diamonds, embedded", walk);
}

pub async fn largest_plan_on_dynamodb() {
    let fleet = Fleet::on_dynamodb().await;
    let (table, client) = (&fleet.table, fleet.client().await);

    let existing = client.call_by_name("plans.apply", plan("existing", 1000, 0)).await.unwrap()["ids"].take();
    let mut outward = plan("outward", 1000, 0);
    for task in outward["tasks"].as_array_mut().unwrap() {
        task["blocked_by"] = fastrand::choose_multiple(existing.as_object().unwrap().values().cloned(), 5).into();
    }
    table.set_latency(Duration::from_millis(10));
    for (edges, plan) in [("within the plan", plan("inward", 1000, 5000)), ("to existing tasks", outward)] {
        table.take_calls();
        let seconds = timed(&client, "plans.apply", plan).await.as_secs_f64();
        let what = format!("1,000 tasks, 5,000 edges {edges}, DynamoDB at 10 ms a call");
        crate::report(&what, format!("{seconds:.1} s, {} round trips", table.take_calls().round_trips));
    }
}
