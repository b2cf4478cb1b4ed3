//! The web board, at `/board`. It reads and writes only through the catalog's commands, as the one who logged in.
//!
//! Every page is at that one path and links by query string alone, so it works under any prefix.

mod actions;
mod attempts;
mod chart;
mod columns;
mod frame;
mod graph;
mod inbox;
mod layout;
mod needs_you;
mod session;
mod task;
mod visit;
mod widgets;

use bytes::Bytes;
use futures_util::future::try_join;
use http::{HeaderValue, Method, Response, header};
use maud::{Html, html};

use self::{
    frame::ASSETS,
    visit::{Fields, Page, Visit},
};
use super::Exchange;
use crate::{
    access::sessions,
    catalog,
    commands::{
        rings::list::ListRings,
        tasks::{get::GetTask, list_events::ListEvents},
    },
    domain::{Code, Name, Result, Ring, TaskId, digest, limits, to_json},
    features::signal_stream,
    paging::Paging,
    views::TaskView,
};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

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
    catalog::require_within(request.body().len(), limits::REQUEST_BYTES)?;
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
        caller: sessions::caller_of(engine, secret).await?,
        form_token: digest(format!("form {secret}")),
        query,
    };

    let Some(form) = form else { return show(&visit, exchange).await };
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

/// With `seen`, answers 204 if nothing has happened since, at the cost of a few small reads.
async fn show(visit: &Visit<'_>, exchange: &Exchange<'_>) -> Result<Response<Bytes>> {
    let rings = visit.call(ListRings { paging: Paging::first(limits::PAGE_ROWS) }).await?.rings;
    let task = match visit.asked("task") {
        "" => None,
        id => Some(visit.call(GetTask { task_id: TaskId::from_text(id) }).await?),
    };
    let name = ring_to_show(visit, task.as_ref(), &rings)?;
    let ring = rings.iter().find(|ring| ring.name == name);

    let last_event = ListEvents { task_id: None, ring: Some(name.clone()), heartbeats: None, paging: Paging::last(1) };
    let (last_event, signals) = try_join(visit.call(last_event), signal_stream::end_of_logs(visit.engine)).await?;
    let version = digest(to_json(&(&last_event.events, signals.to_string(), ring)));
    if visit.asked("seen") == version {
        return Ok(exchange.bare(204));
    }
    let page = match (&task, visit.asked("view")) {
        (Some(task), _) => task::page(visit, task).await?,
        (None, "graph") => graph::page(visit, &name).await?,
        (None, "inbox") => inbox::page(visit).await?,
        (None, "new") => Page {
            title: "New task".into(),
            content: html! { div.narrow { h1 { "New task" } (actions::new_task(visit, &name)) } },
        },
        (None, _) => columns::page(visit, &name).await?,
    };
    let header = frame::Header { ring: &name, is_paused: ring.is_some_and(|ring| ring.paused), rings: &rings };
    Ok(markup(exchange, 200, frame::around(visit, page, &header, &version)))
}

/// The task's ring, or else the one that was asked for, or else the visitor's first.
fn ring_to_show(visit: &Visit<'_>, task: Option<&TaskView>, rings: &[Ring]) -> Result<Name> {
    if let Some(task) = task {
        return Ok(task.ring.clone());
    }
    let own = visit.caller.rings.first().or(rings.first().map(|ring| &ring.name));
    let name = visit.asked_name("ring")?.or(own.cloned());
    name.ok_or_else(|| Code::RingNotFound.because("you are in no ring yet; an admin can add you to one"))
}
