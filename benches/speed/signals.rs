//! The inbox under a long history, the stream's delay, and moving data.

use std::{
    fs::{self, File},
    time::{Duration, Instant},
};

use chorus::client::Client;
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::{self, Home};

fn alert(more: &Value) -> Value {
    json!({
        "signal_type": "alert",
        "content": "x".repeat(200),
        "from_role": "operator",
        "to_identity": more["to_identity"],
        "urgency": more["urgency"],
    })
}

/// A third each: direct with any urgency, to everyone, and to someone else. With `resolves`, the reader resolves its
/// own.
async fn add_history(client: &Client, count: usize, resolves: bool) {
    for _ in 0..count / 25 {
        let kinds = || {
            [json!({"to_identity": "admin", "urgency": fastrand::f64()}), json!({}), json!({"to_identity": "other"})]
        };
        let signals: Vec<_> = (0..25).map(|number| alert(&kinds()[number % 3])).collect();
        let sent = client.call_by_name("signals.batch_emit", json!({"signals": signals})).await.unwrap();
        let own =
            sent["signals"].as_array().unwrap().iter().filter(|signal| resolves && signal["to_identity"] != "other");
        join_all(own.map(async |signal| {
            client.call_by_name("inbox.resolve", json!({"signal_id": signal["id"]})).await.unwrap()
        }))
        .await;
    }
}

async fn page_times(client: &Client) -> Vec<Duration> {
    let mut times = Vec::new();
    for _ in 0..300 {
        let started = Instant::now();
        assert_eq!(
            client.call_by_name("inbox.list", json!({})).await.unwrap()["signals"].as_array().unwrap().len(),
            20
        );
        times.push(started.elapsed());
    }
    times
}

pub async fn inbox() {
    for (resolves, count) in [(false, 100), (false, 100_000), (true, 100), (true, 100_000)] {
        let home = Home::new();
        let server = home.serve("");
        let client = &home.client(&server);
        client.call_by_name("identities.create", json!({"name": "other"})).await.unwrap();
        add_history(client, count, resolves).await;
        client
            .call_by_name("signals.batch_emit", json!({"signals": vec![alert(&json!({"urgency": 0.1})); 20]}))
            .await
            .unwrap();
        let state = if resolves { "resolved" } else { "unread" };
        crate::report_median(&format!("An inbox page with {count} older signals, {state}"), page_times(client).await);
        if !resolves && count > 100 {
            move_data(&home);
        }
    }
}

fn move_data(source: &Home) {
    let (target, started) = (Home::new(), Instant::now());
    let path = target.path().join("export.jsonl");
    assert!(source.command("export").stdout(File::create(&path).unwrap()).output().unwrap().status.success());
    let (exported, _server) = (started.elapsed(), target.serve(""));
    let rows = target.json("import export.jsonl")["rows"].take();
    let what = format!("Export, then import, of {rows} rows, {} MB", fs::metadata(path).unwrap().len() >> 20);
    crate::report(&what, format!("{exported:.1?}, {:.1?}", started.elapsed() - exported));
}

pub async fn stream() {
    let home = Home::new();
    let server = home.serve("");
    let (client, key) = (home.client(&server), fs::read_to_string(home.key_file()).unwrap());
    let mut stream =
        support::http().get(format!("{}/signals/stream", server.url)).bearer_auth(key.trim()).send().await.unwrap();
    let mut times = Vec::new();
    for _ in 0..500 {
        let sent = Instant::now();
        client.call_by_name("signals.emit", alert(&json!({}))).await.unwrap();
        while !String::from_utf8_lossy(&stream.chunk().await.unwrap().unwrap()).contains("data: ") {}
        times.push(sent.elapsed());
    }
    crate::report_median("An emit sent, to a connected reader having it, embedded", times);
}
