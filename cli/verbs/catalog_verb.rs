//! A catalog command as a verb: its arguments, its call, and the printing of its result.

use anyhow::Result;
use chorus_shared::catalog::{Entry, Field, TRANSITION_ID};
use clap::{Arg, ArgMatches, Command, builder::NonEmptyStringValueParser};
use serde_json::Map;

use crate::{
    client::Client,
    terminal,
    verbs::{flags, plan_file, render},
};

const PLAN_FILE: &str = "file";
const SUBJECT: &str = "subject";

fn takes_plan_file(entry: &Entry) -> bool {
    ["plans.apply", "admin.import_legacy"].contains(&entry.spec.name)
}

fn is_in_path(entry: &Entry, field: &Field) -> bool {
    entry.spec.path_fields().any(|name| name == field.name)
}

/// The required text that may also be given without its flag, as in `chorus tasks create "Fix it"`.
fn subject(entry: &Entry) -> Option<&'static Field> {
    let is_subject = |field: &&Field| {
        field.required
            && !is_in_path(entry, field)
            && ["title", "name", "text", "content", "question", "signal_id"].contains(&field.name.as_str())
    };
    entry.shape().fields().iter().find(is_subject).filter(|_| !takes_plan_file(entry))
}

pub fn build(entry: &Entry, words: &[String]) -> Command {
    let (about, word) = (entry.about(), &words[words.len() - 1]);
    let mut command = Command::new(word)
        .about(about.lines().next().unwrap_or_default().trim_end_matches('.').to_owned())
        .long_about(about)
        .after_help(format!("Example:\n  chorus {} {}", words.join(" "), entry.spec.example).trim_end().to_owned());
    if word.contains('-') {
        command = command.alias(word.replace('-', "_"));
    }
    for field in entry.shape().fields() {
        let is_own_ring = entry.own_default(field) == Some("ring");
        if is_in_path(entry, field) {
            let positional = Arg::new(&field.name)
                .value_name(field.name.to_uppercase())
                .value_parser(NonEmptyStringValueParser::new());
            let about = if is_own_ring {
                "The ring. Default: your only one".into()
            } else {
                format!("Its {}", field.name.replace('_', " "))
            };
            command = command.arg(positional.required(!is_own_ring).help(about));
            if is_own_ring {
                command = command
                    .arg(Arg::new("ring").long("ring").conflicts_with(&field.name).help("The same, as an option"));
            }
        } else if !(takes_plan_file(entry) && ["tasks", "signals"].contains(&&*field.name)) {
            let note = match field.name.as_str() {
                TRANSITION_ID => " Default: a new one.",
                "from_role" => " Default: your only role.",
                _ if is_own_ring => " Default: your only ring.",
                _ if field.required && !takes_plan_file(entry) => " Required.",
                _ => "",
            };
            command = command.args(flags::for_field(field, note));
        }
    }
    if let Some(field) = subject(entry) {
        let about = format!("The same as --{}", flags::kebab(&field.name));
        command = command
            .arg(Arg::new(SUBJECT).value_name(field.name.to_uppercase()).conflicts_with(&field.name).help(about));
    }
    if takes_plan_file(entry) {
        command = command.arg(
            Arg::new(PLAN_FILE).value_name("FILE").required(true).help("A YAML or JSON file, or - for standard input"),
        );
    }
    command
}

pub async fn run(entry: &Entry, given: &ArgMatches, as_json: bool) -> Result<()> {
    let tense = if entry.writes() { flags::Tense::Future } else { flags::Tense::Past };
    let mut input = match flags::text(given, PLAN_FILE) {
        Some(path) => plan_file::read(path, entry.shape())?,
        None => Map::new(),
    };
    for field in entry.shape().fields() {
        input.extend(flags::value(field, given, tense)?.map(|value| (field.name.clone(), value)));
    }
    if let (Some(field), Some(text)) = (subject(entry), flags::text(given, SUBJECT)) {
        input.insert(field.name.clone(), flags::convert(field, text, tense)?);
    }

    let client = Client::from_profile()?;
    if let Some(ring) = flags::text(given, "ring").filter(|_| entry.shape().field("ring").is_none()) {
        input.insert("name".into(), ring.into());
    }
    client.fill_own_defaults(entry, &mut input).await?;
    let reply = client.call_to_the_end(entry.spec.name, input.clone().into()).await?;
    terminal::print(&if as_json { terminal::json(&reply) } else { render::result(entry, input, &reply) })
}
