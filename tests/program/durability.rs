//! Kills, stops and a full disk, under load.

use std::{cell::RefCell, process::Command, time::Duration};

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::{
    assert_has,
    support::{Home, Server},
};

#[tokio::test]
async fn no_acknowledged_write_is_lost_to_a_kill_or_a_stop() {
    let home = Home::new();
    let acknowledged = RefCell::new(Vec::<(&str, Value, Value)>::new());
    for round in 1..=4 {
        let mut server = home.serve("");
        let client = home.client(&server);
        let call = async |command: &'static str, mut input: Value| {
            input["transition_id"] = chorus_shared::random_token().into();
            let Ok(reply) = client.call_by_name(command, input.clone()).await else {
                assert!(acknowledged.borrow().len() >= round * 230, "{command} failed before the server was stopped");
                return std::future::pending().await;
            };
            if reply.get("task") != Some(&Value::Null) {
                acknowledged.borrow_mut().push((command, input, reply.clone()));
            }
            reply
        };
        let work = async |_| loop {
            call("tasks.create", json!({"ring": "dev", "title": "t", "body": "b".repeat(300)})).await;
            let run = call("tasks.claim_next", json!({"ring": "dev", "wait_seconds": 20})).await["run"]["id"].take();
            // A server that is stopping ends a wait empty-handed.
            if !run.is_null() {
                call("runs.terminate", json!({"run_id": run, "state": "completed", "summary": "ok"})).await;
            }
        };
        let kill = async {
            while acknowledged.borrow().len() < round * 230 {
                tokio::time::sleep(Duration::from_millis(3)).await;
            }
            if round % 2 == 0 {
                Command::new("kill").arg(server.process.id().to_string()).status().unwrap();
                while server.process.try_wait().unwrap().is_none() {
                    tokio::time::sleep(Duration::from_millis(3)).await;
                }
                assert!(server.process.wait().unwrap().success());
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
        let task = client.call_by_name("tasks.get", json!({"task_id": said["id"]})).await.unwrap();
        assert!(task["version"].as_u64() >= said["version"].as_u64(), "{command}: {task}");
        let events = client.call_by_name("events.list", json!({"task_id": said["id"]})).await.unwrap();
        assert_eq!(json!(events["events"].as_array().unwrap().len()), task["version"]);
        let replay = client.call_by_name(command, input).await.unwrap();
        assert_eq!(if command == "tasks.create" { &replay } else { &replay["task"] }, said);
    }
}

#[tokio::test]
async fn a_full_disk_refuses_writes_by_name_and_keeps_what_it_took() {
    let home = Home::new();
    // A limit on the size of its files fills the disk for this process alone.
    let mut serve = Command::new("/bin/sh");
    serve.args([
        "-c",
        r#"trap '' XFSZ; ulimit -f 2048; exec "$0" serve --listen 127.0.0.1:0"#,
        env!("CARGO_BIN_EXE_chorus"),
    ]);
    serve.env_clear().env("HOME", home.path()).stderr(std::process::Stdio::null());
    let server = Server::start(serve);
    let task = |number: usize| {
        json!({
            "ring": "dev", "title": "t", "body": "b".repeat(60_000), "transition_id": number.to_string()
        })
    };
    let (client, mut taken) = (home.client(&server), 0);
    let refusal = loop {
        match client.call_by_name("tasks.create", task(taken)).await {
            Ok(_) => taken += 1,
            Err(refusal) => break format!("{refusal:#}"),
        }
    };
    assert_has(&refusal, "STORE_BUSY: the server's disk is full");
    let listed = async |client: &chorus::client::Client| {
        client.call_by_name("tasks.list", json!({"ring": "dev", "limit": 100})).await.unwrap()["tasks"]
            .as_array()
            .unwrap()
            .len()
    };
    assert!(taken > 0 && listed(&client).await == taken);

    drop(server);
    let server = home.serve("");
    let client = home.client(&server);
    for number in 0..=taken {
        assert_eq!(client.call_by_name("tasks.create", task(number)).await.unwrap()["body"], task(number)["body"]);
    }
    assert_eq!(listed(&client).await, taken + 1);
}
