//! The web board, at `/board`. It reads and writes only through the catalog's commands, as the one who logged in.
//!
//! Every page is at that one path and links by query string alone, so it works under any prefix. Pages are rendered
//! whole here. In the browser, `assets/live.js` fetches the page again and morphs the changes in.

mod actions;
mod assets;
mod cards;
mod chart;
mod fleet;
mod forms;
mod frame;
mod graph;
mod home;
mod inbox;
mod markdown;
mod needs_you;
mod planning;
mod requests;
mod review;
mod session;
mod task;
mod transcript;
mod visit;
mod widgets;

use bytes::Bytes;
use futures_util::future::try_join;
use http::{HeaderValue, Method, Response, header};
use maud::Html;

use self::visit::{Fields, Page, Visit};
use super::Exchange;
use crate::{
    access::sessions,
    catalog,
    commands::{
        rings::list::ListRings,
        tasks::{get::GetTask, list_events::ListEvents},
    },
    domain::{Code, DeliveryId, Name, Result, Ring, TaskId, digest, limits, to_json},
    features::signal_stream,
    paging::Paging,
    views::TaskView,
};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

fn fields_of(encoded: &[u8]) -> Fields {
    form_urlencoded::parse(encoded).into_owned().collect()
}

/// For an address near the board's, which someone may well type. `board` is the way there from it.
pub(super) fn signpost(exchange: &Exchange<'_>, board: &str) -> Response<Bytes> {
    let query = exchange.request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
    redirect(exchange, &format!("{board}{query}"))
}

pub(super) async fn answer(exchange: &Exchange<'_>) -> Response<Bytes> {
    let mut response = respond(exchange).await.unwrap_or_else(|error| {
        exchange.show(&error);
        let page =
            if error.code.status() == 401 { session::login_page(Some(&error)) } else { frame::problem(&error, None) };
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
    if let Some(asset) = query.get("asset").and_then(|name| assets::named(name)) {
        let mut response = typed(exchange, 200, asset.content_type(), Bytes::from_static(asset.content.as_bytes()));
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
    let response = match form {
        Some(form) => post(&visit, exchange, secret, form).await,
        None => show(&visit, exchange).await,
    };
    // Someone who can see no page must still be able to log out.
    Ok(response.unwrap_or_else(|error| {
        exchange.show(&error);
        markup(exchange, error.code.status(), frame::problem(&error, Some(&visit)))
    }))
}

async fn post(visit: &Visit<'_>, exchange: &Exchange<'_>, secret: &str, form: Fields) -> Result<Response<Bytes>> {
    if form.get("token").map(digest) != Some(digest(&visit.form_token)) {
        return Err(Code::Forbidden.because("that form didn't come from this session's board; reload the page"));
    }
    if form.contains_key("log_out") {
        return session::log_out(exchange, secret).await;
    }
    actions::perform(visit, form).await?;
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
    let task = match task_asked_for(visit)? {
        Some(task_id) => Some(visit.call(GetTask { task_id }).await?),
        None => None,
    };
    let name = ring_to_show(visit, task.as_ref(), &rings)?;
    let ring = rings.iter().find(|ring| ring.name == name);

    let last_event = ListEvents { task_id: None, ring: Some(name.clone()), heartbeats: None, paging: Paging::last(1) };
    let (last_event, signals) = try_join(visit.call(last_event), signal_stream::end_of_logs(visit.engine)).await?;
    let version = digest(to_json(&(&last_event.events, signals.to_string(), ring)));
    if visit.asked("seen") == version {
        return Ok(exchange.bare(204));
    }
    let page = Box::pin(page(visit, &name, task.as_ref())).await?;
    let header = frame::Header { ring: &name, is_paused: ring.is_some_and(|ring| ring.paused), rings: &rings };
    Ok(markup(exchange, 200, frame::around(visit, page, &header, &version)))
}

async fn page(visit: &Visit<'_>, ring: &Name, task: Option<&TaskView>) -> Result<Page> {
    match (task, visit.asked("view")) {
        (Some(task), _) if !visit.asked("review").is_empty() => review::page(visit, task).await,
        (Some(task), "cancel") => task::cancel::page(visit, task).await,
        (Some(task), "log") => transcript::page(visit, task).await,
        (_, "graph") => graph::page(visit, ring, task).await,
        (Some(task), _) => task::page(visit, task).await,
        (None, "needs") => needs_you::page(visit, ring).await,
        (None, "fleet") => fleet::page(visit, ring).await,
        (None, "inbox") => inbox::page(visit).await,
        (None, "new") => planning::new_task_page(visit, ring).await,
        (None, "plan") => planning::plan_page(visit, ring).await,
        (None, _) => home::page(visit, ring).await,
    }
}

fn task_asked_for(visit: &Visit<'_>) -> Result<Option<TaskId>> {
    let Some(id) = visit.asked_label("review").map(|label| DeliveryId::from_text(label.0)) else {
        return Ok(visit.asked_label("task").map(|label| TaskId::from_text(label.0)));
    };
    let (task, _) = id.parts().and_then(|(run, _)| run.parts()).ok_or_else(|| id.not_found())?;
    Ok(Some(task))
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
