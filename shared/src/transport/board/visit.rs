//! One request by someone who is logged in, and the calls that it makes as that person.

use std::collections::HashMap;

use maud::Html;
use serde_json::{Value, json, value::RawValue};

use crate::{
    catalog,
    contract::Call,
    domain::{Code, Error, Label, Name, Result},
    engine::{Caller, Engine},
};

/// The fields of a query string or a form.
pub type Fields = HashMap<String, String>;

pub struct Visit<'a> {
    pub engine: &'a Engine,
    pub caller: Caller,
    /// What a form must send back, to show that it came from one of our pages.
    pub form_token: String,
    pub query: Fields,
}

/// What a page puts in the frame.
pub struct Page {
    pub title: String,
    pub content: Html,
    /// How often it is fetched whole. Logs, usage and runners' reports make no event that a poll would notice.
    pub refresh_seconds: u32,
}

impl Page {
    pub fn new(title: impl ToString, content: Html) -> Self {
        Self { title: title.to_string(), content, refresh_seconds: 30 }
    }

    /// For a page that shows what agents or landers are doing, if `is_busy`.
    pub fn followed_closely(self, is_busy: bool) -> Self {
        Self { refresh_seconds: if is_busy { 2 } else { self.refresh_seconds }, ..self }
    }
}

/// The fields of an address that say which page it is.
pub const PAGE_FIELDS: [&str; 12] = [
    "ring", "view", "task", "review", "attempt", "search", "assignee", "state", "shelf", "after", "comments",
    "attempts",
];

/// The address of a page. Empty values are left out.
pub fn link(pairs: &[(&str, &str)]) -> String {
    let given = pairs.iter().filter(|(_, value)| !value.is_empty());
    format!("board?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish())
}

impl Visit<'_> {
    pub async fn call<Kind, Input: Call<Kind>>(&self, input: Input) -> Result<Input::Reply> {
        let reply = self.call_by_name(Input::SPEC.name, json!(input)).await?;
        serde_json::from_str(reply.get()).map_err(|error| Code::Internal.because(error.to_string()))
    }

    /// For a form, which names its command.
    pub async fn call_by_name(&self, command: &str, input: Value) -> Result<Box<RawValue>> {
        let entry = catalog::find(command).ok_or_else(|| Error::invalid("command", "is not known"))?;
        entry.call(self.engine, &self.caller, input.as_object().cloned().unwrap_or_default()).await
    }

    /// A field of the query string. It is empty if it is missing.
    pub fn asked(&self, name: &str) -> &str {
        self.query.get(name).map_or("", |value| value.trim())
    }

    pub fn asked_label(&self, name: &str) -> Option<Label> {
        let text = self.asked(name);
        (!text.is_empty()).then(|| Label(text.to_owned()))
    }

    pub fn asked_name(&self, field: &str) -> Result<Option<Name>> {
        let parse = |Label(text)| text.parse().map_err(|problem| Error::invalid(field, problem));
        self.asked_label(field).map(parse).transpose()
    }

    /// This page's own address, with `changes`.
    pub fn link(&self, changes: &[(&str, &str)]) -> String {
        let changed = |name| changes.iter().find(|(changed, _)| *changed == name).map(|(_, value)| *value);
        link(&PAGE_FIELDS.map(|name| (name, changed(name).unwrap_or(self.asked(name)))))
    }
}
