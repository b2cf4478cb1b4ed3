//! Requests that are too large, too deep, too slow or too many.

use std::fs;

use futures_util::future::join_all;
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{
    assert_has,
    support::{self, Home, Server},
};

/// Sends `start` and then nothing, and returns all that comes back before the server hangs up.
async fn stall_after(server: &Server, start: &[u8]) -> String {
    let mut socket = TcpStream::connect(server.url.trim_start_matches("http://")).await.unwrap();
    let mut reply = String::new();
    socket.write_all(start).await.unwrap();
    socket.read_to_string(&mut reply).await.unwrap();
    reply
}

fn head(length: usize) -> String {
    format!("POST /plans HTTP/1.1\r\nhost: chorus\r\ncontent-length: {length}\r\n\r\n")
}

#[tokio::test]
async fn a_stalled_or_endless_request_is_turned_away() {
    let home = Home::new();
    let server = home.serve("");
    let starts = [head(1 << 40), head(100) + "{", "POST /plans HTTP/1.1\r\nhost".into()];
    let replies = join_all(starts.iter().map(|start| stall_after(&server, start.as_bytes()))).await;
    assert_has(&replies[0], "PAYLOAD_TOO_LARGE");
    assert_has(&replies[1], "REQUEST_TIMEOUT");
    assert_eq!(replies[2], "");
}

#[tokio::test]
async fn deep_wide_and_many_large_requests_leave_memory_bounded_and_small_ones_served() {
    let home = Home::new();
    let server = home.serve("");
    let (http, key) = (support::http(), fs::read_to_string(home.key_file()).unwrap());
    let post = async |path: &str, body: &bytes::Bytes| {
        let request = http.post(format!("{}{path}", server.url)).bearer_auth(key.trim()).body(body.clone());
        let request = request.header("content-type", "application/json");
        request.header("accept", "application/json, text/event-stream").send().await.unwrap().text().await.unwrap()
    };
    let nests = format!("[{}0]", format!("{}{},", "[".repeat(100), "]".repeat(100)).repeat(20_000));
    let (deep, wide) = ("[".repeat(100_000), format!(r#"{{"tasks": {nests}}}"#));
    for path in ["/plans", "/rpc", "/mcp"] {
        assert_has(&post(path, &format!(r#"{{"params": {deep}"#).into()).await, "recursion limit");
        assert_has(&post(path, &wide.clone().into()).await, "200000 JSON values");
    }
    assert_has(&post("/plans", &json!({"tasks": nests}).to_string().into()).await, "`tasks`");

    let large = " ".repeat(4 << 20).into();
    let replies = join_all((0..100).map(|_| post("/plans", &large))).await;
    assert!(replies.iter().all(|reply| reply.contains("is required") || reply.contains("STORE_BUSY")));

    // Bodies that stall just short of their end fill the room to its last few kilobytes.
    let mut hogs = Vec::new();
    while post("/plans", &large.slice(..20_000)).await.contains("is required") {
        assert!(hogs.len() < 400, "the room never filled");
        let bytes = [4 << 20, 100_000, 18_000][usize::from(hogs.len() >= 7) + usize::from(hogs.len() >= 60)];
        let mut hog = TcpStream::connect(server.url.trim_start_matches("http://")).await.unwrap();
        hog.write_all(&[head(bytes + 1).as_bytes(), &large[..bytes]].concat()).await.unwrap();
        hogs.push(hog);
    }
    assert_has(
        &post("/tasks", &json!({"ring": "dev", "title": "small"}).to_string().into()).await,
        r#""state":"ready""#,
    );
    if cfg!(target_os = "linux") {
        assert!(server.peak_megabytes() < 250, "it took {} MB", server.peak_megabytes());
    }
}

#[tokio::test]
async fn more_streams_and_waits_than_the_server_has_files_leave_heartbeats_served() {
    let home = Home::new();
    let mut serve = std::process::Command::new("sh");
    serve.args(["-c", r#"ulimit -n 128; exec "$0" serve --listen 127.0.0.1:0"#, env!("CARGO_BIN_EXE_chorus")]);
    serve.env_clear().env("HOME", home.path());
    let server = Server::start(serve);
    home.ok("tasks create t");
    let (run, key) = (home.json("tasks claim-next")["run"]["id"].take(), fs::read_to_string(home.key_file()).unwrap());

    let mut held = Vec::new();
    for path in ["/signals/stream", "/inbox?wait_seconds=20"].iter().cycle().take(200) {
        let socket = held.push_mut(TcpStream::connect(server.url.trim_start_matches("http://")).await.unwrap());
        let request = format!("GET {path} HTTP/1.1\r\nhost: chorus\r\nauthorization: Bearer {}\r\n\r\n", key.trim());
        socket.write_all(request.as_bytes()).await.unwrap();
    }
    home.client(&server).call_by_name("runs.heartbeat", json!({"run_id": run})).await.unwrap();
    // A stream that there was no room for has ended in the ordinary way, with a cursor to go on from.
    let mut late_stream = String::new();
    held[120].read_to_string(&mut late_stream).await.unwrap();
    assert_has(&late_stream, "id: 0.0.0.0");
}
