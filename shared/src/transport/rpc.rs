//! JSON-RPC 2.0. The calls of a batch run one after another, in the order given.

use std::time::Duration;

use bytes::Bytes;
use http::Response;
use serde::Serialize;
use serde_json::{Map, Value, json, value::RawValue};
use tokio::time::Instant;

use super::Exchange;
use crate::{
    catalog::{self, CATALOG, Entry, require_parsable, require_within},
    domain::{Code, Error, excerpt, json_bytes, limits, near_matches, suggestion},
};

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const REFUSED: i32 = -32001;

/// Past either of these a batch starts no more calls, so that its reply still gets through the gateway.
const BATCH_TIME: Duration = Duration::from_secs(9);
const BATCH_REPLY_BYTES: usize = 2 * limits::REQUEST_BYTES;

struct Fault(i32, Error);

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self(REFUSED, error)
    }
}

#[derive(Serialize)]
struct Answer {
    jsonrpc: &'static str,
    id: Value,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Result(Box<RawValue>),
    Error(Value),
}

fn malformed(number: i32, message: impl Into<String>) -> Fault {
    Fault(number, Code::ValidationMalformedJson.because(message))
}

pub(super) async fn answer(exchange: &Exchange<'_>) -> Response<Bytes> {
    let refuse = |status, id, fault| exchange.reply(status, &conclude(exchange, id, Err(fault)));
    if let Err(error) = require_parsable(exchange.request.body(), limits::BULK_REQUEST_BYTES) {
        return refuse(error.code.status(), Value::Null, error.into());
    }
    let body = || serde_json::from_slice::<Value>(exchange.body());
    if let Err(error) = exchange.caller().await {
        return refuse(error.code.status(), body().map(|call| call["id"].clone()).unwrap_or_default(), error.into());
    }
    match body() {
        Err(error) => refuse(200, Value::Null, malformed(PARSE_ERROR, format!("the body is not JSON: {error}"))),
        Ok(Value::Array(calls)) if !(1..=limits::RPC_BATCH_CALLS).contains(&calls.len()) => {
            let message = format!("a batch takes 1 to {} calls, and this has {}", limits::RPC_BATCH_CALLS, calls.len());
            refuse(200, Value::Null, malformed(INVALID_REQUEST, message))
        }
        Ok(Value::Array(calls)) => match &batch(exchange, calls).await[..] {
            [] => exchange.bare(204),
            answers => exchange.reply(200, &answers),
        },
        Ok(call) => {
            one(exchange, call, true).await.map_or_else(|| exchange.bare(204), |answer| exchange.reply(200, &answer))
        }
    }
}

async fn batch(exchange: &Exchange<'_>, calls: Vec<Value>) -> Vec<Answer> {
    let (started, mut bytes, mut answers) = (Instant::now(), 0, Vec::new());
    for call in calls {
        let answer = one(exchange, call, started.elapsed() < BATCH_TIME && bytes < BATCH_REPLY_BYTES).await;
        bytes += json_bytes(&answer);
        answers.extend(answer);
    }
    answers
}

/// None for a notification.
async fn one(exchange: &Exchange<'_>, mut call: Value, has_room: bool) -> Option<Answer> {
    let id = call.get("id").cloned();
    let has_plain_id = id.as_ref().is_none_or(|id| id.is_null() || id.is_string() || id.is_number());
    let Some(method) = call["method"].as_str().filter(|_| call["jsonrpc"] == "2.0" && has_plain_id) else {
        let fault = malformed(
            INVALID_REQUEST,
            r#"a call needs `"jsonrpc": "2.0"`, a `method`, and a string or number as its `id`"#,
        );
        return Some(conclude(exchange, id.filter(|_| has_plain_id).unwrap_or_default(), Err(fault)));
    };
    let result = match entry_for(method) {
        Ok(entry) if has_room => run(exchange, entry, call["params"].take()).await,
        Ok(_) => Err(Code::StoreBusy
            .because("not run: the calls before it used up the batch's time or size; send it again")
            .into()),
        Err(fault) => Err(fault),
    };
    let answer = conclude(exchange, id.clone().unwrap_or_default(), result);
    id.map(|_| answer)
}

fn entry_for(method: &str) -> Result<&'static Entry, Fault> {
    catalog::find(&method.replace('/', ".")).ok_or_else(|| {
        let hint = suggestion(&near_matches(method, CATALOG.iter().map(|entry| entry.spec.name)));
        Fault(METHOD_NOT_FOUND, Code::RouteNotFound.because(format!("no command is named `{}`{hint}", excerpt(method))))
    })
}

async fn run(exchange: &Exchange<'_>, entry: &Entry, params: Value) -> Result<Box<RawValue>, Fault> {
    if exchange.body().len() > entry.spec.request_bytes {
        require_within(json_bytes(&params), entry.spec.request_bytes)?;
    }
    let input = match params {
        Value::Object(input) => input,
        Value::Null => Map::new(),
        _ => return Err(malformed(INVALID_PARAMS, "`params` must be one object")),
    };
    // Asked again for each call: an earlier one may have changed who the caller is.
    let caller = exchange.caller().await?;
    Ok(entry.call(&exchange.service.engine, &caller, input).await?)
}

fn conclude(exchange: &Exchange<'_>, id: Value, result: Result<Box<RawValue>, Fault>) -> Answer {
    let outcome = result.map_or_else(
        |Fault(number, error)| {
            let mut data = json!(exchange.show(&error));
            data["status"] = error.code.status().into();
            Outcome::Error(json!({"code": number, "message": error.message, "data": data}))
        },
        Outcome::Result,
    );
    Answer { jsonrpc: "2.0", id, outcome }
}
