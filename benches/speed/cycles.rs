//! Durable create, claim, complete cycles a second, against the real server over REST.

use std::{cell::Cell, time::Instant};

use chorus::client::Client;
use futures_util::future::join_all;
use serde_json::json;

use crate::support::Home;

const WORKERS: usize = 16;

/// Cycles a second. Every call has a key and a transition id.
pub async fn rate(client: &Client, cycles: usize) -> f64 {
    let (begun, started) = (Cell::new(0), Instant::now());
    let work = async |_| {
        while let number = begun.replace(begun.get() + 1)
            && number < cycles
        {
            let task = json!({"ring": "dev", "title": format!("task {number}"), "body": "x".repeat(200)});
            client.call_by_name("tasks.create", task).await.unwrap();
            let claim =
                client.call_by_name("tasks.claim_next", json!({"ring": "dev", "wait_seconds": 20})).await.unwrap();
            let ending = json!({"run_id": claim["run"]["id"], "state": "completed", "summary": "ok"});
            assert_eq!(client.call_by_name("runs.terminate", ending).await.unwrap()["task"]["state"], "done");
        }
    };
    join_all((0..WORKERS).map(work)).await;
    cycles as f64 / started.elapsed().as_secs_f64()
}

pub async fn run() {
    for cycles in [1600, 20_000] {
        let home = Home::new();
        let server = home.serve("");
        let rate = rate(&home.client(&server), cycles).await;
        let figure = format!("{rate:.0} a second, in {} MB", server.peak_megabytes());
        crate::report(&format!("{cycles} cycles, {WORKERS} workers, embedded"), figure);
    }
}
