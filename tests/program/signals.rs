//! Signals from the command line.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use crate::{assert_has, first_word, support::Home};

#[test]
fn a_signal_is_emitted_read_and_resolved() {
    let home = Home::new();
    let _server = home.serve("");
    let sent = home.ok("emit --type alert --content 'the build is red' --urgency .9 --to-ring dev");
    home.ok("signals emit sense 'tests are slow'");
    let inbox = home.ok("inbox");
    assert!(inbox.find("the build is red").unwrap() < inbox.find("tests are slow").unwrap(), "{inbox}");
    assert_has(&home.ok(&format!("inbox snooze {} --until 2h", first_word(&sent))), "snoozed");
    assert_eq!(home.ok("inbox --view now"), "No signals.\n");
    for line in ["emit --type task x", "signals emit task"] {
        assert_has(&home.fails(line), "LEGACY_TASK_EMIT_REMOVED");
    }
}

#[test]
fn tail_misses_nothing_across_a_restart() {
    let home = Home::new();
    let server = home.serve("");
    let mut tail =
        home.command("signals tail --type alert").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(tail.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    home.ok("emit --type sense skipped");
    home.ok("emit --type alert before");
    let address = server.url.trim_start_matches("http://").to_owned();
    drop(server);
    let _server = home.serve_on(&address, "");
    home.ok("emit --type alert after");

    let lines: Vec<_> = BufReader::new(tail.stdout.take().unwrap()).lines().take(2).map(Result::unwrap).collect();
    tail.kill().and_then(|()| tail.wait()).unwrap();
    assert_has(&lines[0], "alert  admin: before");
    assert_has(&lines[1], "alert  admin: after");
}
