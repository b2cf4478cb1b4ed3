//! `chorus mcp`.

use std::{
    io::{BufRead, BufReader, Write},
    process::Stdio,
    thread::sleep,
    time::Duration,
};

use serde_json::{Value, json};

use crate::{assert_has, support::Home};

#[test]
fn a_claim_is_kept_alive_for_as_long_as_the_client_lives() {
    let home = Home::new();
    let _server = home.serve("");
    let task = home.json("tasks create t")["id"].take();
    let mut mcp = home.command("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (mcp.stdin.take().unwrap(), BufReader::new(mcp.stdout.take().unwrap()).lines());
    let mut request = |method: &str, params: Value| {
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})).unwrap();
        serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()["result"].take()
    };
    request(
        "initialize",
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}),
    );
    let mut tool = |name: &str, arguments: Value| {
        let result = request("tools/call", json!({"name": name, "arguments": arguments}));
        serde_json::from_str::<Value>(result["content"][0]["text"].as_str().unwrap()).unwrap()
    };

    let run = tool("chorus_task_claim_next", json!({"lease_seconds": 3}))["run"]["id"].take();
    home.ok(&format!("tasks comment {task} 'while the model was busy'"));
    sleep(Duration::from_secs(5));
    assert_eq!(tool("chorus_run_heartbeat", json!({"run_id": run}))["new_comments"], 1);

    drop(input);
    assert!(mcp.wait().unwrap().success());
    crate::eventually(|| home.json(&format!("runs get {run}"))["state"] == "reclaimed");
}

#[test]
fn the_set_up_for_each_agent_is_printed_without_a_key() {
    let home = Home::new();
    let _server = home.serve("");
    let all = home.ok("mcp config");
    ["Claude Code", "[mcp_servers.chorus]", "Gemini CLI", "Cursor"].iter().for_each(|agent| assert_has(&all, agent));
    assert!(!all.contains("cho_"));
    let settings: Value = serde_json::from_str(&home.ok("mcp --tools all config cursor")).unwrap();
    assert_eq!(
        settings["mcpServers"]["chorus"],
        json!({"command": env!("CARGO_BIN_EXE_chorus"), "args": ["mcp", "--tools", "all"]})
    );
}
