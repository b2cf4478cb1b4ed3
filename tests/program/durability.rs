//! `kill -9` under load.

use std::{cell::RefCell, time::Duration};

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::Home;

#[tokio::test]
async fn no_acknowledged_write_is_lost_to_a_kill() {
    let home = Home::new();
    let acknowledged = RefCell::new(Vec::<(&str, Value, Value)>::new());
    for round in 1..=4 {
        let server = home.serve("");
        let client = home.client(&server);
        let call = async |command: &'static str, mut input: Value| {
            input["transition_id"] = chorus_core::random_token().into();
            let reply = client.call(command, input.clone()).await.unwrap();
            acknowledged.borrow_mut().push((command, input, reply.clone()));
            reply
        };
        let work = async |_| loop {
            call("tasks.create", json!({"ring": "dev", "title": "t", "body": "b".repeat(300)})).await;
            let run = call("tasks.claim_next", json!({"ring": "dev", "wait_seconds": 20})).await["run"]["id"].take();
            call("runs.terminate", json!({"run_id": run, "state": "completed", "summary": "ok"})).await;
        };
        let kill = async {
            while acknowledged.borrow().len() < round * 230 {
                tokio::time::sleep(Duration::from_millis(3)).await;
            }
            drop(server);
        };
        tokio::select! {
            _ = join_all((0..16).map(work)) => {}
            () = kill => {}
        }
    }

    let server = home.serve("");
    let client = home.client(&server);
    for (command, input, reply) in acknowledged.take() {
        let said = if command == "tasks.create" { &reply } else { &reply["task"] };
        let task = client.call("tasks.get", json!({"task_id": said["id"]})).await.unwrap();
        assert!(task["version"].as_u64() >= said["version"].as_u64(), "{command}: {task}");
        let events = client.call("events.list", json!({"task_id": said["id"]})).await.unwrap();
        assert_eq!(json!(events["events"].as_array().unwrap().len()), task["version"]);
        let replay = client.call(command, input).await.unwrap();
        assert_eq!(if command == "tasks.create" { &replay } else { &replay["task"] }, said);
    }
}
