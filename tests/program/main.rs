//! The `chorus` program as a user runs it: real processes, real files and the real clock.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod client;
mod durability;
mod plans;
mod server;
mod signals;
#[path = "../support/mod.rs"]
mod support;
mod transfer;
mod verbs;
mod webhooks;

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "wanted `{wanted}` in:\n{text}");
}

fn first_word(text: &str) -> &str {
    text.split_whitespace().next().unwrap()
}
