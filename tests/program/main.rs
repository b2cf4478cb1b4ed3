//! The `chorus` program as a user runs it: real processes, real files and the real clock.

mod client;
mod demo;
mod durability;
mod manual;
mod mcp;
mod overload;
mod plans;
mod runner;
mod server;
mod signals;
#[path = "../support/mod.rs"]
mod support;
mod transfer;
mod verbs;
mod webhooks;
mod workshop;

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "wanted `{wanted}` in:\n{text}");
}

fn first_word(text: &str) -> &str {
    text.split_whitespace().next().unwrap()
}

fn happens(mut is_done: impl FnMut() -> bool) -> bool {
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(90);
    while !is_done() {
        if std::time::Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    true
}

#[track_caller]
fn eventually(is_done: impl FnMut() -> bool) {
    assert!(happens(is_done), "it never happened");
}
