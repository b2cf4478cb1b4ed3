//! Checks input against its shape, and forgives the ways in which models and query strings bend types.
//!
//! What comes out is exactly what the command's type deserialises from. Text is never reinterpreted.

use std::str::FromStr;

use serde_json::{Map, Value};

use super::{Field, Shape, require_parsable};
use crate::domain::{Capability, Dollars, Error, Name, Result, Time, excerpt, limits, near_matches, to_json};

/// What other tools call some fields, for the hint on an unknown one.
const SYNONYMS: [(&str, &[&str]); 5] = [
    ("blocked_by", &["depends_on", "dependsOn", "dependencies", "deps", "needs", "requires", "after"]),
    ("body", &["description", "details", "prompt"]),
    ("title", &["name", "summary"]),
    ("key", &["id"]),
    ("base_repo", &["repo", "repository"]),
];

struct Problem {
    path: String,
    message: String,
}

impl<Message: Into<String>> From<Message> for Problem {
    fn from(message: Message) -> Self {
        Self { path: String::new(), message: message.into() }
    }
}

impl Problem {
    fn under(self, step: &str) -> Self {
        let dot = if self.path.is_empty() || self.path.starts_with('[') { "" } else { "." };
        Self { path: format!("{step}{dot}{}", self.path), ..self }
    }
}

type Checked = Result<Value, Problem>;

pub fn conform(shape: &Shape, input: Map<String, Value>) -> Result<Value> {
    record(shape.fields(), input).map_err(|problem| Error::invalid(&problem.path, problem.message))
}

fn check(shape: &Shape, value: Value) -> Checked {
    match (shape, unquoted(shape, value)) {
        (Shape::Text { max_chars }, Value::String(text)) => bounded_text(text, *max_chars),
        (Shape::Prose, Value::String(text)) if text.len() > limits::PROSE_BYTES => {
            Err(format!("has {} bytes; the limit is {}", text.len(), limits::PROSE_BYTES).into())
        }
        (Shape::Name, Value::String(text)) => Ok(Name::from_str(&text)?.as_str().into()),
        (Shape::Capability, Value::String(text)) => Ok(Capability::from_str(&text)?.as_str().into()),
        (Shape::Time, Value::String(text)) => Ok(Time::from_str(&text)?.to_string().into()),
        (Shape::Choice(words), Value::String(text)) if words.contains(&text) => Ok(text.into()),
        (Shape::Integer { min, max }, Value::Number(number)) => {
            let whole =
                number.as_i64().or(number.as_f64().filter(|float| float.fract() == 0.0).map(|float| float as i64));
            Ok(whole.filter(|whole| (min..=max).contains(&whole)).ok_or_else(|| expectation(shape))?.into())
        }
        (Shape::Fraction, Value::Number(number)) => {
            Ok(number.as_f64().filter(|it| (0.0..=1.0).contains(it)).ok_or_else(|| expectation(shape))?.abs().into())
        }
        (Shape::Dollars, Value::Number(number)) => {
            Ok(number.as_f64().and_then(Dollars::of_run).ok_or_else(|| expectation(shape))?.amount().into())
        }
        (Shape::Prose, value @ Value::String(_)) | (Shape::Boolean, value @ Value::Bool(_)) => Ok(value),
        (Shape::Json, value @ Value::Object(_)) => bounded_json(value),
        (Shape::List { item, max }, Value::Array(items)) => list(item, *max, items),
        (Shape::List { item, .. }, only) => Ok(vec![check(item, only)?].into()),
        (Shape::Record(fields), Value::Object(given)) => record(fields, given),
        (Shape::TextOrRecord { record, .. }, value @ Value::Object(_)) => check(record, value),
        (Shape::TextOrRecord { text, .. }, value @ Value::String(_)) => check(text, value),
        _ => Err(expectation(shape).into()),
    }
}

/// Reads text as JSON where the shape wants something other than text and the JSON is that something.
fn unquoted(shape: &Shape, value: Value) -> Value {
    let is_wanted: fn(&Value) -> bool = match shape {
        Shape::Integer { .. } | Shape::Fraction | Shape::Dollars => Value::is_number,
        Shape::Boolean => Value::is_boolean,
        Shape::List { .. } => Value::is_array,
        Shape::Json | Shape::Record(_) | Shape::TextOrRecord { .. } => Value::is_object,
        Shape::Text { .. } | Shape::Prose | Shape::Name | Shape::Capability | Shape::Time | Shape::Choice(_) => {
            return value;
        }
    };
    let json = value.as_str().filter(|text| require_parsable(text.as_bytes(), limits::BULK_REQUEST_BYTES).is_ok());
    json.and_then(|text| serde_json::from_str(text).ok()).filter(is_wanted).unwrap_or(value)
}

fn expectation(shape: &Shape) -> String {
    match shape {
        Shape::Text { .. } | Shape::Prose | Shape::Name | Shape::Capability | Shape::Time => "must be a string".into(),
        Shape::Choice(words) => format!("must be one of: {}", words.join(", ")),
        Shape::Integer { min, max } => format!("must be a whole number from {min} to {max}"),
        Shape::Fraction => "must be a number from 0 to 1".into(),
        Shape::Dollars => format!("must be a number of dollars from 0 to {}", limits::RUN_DOLLARS),
        Shape::Boolean => "must be true or false".into(),
        Shape::Json | Shape::Record(_) => "must be a JSON object".into(),
        Shape::List { .. } => "must be a list".into(),
        Shape::TextOrRecord { .. } => "must be a string or an object".into(),
    }
}

fn bounded_text(text: String, max_chars: usize) -> Checked {
    match text.chars().count() {
        chars if chars > max_chars => Err(format!("has {chars} characters; the limit is {max_chars}").into()),
        _ if text.trim().is_empty() => Err("must not be blank".into()),
        _ => Ok(text.into()),
    }
}

fn bounded_json(value: Value) -> Checked {
    fn depth(value: &Value) -> usize {
        match value {
            Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
            Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }
    let text = to_json(&value);
    match (text.len(), depth(&value)) {
        (bytes, _) if bytes > limits::METADATA_BYTES => {
            Err(format!("has {bytes} bytes; the limit is {}", limits::METADATA_BYTES).into())
        }
        (_, depth) if depth > limits::METADATA_DEPTH => {
            Err(format!("nests {depth} deep; the limit is {}", limits::METADATA_DEPTH).into())
        }
        _ => Ok(text.into()),
    }
}

fn list(item: &Shape, max: usize, items: Vec<Value>) -> Checked {
    if items.len() > max {
        return Err(format!("has {} entries; the limit is {max}", items.len()).into());
    }
    let check_entry = |(position, entry): (usize, Value)| {
        // People know a plan's task by its key, not by its position.
        let key = entry["key"].as_str().map(|key| excerpt(key).to_owned()).filter(|key| !key.is_empty());
        check(item, entry)
            .map_err(|problem| problem.under(&key.map_or_else(|| format!("[{position}]"), |key| format!("[{key:?}]"))))
    };
    items.into_iter().enumerate().map(check_entry).collect()
}

fn record(fields: &[Field], given: Map<String, Value>) -> Checked {
    let mut checked = Map::with_capacity(given.len());
    for (name, value) in given {
        let Some(field) = fields.iter().find(|field| field.name == name) else { return Err(unknown(&name, fields)) };
        let is_absent = value.is_null() || (value == "" && !field.required && field.shape != Shape::Prose);
        if !is_absent {
            let value = check(&field.shape, value).map_err(|problem| problem.under(&name))?;
            checked.insert(name, value);
        }
    }
    match fields.iter().find(|field| field.required && !checked.contains_key(&field.name)) {
        Some(missing) => Err(Problem::from("is required").under(&missing.name)),
        None => Ok(checked.into()),
    }
}

fn unknown(name: &str, fields: &[Field]) -> Problem {
    let known: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
    let synonym = SYNONYMS
        .iter()
        .find(|(field, others)| known.contains(field) && others.contains(&name))
        .map(|(field, _)| *field);
    let hint = match synonym.or(near_matches(name, known.iter().copied()).first().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if known.is_empty() => "this command takes none".into(),
        None => format!("the fields are {}", known.join(", ")),
    };
    Problem::from(format!("is not a known field; {hint}")).under(excerpt(name))
}
