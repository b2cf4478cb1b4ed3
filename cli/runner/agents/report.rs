//! What an agent's stream has said so far, in terms that are the same for every agent.

use std::{fmt::Write, ops::RangeInclusive};

use chorus_shared::domain::{Label, Time, Usage, limits};
use serde_json::Value;
use tokio::time::Instant;

use crate::machine::output::cut_to;

/// The log shows this much of what a tool was given or gave back.
const SHOWN_LINES: usize = 30;
const SHOWN_LINE_BYTES: usize = 400;
const ERROR_BYTES: usize = 2000;
/// What the agents' tools call the input that says most about a call.
const MAIN_INPUTS: [&str; 6] = ["command", "file_path", "filePath", "pattern", "path", "query"];
const REMOVED_TEXTS: [&str; 2] = ["old_string", "oldString"];
const ADDED_TEXTS: [&str; 3] = ["new_string", "newString", "content"];
/// Where an event of an unknown kind is likely to keep its words.
const TEXT_FIELDS: [&str; 6] = ["text", "message", "content", "result", "item", "part"];

#[derive(Clone)]
pub struct AgentError {
    /// The HTTP status of the provider's reply.
    pub status: Option<u16>,
    pub message: String,
    /// When the provider said that its limit ends.
    pub resets_at: Option<Time>,
}

#[derive(Default)]
pub struct Report {
    /// Readable text that has yet to go into the log.
    pub log: String,
    /// The last thing that the agent said.
    pub answer: Option<String>,
    /// The id under which the conversation can be resumed.
    pub conversation: Option<String>,
    /// What this turn has spent.
    pub usage: Usage,
    /// What the whole conversation has spent, from an agent that ends a turn by saying so.
    pub conversation_usage: Option<Usage>,
    /// The latest error, unless the agent has got further since.
    pub error: Option<AgentError>,
    /// When the first and the latest of the present series of errors came.
    pub error_times: Option<RangeInclusive<Instant>>,
    pub has_failed: bool,
    /// The model has answered, or the agent has printed something that may be its work.
    pub has_begun: bool,
    pub limit_resets_at: Option<Time>,
}

impl Report {
    pub fn began(&mut self, conversation: String) {
        // The id goes back to the agent as an argument, where it must not look like an option.
        self.conversation = Some(conversation).filter(|id| !id.starts_with('-') && id.len() <= limits::ID_CHARS);
    }

    pub fn uses_model(&mut self, model: &str) {
        self.usage.model = (!model.trim().is_empty()).then(|| Label(cut_to(model, limits::LABEL_CHARS)));
    }

    pub fn said(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.got_further();
            self.logged(text.trim());
            self.answer = Some(text.trim().to_owned());
        }
    }

    pub fn ran(&mut self, command: &str) {
        self.got_further();
        self.show("$ ", command);
    }

    pub fn used_tool(&mut self, name: &str, input: &Value) {
        let first_of = |fields: &[&str]| fields.iter().find_map(|field| input[field].as_str());
        if let Some(command) = input["command"].as_str() {
            return self.ran(command);
        }
        self.got_further();
        let subject = first_of(&MAIN_INPUTS).map_or_else(|| input.to_string(), str::to_owned);
        self.show("> ", &format!("{name} {subject}"));
        if first_of(&MAIN_INPUTS).is_some() {
            self.show("  - ", first_of(&REMOVED_TEXTS).unwrap_or_default());
            self.show("  + ", first_of(&ADDED_TEXTS).unwrap_or_default());
        }
    }

    pub fn tool_returned(&mut self, text: &str) {
        self.show("    ", text);
    }

    /// An error that the agent may yet get past.
    pub fn met_error(&mut self, status: Option<u16>, message: &str) {
        let first = self.error_times.as_ref().map_or_else(Instant::now, |times| *times.start());
        self.error_times = Some(first..=Instant::now());
        self.error = Some(AgentError { status, message: cut_to(message.trim(), ERROR_BYTES), resets_at: None });
    }

    pub fn failed(&mut self, status: Option<u16>, message: &str) {
        self.met_error(status, message);
        self.warned(message);
        self.has_failed = true;
    }

    pub fn warned(&mut self, message: &str) {
        self.show("! ", message);
    }

    pub fn logged(&mut self, text: &str) {
        self.log.extend([text, "\n"]);
    }

    /// Logs what can be made of a line that is not a known event.
    pub fn met_unknown(&mut self, line: &str) {
        match serde_json::from_str::<Value>(line) {
            Ok(event) if event.is_object() => {
                self.has_begun = true;
                let kind = event["type"].as_str().unwrap_or("event");
                self.show("? ", &format!("{kind} {}", words_in(&event)));
            }
            _ if line.starts_with('{') => self.warned(&format!("an event that is cut short or too long: {line}")),
            _ => self.logged(line),
        }
    }

    pub fn got_further(&mut self) {
        self.has_begun = true;
        self.error = None;
        self.error_times = None;
        self.has_failed = false;
    }

    /// Logs the first and last lines of `text`.
    fn show(&mut self, lead: &str, text: &str) {
        let count = text.trim_end().lines().count();
        let skipped = SHOWN_LINES / 2..count.saturating_sub(SHOWN_LINES / 2);
        for (number, line) in text.trim_end().lines().enumerate() {
            if !skipped.contains(&number) {
                self.log.extend([lead, &cut_to(line, SHOWN_LINE_BYTES), "\n"]);
            } else if number == skipped.start {
                let _ = writeln!(self.log, "{lead}[{} lines left out]", skipped.len());
            }
        }
    }
}

/// The text in a value that is text, or a list of blocks, or an object that wraps either.
pub fn words_in(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => Vec::from_iter(blocks.iter().map(words_in)).join("\n"),
        Value::Object(fields) => {
            TEXT_FIELDS.iter().find_map(|name| fields.get(*name)).map(words_in).unwrap_or_default()
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => String::new(),
    }
}
