//! Server-sent events: `signals.poll`, over and over. An event's id is the cursor just after it.
//!
//! API Gateway can't stream. There the response is one poll, and a standard client reconnects for the next.

use std::{fmt::Write, sync::Arc};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::{HeaderValue, Response, header};
use serde_json::{Map, Value};

use super::{Body, Exchange, rest};
use crate::{
    access::callers,
    catalog::{self, Entry},
    domain::{Code, Result, limits},
    engine::{Caller, Engine},
};

pub(super) const LAST_EVENT_ID: &str = "Last-Event-ID";
/// Clients otherwise wait some seconds before they reconnect.
const OPENING: &str = "retry: 200\n";

pub(super) fn poll_command() -> &'static Entry {
    catalog::find("signals.poll").expect("it is in the catalog")
}

struct Follower {
    engine: Arc<Engine>,
    caller: Caller,
    input: Map<String, Value>,
}

impl Follower {
    /// Always ends with the cursor, so that even a reader who got nothing resumes from the right place.
    async fn poll(&mut self, wait_seconds: u32) -> Result<String> {
        self.input.insert("wait_seconds".into(), wait_seconds.into());
        let caller = callers::reauthenticate(&self.engine, &self.caller).await?;
        let polled = poll_command().call(&self.engine, &caller, self.input.clone()).await?;
        let mut polled: Value =
            serde_json::from_str(polled.get()).map_err(|error| Code::Internal.because(error.to_string()))?;
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let mut events = String::new();
        for signal in polled["signals"].as_array_mut().into_iter().flatten() {
            let id = signal.as_object_mut().and_then(|fields| fields.shift_remove("cursor")).unwrap_or_default();
            let _ = write!(events, "id: {}\nevent: {}\ndata: {signal}\n\n", text(&id), text(&signal["signal_type"]));
        }
        let _ = write!(events, "id: {}\n\n", text(&polled["cursor"]));
        self.input.insert("after".into(), polled["cursor"].take());
        Ok(events)
    }
}

pub(super) async fn answer(exchange: &Exchange<'_>) -> Result<Response<Body>> {
    let caller = exchange.caller().await?;
    let mut input = rest::gather(exchange, poll_command())?;
    if let Some(id) = exchange.request.headers().get(LAST_EVENT_ID).filter(|id| !id.is_empty()) {
        input.insert("after".into(), String::from_utf8_lossy(id.as_bytes()).into());
    }
    let mut follower = Follower { engine: exchange.service.engine.clone(), caller, input };

    let body = if exchange.service.only.is_some() {
        Body::Whole([OPENING, &follower.poll(limits::WAIT_SECONDS).await?].concat().into())
    } else {
        let first = [OPENING, &follower.poll(0).await?].concat();
        // After any failure the stream ends, and the client's next request gets either signals or the reason.
        let rest = stream::unfold(follower, |mut follower| async {
            let events =
                if follower.engine.is_closing() { None } else { follower.poll(limits::WAIT_SECONDS).await.ok() };
            Some((events?, follower))
        });
        Body::Stream(stream::iter([first]).chain(rest).map(Bytes::from).boxed())
    };
    let mut response = exchange.bare(200).map(|_| body);
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("text/event-stream"));
    Ok(response)
}
