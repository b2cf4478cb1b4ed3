//! An input field as command-line options, and their text as its value. The server does the checking.

use std::ffi::OsString;

use anyhow::{Context, Result, anyhow};
use chorus_shared::{
    catalog::{Field, Shape},
    domain::{Time, duration_in, limits, seconds_in},
    engine::{Clock, SystemClock},
};
use clap::{Arg, ArgAction, ArgMatches, ValueHint, builder::PossibleValuesParser};
use serde_json::Value;

use crate::files;

/// Which way from now a duration counts, when it is given for a time.
#[derive(Clone, Copy)]
pub enum Tense {
    Past = -1,
    Future = 1,
}

pub fn kebab(name: &str) -> String {
    name.replace('_', "-")
}

fn file_option(field: &Field) -> String {
    format!("{}-file", kebab(&field.name))
}

fn is_duration(field: &Field) -> bool {
    field.name.ends_with("_seconds")
}

fn can_be_long(shape: &Shape) -> bool {
    matches!(shape, Shape::Prose | Shape::Json)
}

pub fn for_field(field: &Field, note: &str) -> Vec<Arg> {
    let mut option = Arg::new(&field.name).long(kebab(&field.name)).help(format!("{}{note}", field.about));
    if field.name.contains('_') {
        option = option.alias(&field.name);
    }
    if field.name == "signal_type" {
        option = option.visible_alias("type");
    }
    let option = match &field.shape {
        Shape::Boolean => {
            let values = PossibleValuesParser::new(["true", "false"]);
            option
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("true")
                .value_parser(values)
                .value_name("BOOL")
                .hide_possible_values(true)
        }
        Shape::Integer { .. } if is_duration(field) => {
            option.value_name("DURATION").alias(kebab(field.name.trim_end_matches("_seconds")))
        }
        Shape::Integer { .. } => option.value_name("N").allow_negative_numbers(true),
        Shape::Fraction => option.value_name("0..1"),
        Shape::Dollars => option.value_name("DOLLARS"),
        Shape::Choice(words) => option.value_parser(PossibleValuesParser::new(words)).value_name("WORD"),
        Shape::List { .. } => option.action(ArgAction::Append).value_name("A,B"),
        Shape::Time => option.value_name("TIME|DURATION"),
        Shape::Json | Shape::Record(_) | Shape::TextOrRecord { .. } => option.value_name("JSON"),
        Shape::Name | Shape::Capability => option.value_name("NAME"),
        // A Markdown list starts with a hyphen.
        Shape::Prose => option.value_name("TEXT").allow_hyphen_values(true),
        Shape::Text { .. } => option.value_name("TEXT"),
    };
    let from_file = can_be_long(&field.shape).then(|| {
        let option =
            Arg::new(file_option(field)).long(file_option(field)).value_name("FILE").value_hint(ValueHint::FilePath);
        option
            .conflicts_with(&field.name)
            .help(format!("Read --{} from a file, or - for standard input", kebab(&field.name)))
    });
    [option].into_iter().chain(from_file).collect()
}

/// Turns `--paused false` into `--paused=false`. Clap can't take both that and `--dry-run FILE`.
pub fn attach_booleans(shape: &Shape, arguments: &[OsString]) -> Vec<OsString> {
    let is_switch = |argument: &OsString| {
        let field = argument.to_str().and_then(|text| shape.field(&text.strip_prefix("--")?.replace('-', "_")));
        field.is_some_and(|field| field.shape == Shape::Boolean)
    };
    let mut joined: Vec<OsString> = Vec::new();
    for argument in arguments {
        match joined.last_mut().filter(|last| (argument == "true" || argument == "false") && is_switch(last)) {
            Some(switch) => switch.extend(["=".as_ref(), argument.as_os_str()]),
            None => joined.push(argument.clone()),
        }
    }
    joined
}

/// None if the verb has no such argument, or it wasn't given.
pub fn text<'a>(given: &'a ArgMatches, id: &str) -> Option<&'a str> {
    given.try_get_one::<String>(id).ok()?.map(String::as_str)
}

pub fn value(field: &Field, given: &ArgMatches, tense: Tense) -> Result<Option<Value>> {
    if let Some(path) = text(given, &file_option(field)) {
        return Ok(Some(files::read_text(path, limits::REQUEST_BYTES)?.into()));
    }
    let Some(mut texts) = given.try_get_many::<String>(&field.name).ok().flatten() else { return Ok(None) };
    match &field.shape {
        Shape::List { item, .. } => Ok(Some(texts.flat_map(|text| items(item, text)).collect())),
        _ => texts.next().map(|text| convert(field, text, tense)).transpose(),
    }
}

pub fn convert(field: &Field, text: &str, tense: Tense) -> Result<Value> {
    let problem = |wanted| format!("--{} is `{text}`; it takes {wanted}", kebab(&field.name));
    Ok(match &field.shape {
        shape if can_be_long(shape) && text == "-" => files::read_text(text, limits::REQUEST_BYTES)?.into(),
        Shape::Integer { .. } if is_duration(field) && text.parse::<i64>().is_err() => duration_in(text)
            .with_context(|| problem("whole seconds, or a duration such as 90s, 15m, 2h or 1d"))?
            .into(),
        Shape::Time if text.parse::<Time>().is_err() => {
            let wait = duration_in(text)
                .ok_or_else(|| anyhow!(problem("a time such as 2030-01-31T09:00:00Z, or a duration such as 2h")))?;
            SystemClock.now().plus_millis(tense as i64 * i64::from(wait) * 1000).to_string().into()
        }
        // People write `.9`, which is not JSON.
        Shape::Fraction => text
            .parse::<f64>()
            .ok()
            .filter(|it| it.is_finite())
            .with_context(|| problem("a number from 0 to 1"))?
            .into(),
        _ => text.into(),
    })
}

pub fn parse_seconds(text: &str) -> Result<u32, &'static str> {
    seconds_in(text).ok_or("it takes whole seconds, or a duration such as 90s, 15m, 2h or 1d")
}

fn items(shape: &Shape, text: &str) -> Vec<Value> {
    match serde_json::from_str(text) {
        Ok(Value::Array(items)) => items,
        Ok(record @ Value::Object(_)) => vec![record],
        // A path or a URL may hold a comma, so each needs an option of its own.
        _ if matches!(shape, Shape::Text { max_chars: limits::LOCATION_CHARS } | Shape::Record(_))
            && !text.is_empty() =>
        {
            vec![text.into()]
        }
        _ => text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(Value::from).collect(),
    }
}
