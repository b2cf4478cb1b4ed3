//! Arguments in, text out.

use std::fs;

use serde_json::{Value, json};

use crate::{assert_has, first_word, support::Home};

#[test]
fn a_first_task_goes_round_the_loop() {
    let home = Home::new();
    let _server = home.serve("");
    let created = home.ok(r#"tasks create --title "first task" --ring dev"#);
    let task = first_word(&created);
    assert_eq!(created, format!("{task}   State: ready\n"));

    let claim = format!("tasks claim {task} --claimed-by admin --transition-id claim-first-task-0001");
    let claimed = home.ok(&claim);
    let run = first_word(&claimed);
    assert!(run.starts_with("run_attempt:") && claimed.starts_with(&format!("{run}   State: claimed\n")), "{claimed}");
    assert_eq!(home.ok(&claim), claimed);
    assert_eq!(home.json(&format!("runs heartbeat {run} --lease-seconds 1h30m"))["run"]["lease_seconds"], 5400);
    assert_has(&home.ok("status"), "1 running");
    assert_has(&home.ok(&format!("runs terminate {run} --state completed --summary '- fixed it'")), "State: done");

    let list = home.ok("tasks list");
    let [header, row] = Vec::from_iter(list.lines())[..] else { panic!("{list}") };
    assert_eq!((header.find("STATE"), header.find("TITLE")), (row.find("done"), row.find("first task")));
    assert_eq!(home.ok("tasks claim_next"), "No task to take.\n");
}

#[test]
fn options_take_what_people_type() {
    let home = Home::new();
    let _server = home.serve("");
    let task = home.json(concat!(
        r#"tasks create t --priority -2 --capabilities "Rust, sql" --capabilities go "#,
        r#"--metadata '{"n": 0}' --max-runtime 2d --not-before 1h"#
    ));
    assert_eq!(
        json!([task["priority"], task["capabilities"], task["metadata"], task["max_runtime_seconds"]]),
        json!([-2, ["go", "rust", "sql"], {"n": 0}, 172_800])
    );
    assert_has(&home.ok(&format!("tasks explain {}", task["id"])), "not_before");
    for (option, paused) in [("--paused", true), ("--paused false", false), ("--paused=true", true)] {
        assert_eq!(home.json(&format!("rings update dev {option}"))["paused"], paused);
    }
    assert_has(&home.fails("tasks claim-next --lease-seconds soon"), "15m");
}

#[test]
fn a_body_comes_from_a_file_or_standard_input() {
    let home = Home::new();
    let _server = home.serve("");
    let body = "# Café\n\n- one\n";
    let utf16: Vec<_> = format!("\u{feff}{body}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [body.into(), format!("\u{feff}{body}").into_bytes(), utf16] {
        fs::write(home.path().join("body.md"), &bytes).unwrap();
        for option in ["--body-file body.md", "--body-file -", "--body -"] {
            let task: Value =
                serde_json::from_str(&home.piped(&format!("tasks create t --json {option}"), &bytes)).unwrap();
            assert_eq!(task["body"], body);
        }
    }
    fs::write(home.path().join("body.md"), b"caf\xe9").unwrap();
    assert_has(&home.fails("tasks create t --body-file body.md"), "not UTF-8");
    assert_has(&home.fails("tasks create t --body-file /dev/zero"), "larger than the limit");
}

#[test]
fn an_error_goes_to_standard_error_with_its_code() {
    let home = Home::new();
    let _server = home.serve("");
    assert!(home.fails("tasks get task:none").starts_with("error: TASK_NOT_FOUND: "));
    let error: Value = serde_json::from_str(&home.fails("--json tasks create --ring dev")).unwrap();
    assert_eq!(error["error"]["details"]["field"], "title");
    assert_has(&home.fails("tasks creat"), "create");
}

#[test]
fn a_title_cannot_drive_the_terminal() {
    let home = Home::new();
    let _server = home.serve("");
    let text = "a\u{1b}[2J\u{9b}\r\nforged\u{202e}";
    let task = home.json(&format!("tasks create '{text}' --body '{text}'"));
    assert_eq!(task["title"], text);
    for line in [
        "tasks list",
        "tasks list --json",
        "status",
        "tasks graph",
        &format!("tasks get {}", task["id"]),
        "tasks claim-next",
    ] {
        let shown = home.ok(line);
        assert!(
            shown.contains("forged")
                && !shown.contains(['\u{1b}', '\u{9b}', '\r', '\u{202e}'])
                && !shown.contains("\nforged"),
            "{shown}"
        );
    }
}

#[test]
fn help_has_examples_and_completions_know_the_verbs() {
    let home = Home::new();
    assert_has(&home.ok("tasks claim --help"), "Example:\n  chorus tasks claim $TASK");
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&home.ok(&format!("completions {shell}")), "lease-seconds");
    }
}

#[test]
fn a_list_has_no_more_rows_than_its_limit() {
    let home = Home::new();
    let _server = home.serve("");
    for title in ["one", "two", "three"] {
        home.ok(&format!("tasks create {title}"));
    }
    assert_eq!(home.json("tasks list --limit 2")["tasks"].as_array().unwrap().len(), 2);
}

#[test]
fn a_huge_number_in_a_payload_leaves_the_layout_as_it_is() {
    let home = Home::new();
    let _server = home.serve("");
    let sent = home.ok(r#"emit --type alert --content big --payload '{"n": 123456789012345678901234567890}'"#);
    assert_has(&sent, "State: pending");
    assert_has(&home.ok("inbox"), "RECEIPT STATE");
}
