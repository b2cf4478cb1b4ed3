//! The `chorus` program. It has the client's `verbs`, the local `server`, the `runner` of agents and the `lander` of
//! their work. `up` starts the last three together.

mod app;
pub mod client;
mod demo;
mod files;
mod lander;
mod machine;
mod runner;
pub mod server;
mod stop;
mod terminal;
mod up;
mod verbs;

use std::{io::ErrorKind, process::ExitCode};

pub fn run() -> ExitCode {
    if let Some(code) = machine::guard::run_if_asked() {
        return code;
    }
    let (matches, chosen) = app::parse();
    let Err(error) = app::dispatch(&matches, chosen) else { return ExitCode::SUCCESS };
    if error.downcast_ref::<terminal::OutputError>().is_some_and(|error| error.0.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let local = error.downcast_ref::<chorus_shared::domain::Error>().cloned().map(client::Refusal::from);
    match error.downcast_ref::<client::Refusal>().or(local.as_ref()).filter(|_| matches.get_flag(app::JSON)) {
        Some(refusal) => eprintln!("{}", terminal::json(&serde_json::json!({"error": refusal}))),
        None => eprintln!("error: {}", terminal::block(&format!("{error:#}"))),
    }
    ExitCode::FAILURE
}
