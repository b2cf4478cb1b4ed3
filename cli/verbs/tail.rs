//! `chorus signals tail`: prints signals as they come, and rides out an outage without missing one.

use anyhow::Result;
use chorus_shared::{
    catalog,
    commands::signals::poll::{PollSignals, Polled},
    contract::Query,
    domain::limits,
};
use clap::{ArgMatches, Command};
use serde_json::json;

use crate::{
    client::{Client, typed},
    terminal,
    verbs::{flags, render},
};

pub const VERB: &str = "tail";
const POLL: &str = PollSignals::SPEC.name;

fn fields() -> impl Iterator<Item = &'static catalog::Field> {
    catalog::find(POLL)
        .into_iter()
        .flat_map(|entry| entry.shape().fields())
        .filter(|field| field.name != "wait_seconds")
}

pub fn command() -> Command {
    Command::new(VERB)
        .about("Print signals as they come, a line each")
        .after_help("Example:\n  chorus signals tail --type alert,query --min-urgency 0.7")
        .args(fields().flat_map(|field| flags::for_field(field, "")))
}

pub async fn run(given: &ArgMatches, as_json: bool) -> Result<()> {
    let (client, mut input) = (Client::from_profile()?, json!({}));
    for field in fields() {
        input[&field.name] = flags::value(field, given, flags::Tense::Past)?.unwrap_or_default();
    }
    // The first call doesn't wait, so that a mistake shows at once and the starting point is fixed.
    let mut polled = typed::<Polled>(&client.call_by_name(POLL, input.clone()).await?)?;
    eprintln!("Waiting for signals. Ctrl-C stops.");
    let client = client.patient(terminal::complain_of_outage);
    input["wait_seconds"] = limits::WAIT_SECONDS.into();
    loop {
        for signal in &polled.signals {
            terminal::print(&if as_json { terminal::json_line(signal) } else { render::signal_line(&signal.signal) })?;
        }
        input["after"] = polled.cursor.into();
        polled = typed::<Polled>(&client.call_by_name(POLL, input.clone()).await?)?;
    }
}
