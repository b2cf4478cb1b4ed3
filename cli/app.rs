//! The command line: a verb for each command of the catalog, and those that only this program has.

use std::{env, ffi::OsString};

use anyhow::{Result, bail};
use chorus_shared::catalog::{self, CATALOG, Entry};
use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches, Subcommand};
use clap_complete::Shell;
use tokio::runtime::Builder;

use crate::{
    demo, lander, runner, server,
    server::admin,
    terminal, up,
    verbs::{board, catalog_verb, diff, flags, graph, login, logs, mcp, review, tail, transfer},
};

pub const JSON: &str = "json";

const GROUPS: &[(&str, &str)] = &[
    ("tasks", "Create, claim and manage tasks"),
    ("runs", "Report on and end attempts"),
    ("logs", "Write and read a run's log"),
    ("runners", "Say what a runner is doing"),
    ("deliveries", "Hand in and review work"),
    ("landing", "See what waits to be merged, and say what a lander is doing"),
    ("checkouts", "Record the sandboxes that runs work in"),
    ("plans", "Create many tasks and their edges from a file"),
    ("signals", "Send and read signals"),
    ("inbox", "Read and tidy what reaches you"),
    ("approvals", "Decide approval requests"),
    ("workflow", "Hand work over"),
    ("integrations", "Connect other systems"),
    ("github", "Follow pull requests, reviews and checks"),
    ("events", "Read history"),
    ("webhooks", "Subscribe URLs to events"),
    ("rings", "Manage work areas"),
    ("identities", "Manage people and agents"),
    ("identity", "Ask who you are"),
    ("keys", "Manage API keys"),
    ("roles", "Manage roles"),
    ("dependencies", "Change what a task waits on"),
    ("comments", "Read and delete a task's comments"),
];

/// Commands that also have a one-word verb.
const SHORTCUTS: &[(&str, &str)] =
    &[("status", "rings.status"), ("whoami", "identity.whoami"), ("emit", "signals.emit")];

const EXAMPLES: &str = "Examples:
  chorus demo
  chorus up plan.yaml --agent claude --jobs 3 --check 'npm test'
  chorus review
  chorus serve
  chorus tasks create --title \"first task\" --ring dev
  chorus tasks claim-next
  chorus runs terminate $RUN --state completed --summary \"Done\"
  chorus status

CHORUS_URL and CHORUS_API_KEY take the place of the saved profile.";

#[derive(Subcommand)]
enum Own {
    /// Take a plan to tested, reviewed work on your branch
    Up(up::Options),
    /// Read submitted work, and approve it or ask for changes
    Review(review::Options),
    /// Show what a task's latest delivery changes
    Diff(diff::Options),
    /// Run Chorus in this process
    Serve(server::Options),
    /// Watch `up` take an example plan to main, in a throw-away repository
    Demo {
        /// Go slowly enough to follow on the board, and leave that up afterwards
        #[arg(long)]
        keep: bool,
    },
    /// Open the web board, logged in
    Board {
        /// Only print the link
        #[arg(long)]
        no_open: bool,
    },
    /// Run an agent on each task that comes, in a checkout of its own
    Work(runner::Options),
    /// Test approved patches, and merge them into their base branch
    Land(lander::Options),
    /// Show what an agent said, ran and changed
    Logs(logs::Options),
    /// Serve MCP on standard input and output
    Mcp(mcp::Options),
    /// Save a server's URL and your key, for later commands to use
    Login(login::Options),
    /// Set up a DynamoDB table, or take in older data
    #[command(subcommand)]
    Admin(admin::Action),
    /// Write the whole instance to standard output
    #[command(after_help = "Example:\n  chorus export > chorus.jsonl")]
    Export,
    /// Fill a new instance from an export
    #[command(after_help = "Example:\n  chorus import chorus.jsonl")]
    Import {
        /// The export, or - for standard input
        file: String,
    },
    /// Print the completion script for a shell
    #[command(after_help = "Example:\n  source <(chorus completions bash)")]
    Completions {
        /// The shell
        shell: Shell,
    },
}

fn words_of(entry: &Entry) -> Vec<String> {
    // `usage.get` is alone in its group, so it needs no second word.
    let name = if entry.spec.name == "usage.get" { "usage" } else { entry.spec.name };
    name.split('.').map(flags::kebab).collect()
}

/// Only the verbs that `is_wanted` are built: each takes a schema, and a call needs just one.
fn tree(is_wanted: impl Fn(&Entry) -> bool) -> Command {
    let json = Arg::new(JSON).long(JSON).global(true).action(ArgAction::SetTrue).help("Print the result as JSON");
    let mut root = Own::augment_subcommands(Command::new("chorus"))
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .after_help(EXAMPLES)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .arg(json.display_order(usize::MAX));
    for entry in CATALOG.iter().filter(|entry| is_wanted(entry)) {
        for (word, _) in SHORTCUTS.iter().filter(|(_, name)| *name == entry.spec.name) {
            root = root.subcommand(catalog_verb::build(entry, &[(*word).to_owned()]));
        }
        let words = words_of(entry);
        root = graft(root, &words[..words.len() - 1], catalog_verb::build(entry, &words));
    }
    graft(root, &["signals".into()], tail::command())
}

fn graft(parent: Command, path: &[String], verb: Command) -> Command {
    let Some((word, rest)) = path.split_first() else { return parent.subcommand(verb) };
    if parent.find_subcommand(word).is_some() {
        let order = parent.find_subcommand(word).map(Command::get_display_order).unwrap_or_default();
        return parent.mut_subcommand(word, |group| graft(group, rest, verb).display_order(order));
    }
    let about = GROUPS.iter().find(|(name, _)| name == word).map_or("", |(_, about)| about);
    let group = match word.as_str() {
        graph::VERB => graph::command(),
        _ => Command::new(word).about(about).subcommand_required(true).arg_required_else_help(true),
    };
    parent.subcommand(graft(group, rest, verb))
}

/// Exits with help or a usage error if that is what the arguments come to.
pub fn parse() -> (ArgMatches, Option<&'static Entry>) {
    let mut arguments: Vec<OsString> = env::args_os().collect();
    // `chorus inbox` by itself lists it.
    let first = arguments.iter().skip(1).position(|word| word != "--json").map_or(0, |position| position + 1);
    let is_option = |word: &OsString| word.as_encoded_bytes().starts_with(b"--") && word != "--help";
    if arguments.get(first).is_some_and(|word| word == "inbox") && arguments.get(first + 1).is_none_or(is_option) {
        arguments.insert(first + 1, "list".into());
    }
    let words = arguments.iter().skip(1).map(|word| word.to_string_lossy()).filter(|word| word != "--json");
    let words: Vec<_> = words.take(3).map(|word| flags::kebab(&word)).collect();
    let shortcut = SHORTCUTS.iter().find(|(word, _)| words.first().is_some_and(|first| first == word));
    let chosen = shortcut
        .and_then(|(_, name)| catalog::find(name))
        .or(CATALOG.iter().rfind(|entry| words.starts_with(&words_of(entry))));
    let arguments = chosen.map(|entry| flags::attach_booleans(entry.shape(), &arguments)).unwrap_or(arguments);
    (tree(|entry| chosen.is_none_or(|chosen| chosen.spec.name == entry.spec.name)).get_matches_from(arguments), chosen)
}

pub fn dispatch(matches: &ArgMatches, chosen: Option<&'static Entry>) -> Result<()> {
    let as_json = matches.get_flag(JSON);
    let (mut verb, mut given) = ("", matches);
    while let Some(inner) = given.subcommand() {
        (verb, given) = inner;
    }
    let runtime = Builder::new_current_thread().enable_all().build()?;
    if let Some(entry) = chosen {
        return runtime.block_on(catalog_verb::run(entry, given, as_json));
    }
    if verb == graph::VERB {
        return runtime.block_on(graph::run(graph::Options::from_arg_matches(given)?, as_json));
    }
    if verb == tail::VERB {
        return runtime.block_on(tail::run(given, as_json));
    }
    match Own::from_arg_matches(matches) {
        Ok(Own::Serve(options)) => Builder::new_multi_thread().enable_all().build()?.block_on(server::serve(options)),
        Ok(Own::Login(options)) => runtime.block_on(login::run(options, as_json)),
        Ok(Own::Admin(action)) => runtime.block_on(admin::run(action, as_json)),
        Ok(Own::Work(options)) => runtime.block_on(runner::run(options)),
        Ok(Own::Land(options)) => runtime.block_on(lander::run(options)),
        Ok(Own::Up(options)) => runtime.block_on(up::run(options)),
        Ok(Own::Review(options)) => runtime.block_on(review::run(options, as_json)),
        Ok(Own::Diff(options)) => runtime.block_on(diff::run(options, as_json)),
        Ok(Own::Logs(options)) => runtime.block_on(logs::run(options, as_json)),
        Ok(Own::Mcp(options)) => {
            let served = runtime.block_on(mcp::run(options));
            // A read of standard input may still be blocking a thread.
            runtime.shutdown_background();
            served
        }
        Ok(Own::Demo { keep }) => runtime.block_on(demo::run(keep)),
        Ok(Own::Board { no_open }) => runtime.block_on(board::run(no_open, as_json)),
        Ok(Own::Export) => runtime.block_on(transfer::export::run()),
        Ok(Own::Import { file }) => runtime.block_on(transfer::import::run(&file, as_json)),
        Ok(Own::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut tree(|_| true), "chorus", &mut script);
            terminal::print(&String::from_utf8(script)?)
        }
        Err(_) => bail!("put the verb before its options, as in `chorus tasks get $TASK`"),
    }
}

#[cfg(test)]
mod tests {
    use clap::Command;

    fn assert_described(command: &Command) {
        assert!(command.get_about().is_some_and(|about| !about.to_string().is_empty()), "{}", command.get_name());
        for argument in command.get_arguments() {
            let help = argument.get_help().map(ToString::to_string).unwrap_or_default();
            assert!(!help.is_empty(), "{} {}", command.get_name(), argument.get_id());
        }
        command.get_subcommands().for_each(assert_described);
    }

    #[test]
    fn every_verb_is_consistent_and_has_help() {
        let tree = super::tree(|_| true);
        assert_described(&tree);
        tree.debug_assert();
    }

    #[test]
    fn every_example_parses() {
        for entry in super::CATALOG {
            let example = shlex::split(entry.spec.example).unwrap();
            let line = ["chorus".to_owned()].into_iter().chain(super::words_of(entry)).chain(example);
            let parsed = super::tree(|other| other.spec.name == entry.spec.name).try_get_matches_from(line);
            assert_eq!(parsed.err().map(|error| error.to_string()), None, "{}", entry.spec.name);
        }
    }
}
