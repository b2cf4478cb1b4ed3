//! `chorus export` and `chorus import`.

use std::{collections::BTreeSet, fs, io::Read, process::Stdio};

use serde_json::json;

use crate::{
    assert_has,
    support::{self, Home},
};

#[tokio::test(flavor = "multi_thread")]
async fn three_thousand_linked_tasks_go_to_dynamodb_and_come_out_the_same() {
    let embedded = Home::new();
    let _server = embedded.serve("");
    let task = |number: usize| {
        json!({
            "id": number.to_string(), "title": "é\n", "blocked_by": (number > 0).then(|| [(number / 2).to_string()])
        })
    };
    embedded
        .piped("admin import-legacy -", json!({"tasks": Vec::from_iter((0..3000).map(task))}).to_string().as_bytes());
    embedded.ok("tasks claim-next --lease-seconds 1h");
    embedded.ok("emit --type alert hello");
    let first = embedded.ok("export");

    let mut dynamo = Home::with_dynamo(&support::dynamo().await.url);
    let key = dynamo.json("admin bootstrap --table chorus --create-table")["api_key"].as_str().unwrap().to_owned();
    let server = dynamo.serve("--table chorus");
    dynamo.variables.extend([("CHORUS_URL", server.url.clone()), ("CHORUS_API_KEY", key)]);
    assert_has(&dynamo.piped("import -", first.as_bytes()), "Imported");
    let second = dynamo.ok("export");

    let [first, second] =
        [&first, &second].map(|export| BTreeSet::from_iter(export.lines().filter(|line| line.starts_with("{\"key\""))));
    let mut changed: Vec<_> = first.symmetric_difference(&second).map(|line| line.split('"').nth(3).unwrap()).collect();
    changed.sort();
    // The importer's own key goes on working, so `admin` has one more.
    assert_eq!((first.len() > 6000, changed), (true, vec!["identities", "identities", "keys"]));
    for line in ["tasks graph task:700", "inbox", "tasks list --state blocked --reverse"] {
        assert_eq!(dynamo.ok(line), embedded.ok(line));
    }
}

#[test]
fn a_damaged_export_is_refused_at_its_line_and_changes_nothing() {
    let (source, target) = (Home::new(), Home::new());
    let _servers = (source.serve(""), target.serve(""));
    source.ok("tasks create 'the only task'");
    let export = source.ok("export");
    let lines: Vec<_> = export.lines().collect();
    let title_line = lines.iter().position(|line| line.contains("the only task")).unwrap() + 1;
    for (text, line, problem) in [
        (String::new(), 1, "cut off"),
        (lines[..4].join("\n"), 5, "cut off"),
        (export[..export.find("the only task").unwrap()].to_owned(), title_line, "not a whole row"),
        (export.replace("the only task", "another task"), title_line, "has been changed"),
        ([&lines[..2], &lines[3..]].concat().join("\n"), lines.len() - 1, "missing or repeated"),
        (export.repeat(2), lines.len() + 1, "after the trailer"),
        (export.replacen("}", "99}", 1), 1, "upgrade"),
    ] {
        fs::write(target.path().join("export.jsonl"), text).unwrap();
        let error = target.fails("import export.jsonl");
        assert_has(&error, &format!("line {line}: "));
        assert_has(&error, problem);
    }
    assert_eq!(target.ok("tasks list"), "No tasks.\n");

    target.piped("import -", format!("\u{feff}{}\r\n", export.replace('\n', "\r\n")).as_bytes());
    assert_has(&target.ok("tasks list"), "the only task");
    assert_has(&String::from_utf8(target.run("import -", export.as_bytes()).stderr).unwrap(), "INSTANCE_NOT_EMPTY");
}

#[test]
fn an_export_of_format_1_is_taken_whole_and_upgraded() {
    let home = Home::new();
    let _server = home.serve("");
    let export = include_str!("../fixtures/format-1/export.jsonl");
    let rows = export.lines().count() - 2;
    assert_eq!(
        home.json(&format!("import {}/tests/fixtures/format-1/export.jsonl", env!("CARGO_MANIFEST_DIR")))["rows"],
        rows
    );
    crate::eventually(|| home.json("status")["counts"]["dead_ended"] == json!({"value": 1, "at_least": false}));
    assert_has(&home.ok("status"), "Postgres or SQLite?");
}

#[test]
fn an_export_that_no_one_reads_holds_up_no_write_and_heeds_ctrl_c() {
    let home = Home::new();
    let _server = home.serve("");
    let tasks = Vec::from_iter((0..500).map(|key| json!({"key": key, "title": "t"})));
    home.piped("plans apply - --name p", json!(tasks).to_string().as_bytes());
    let mut export = home.command("export").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    export.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    home.ok("tasks create meanwhile");
    assert!(std::process::Command::new("kill").args(["-INT", &export.id().to_string()]).status().unwrap().success());
    crate::eventually(|| export.try_wait().unwrap().is_some());
    assert!(!export.wait().unwrap().success());
}
