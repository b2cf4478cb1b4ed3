//! REST: a command's input is spread over the path, the query string, the body and one header.

use bytes::Bytes;
use http::Response;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Map, Value, map::Entry::*, value::RawValue};

use super::Exchange;
use crate::{
    catalog::{Entry, Shape, TRANSITION_ID, require_parsable},
    contract::Spec,
    domain::{Code, Error, Result, excerpt, to_json},
};

pub(super) const IDEMPOTENCY_KEY: &str = "Idempotency-Key";
const RESERVED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b':').remove(b'.').remove(b'_').remove(b'-');

pub(super) async fn answer(exchange: &Exchange<'_>, entry: &Entry) -> Response<Bytes> {
    match call(exchange, entry).await {
        Ok(data) => exchange.success(&data),
        Err(error) => exchange.failure(&error),
    }
}

async fn call(exchange: &Exchange<'_>, entry: &Entry) -> Result<Box<RawValue>> {
    let caller = exchange.caller().await?;
    require_parsable(exchange.request.body(), entry.spec.request_bytes)?;
    entry.call(&exchange.service.engine, &caller, gather(exchange, entry)?).await
}

pub(super) fn gather(exchange: &Exchange<'_>, entry: &Entry) -> Result<Map<String, Value>> {
    let (request, body) = (exchange.request, exchange.body());
    let malformed = |error| Code::ValidationMalformedJson.because(format!("the body must be one JSON object: {error}"));
    let mut input =
        if body.trim_ascii().is_empty() { Map::new() } else { serde_json::from_slice(body).map_err(malformed)? };

    for (pattern, part) in entry.spec.path.split('/').zip(request.uri().path().split('/')) {
        if let Some(field) = Spec::field_in(pattern) {
            add(&mut input, field, &percent_decode_str(part).decode_utf8_lossy())?;
        }
    }
    for (field, value) in form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes()) {
        match entry.shape().field(&field).map(|field| &field.shape) {
            Some(Shape::List { .. }) if !value.starts_with('[') => {
                let items = value.split(',').filter(|item| !item.is_empty()).map(Value::from);
                let given = input.get(&*field).and_then(Value::as_array).cloned().unwrap_or_default();
                let all: Vec<_> = given.into_iter().chain(items).collect();
                input.insert(field.into_owned(), (!all.is_empty()).then_some(all).into());
            }
            _ => add(&mut input, &field, &value)?,
        }
    }
    if let Some(key) = request.headers().get(IDEMPOTENCY_KEY).filter(|_| entry.writes()) {
        let key = str::from_utf8(key.as_bytes()).map_err(|_| Error::invalid(IDEMPOTENCY_KEY, "must be UTF-8"))?;
        add(&mut input, TRANSITION_ID, key)?;
    }
    Ok(input)
}

fn add(input: &mut Map<String, Value>, field: &str, value: &str) -> Result<()> {
    match input.entry(field) {
        Vacant(slot) => {
            slot.insert(value.into());
        }
        Occupied(mut slot) if slot.get().is_null() || slot.get() == "" => {
            slot.insert(value.into());
        }
        Occupied(slot) if slot.get() == value || value.is_empty() => {}
        Occupied(_) => return Err(Error::invalid(excerpt(field), "is given twice, with different values")),
    }
    Ok(())
}

/// The other direction, for clients: the path with its query string, and the body if the method has one.
pub fn request_for(spec: &Spec, mut input: Map<String, Value>) -> (String, Option<String>) {
    if let Some((_, field, value)) = spec.preset() {
        input.entry(field).or_insert(value.into());
    }
    let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let fill = |part| match Spec::field_in(part) {
        Some(field) => {
            utf8_percent_encode(&input.shift_remove(field).map(text).unwrap_or_default(), RESERVED_IN_PATH).to_string()
        }
        None => part.to_owned(),
    };
    let path = Vec::from_iter(spec.path.split('/').map(fill)).join("/");
    if spec.method.has_body() {
        return (path, Some(to_json(&input)));
    }
    let pairs = input.into_iter().filter(|(_, value)| !value.is_null()).map(|(field, value)| (field, text(value)));
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
    (if query.is_empty() { path } else { format!("{path}?{query}") }, None)
}
