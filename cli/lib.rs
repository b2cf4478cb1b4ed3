//! The `chorus` program: a server on an embedded store, and a client for any Chorus.

mod admin;
mod app;
mod board;
pub mod client;
mod demo;
mod files;
mod flags;
mod graph;
mod login;
mod logs;
mod long_calls;
mod mcp;
mod plan_file;
mod profile;
mod render;
pub mod server;
pub mod sqlite;
mod stop;
mod tail;
mod transfer;
mod verbs;
mod work;

use std::{io::ErrorKind, process::ExitCode};

pub fn run() -> ExitCode {
    if let Some(code) = work::guard::run_if_asked() {
        return code;
    }
    let (matches, chosen) = app::parse();
    let Err(error) = app::dispatch(&matches, chosen) else { return ExitCode::SUCCESS };
    if error.downcast_ref::<render::OutputError>().is_some_and(|error| error.0.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let local = error.downcast_ref::<chorus_shared::domain::Error>().cloned().map(client::Refusal::from);
    match error.downcast_ref::<client::Refusal>().or(local.as_ref()).filter(|_| matches.get_flag(app::JSON)) {
        Some(refusal) => eprintln!("{}", render::json(&serde_json::json!({"error": refusal.0}))),
        None => eprintln!("error: {}", render::block(&format!("{error:#}"))),
    }
    ExitCode::FAILURE
}
