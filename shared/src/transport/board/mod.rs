//! The web board, at `/board`. It reads and writes only through the catalog's commands, as the one who logged in.
//!
//! Every page is at that one path and links by query string alone, so it works under any prefix.

mod actions;
mod chart;
mod columns;
mod frame;
mod graph;
mod inbox;
mod layout;
mod needs_you;
mod session;
mod task;
mod widgets;

use std::collections::HashMap;

use bytes::Bytes;
use futures_util::future::try_join;
use http::{HeaderValue, Method, Response, header};
use maud::{Html, html};
use serde_json::{Value, json};

use self::widgets::{each, text};
use super::Exchange;
use crate::{
    commands,
    domain::{Code, Error, Result, digest, limits, to_json},
    engine::{Caller, Engine},
};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; form-action 'self'; \
    base-uri 'none'; frame-ancestors 'none'";

const ASSETS: [(&str, &str, &str); 3] = [
    ("style", "text/css; charset=utf-8", include_str!("board.css")),
    ("script", "text/javascript; charset=utf-8", include_str!("board.js")),
    ("icon", "image/svg+xml", include_str!("icon.svg")),
];

type Fields = HashMap<String, String>;

/// One request by someone who is logged in.
struct Visit<'a> {
    engine: &'a Engine,
    caller: Caller,
    /// What a form must send back, to show that it came from one of our pages.
    form_token: String,
    query: Fields,
}

/// What a page puts in the frame.
struct Page {
    title: String,
    content: Html,
}

fn fields_of(encoded: &[u8]) -> Fields {
    form_urlencoded::parse(encoded).into_owned().collect()
}

pub(super) async fn answer(exchange: &Exchange<'_>) -> Response<Bytes> {
    let mut response = respond(exchange).await.unwrap_or_else(|error| {
        exchange.show(&error);
        let page = if error.code.status() == 401 { session::login_page(Some(&error)) } else { frame::problem(&error) };
        markup(exchange, error.code.status(), page)
    });
    let guards = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
    ];
    response.headers_mut().extend(guards.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

async fn respond(exchange: &Exchange<'_>) -> Result<Response<Bytes>> {
    let (request, engine) = (exchange.request, &*exchange.service.engine);
    let query = fields_of(request.uri().query().unwrap_or_default().as_bytes());
    if let Some((_, kind, content)) =
        ASSETS.iter().find(|(name, ..)| query.get("asset").is_some_and(|asset| asset == name))
    {
        let mut response = typed(exchange, 200, kind, Bytes::from_static(content.as_bytes()));
        // Its address changes with its content.
        response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("max-age=31536000, immutable"));
        return Ok(response);
    }
    commands::require_within(request.body().len(), limits::REQUEST_BYTES)?;
    let form = (request.method() == Method::POST).then(|| fields_of(request.body()));
    if form.is_some() {
        session::require_own_origin(request)?;
    }
    if let Some(response) = session::log_in(exchange, &query, form.as_ref()).await? {
        return Ok(response);
    }
    let Some(secret) = session::secret_of(request) else {
        return Ok(markup(exchange, if form.is_some() { 401 } else { 200 }, session::login_page(None)));
    };
    let visit = Visit {
        engine,
        caller: engine.caller_in_session(secret).await?,
        form_token: digest(format!("form {secret}")),
        query,
    };

    let Some(form) = form else { return visit.show(exchange).await };
    if form.get("token").map(digest) != Some(digest(&visit.form_token)) {
        return Err(Code::Forbidden.because("that form didn't come from this session's board; reload the page"));
    }
    if form.contains_key("log_out") {
        return session::log_out(exchange, secret).await;
    }
    actions::perform(&visit, form).await?;
    Ok(redirect(exchange, &visit.link(&[])))
}

fn typed(exchange: &Exchange<'_>, status: u16, kind: &'static str, body: Bytes) -> Response<Bytes> {
    let mut response = exchange.bare(status).map(|_| body);
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}

fn markup(exchange: &Exchange<'_>, status: u16, page: Html) -> Response<Bytes> {
    typed(exchange, status, "text/html; charset=utf-8", page.into_string().into())
}

fn redirect(exchange: &Exchange<'_>, to: &str) -> Response<Bytes> {
    let mut response = exchange.bare(303);
    response.headers_mut().extend(to.parse().ok().map(|to| (header::LOCATION, to)));
    response
}

/// The address of a page. Empty values are left out.
fn link(pairs: &[(&str, &str)]) -> String {
    format!(
        "board?{}",
        form_urlencoded::Serializer::new(String::new())
            .extend_pairs(pairs.iter().filter(|(_, value)| !value.is_empty()))
            .finish()
    )
}

impl Visit<'_> {
    async fn call(&self, command: &str, input: Value) -> Result<Value> {
        let entry = commands::find(command).ok_or_else(|| Error::invalid("command", "is not known"))?;
        let result = entry.call(self.engine, &self.caller, input.as_object().cloned().unwrap_or_default()).await?;
        serde_json::from_str(result.get()).map_err(|error| Code::Internal.because(error.to_string()))
    }

    fn asked(&self, name: &str) -> &str {
        self.query.get(name).map_or("", |value| value.trim())
    }

    /// This page's own address, with `changes`.
    fn link(&self, changes: &[(&str, &str)]) -> String {
        let value =
            |name| changes.iter().find(|(changed, _)| *changed == name).map_or(self.asked(name), |(_, value)| value);
        link(&["ring", "view", "task", "search", "assignee", "state", "shelf", "after"].map(|name| (name, value(name))))
    }

    /// With `seen`, answers 204 if nothing has happened since, at the cost of a few small reads.
    async fn show(&self, exchange: &Exchange<'_>) -> Result<Response<Bytes>> {
        let rings = self.call("rings.list", json!({"limit": limits::PAGE_ROWS})).await?["rings"].take();
        let task = match self.asked("task") {
            "" => Value::Null,
            id => self.call("tasks.get", json!({"task_id": id})).await?,
        };
        let own = self.caller.rings.first().map_or(text(&rings[0]["name"]), |ring| ring.as_str());
        let name = [text(&task["ring"]), self.asked("ring"), own].into_iter().find(|name| !name.is_empty());
        let name = name
            .ok_or_else(|| Code::RingNotFound.because("you are in no ring yet; an admin can add you to one"))?
            .to_lowercase();
        let ring = each(&rings).find(|ring| ring["name"] == name).cloned().unwrap_or_else(|| json!({"name": name}));

        let last_event = self.call("events.list", json!({"ring": name, "reverse": true, "limit": 1}));
        let (last_event, signals) = try_join(last_event, self.engine.end_of_logs()).await?;
        let version = digest(to_json(&(&last_event["events"], signals.to_string(), &ring)));
        if self.asked("seen") == version {
            return Ok(exchange.bare(204));
        }
        let page = match self.asked("view") {
            _ if task.is_object() => task::page(self, &task).await?,
            "graph" => graph::page(self, &name).await?,
            "inbox" => inbox::page(self).await?,
            "new" => Page {
                title: "New task".into(),
                content: html! { div.narrow { h1 { "New task" } (actions::new_task(self, &name)) } },
            },
            _ => columns::page(self, &name).await?,
        };
        Ok(markup(exchange, 200, frame::around(self, page, &ring, &rings, &version)))
    }
}
