//! Plan files, and drawing what they made.

use std::fs;

use crate::{assert_has, support::Home};

const EXAMPLE: &str = include_str!("../../examples/plan.yaml");

#[test]
fn the_example_plan_is_the_same_however_it_was_saved() {
    let home = Home::new();
    let _server = home.serve("");
    let dry_run = |text: &str| home.piped("plans apply --dry-run -", text.as_bytes());
    assert_has(&dry_run(EXAMPLE), "Would create 8 tasks with 11 edges.");
    assert_eq!(dry_run(&format!("\u{feff}{}", EXAMPLE.replace('\n', "\r\n"))), dry_run(EXAMPLE));
    assert_eq!(home.ok("tasks list"), "No tasks.\n");

    fs::write(home.path().join("plan.yaml"), EXAMPLE).unwrap();
    assert_has(&home.ok("plans apply plan.yaml"), "Created 8 tasks");
    assert_has(&home.ok("plans apply plan.yaml"), "Created 0 tasks");
    assert_has(&home.ok("status"), "$ chorus tasks dependencies update task:");
}

#[test]
fn a_mistake_in_a_file_is_placed() {
    let home = Home::new();
    let _server = home.serve("");
    for (text, wanted) in [
        ("name: p\ntasks:\n- key: 1\n  title: a: b\n", "line 4"),
        ("name: p\ntasks:\n- {key: 7, title: t, priority: high}", "`tasks[\"7\"].priority`"),
        ("name: p\ntasks:\n- {key: 7, title: t, blocked_by: 8}", "task `7`: `blocked_by`: `8` is neither"),
        ("", "a plan is a mapping"),
    ] {
        fs::write(home.path().join("plan.yaml"), text).unwrap();
        assert_has(&home.fails("plans apply plan.yaml"), wanted);
    }
}

#[test]
fn each_format_draws_every_edge_and_keeps_titles_as_text() {
    let home = Home::new();
    let _server = home.serve("");
    home.piped("plans apply -", EXAMPLE.as_bytes());
    let chain = (1..40).map(|key| format!("- {{key: {key}, title: t, blocked_by: {}}}\n", key - 1));
    let plan = format!("- {{key: 0, title: 'a\"]; x --> y <b>'}}\n{}", String::from_iter(chain));
    home.piped("plans apply - --name chain", plan.as_bytes());
    for (format, arrow) in [("tree", "─ "), ("mermaid", " -->"), ("dot", " -> ")] {
        assert_eq!(home.ok(&format!("tasks graph --format {format}")).matches(arrow).count(), 11 + 39, "{format}");
    }
    assert_has(&home.ok("tasks graph --format dot"), r#"[label="a\"]; x"#);
}
