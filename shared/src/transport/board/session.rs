//! The login cookie, and the page that asks for a key.

use bytes::Bytes;
use http::{Request, Response, header};
use maud::{Html, html};

use super::{
    Exchange, Fields, frame, redirect,
    visit::{PAGE_FIELDS, link},
};
use crate::{
    access::sessions,
    domain::{Code, Error, Result, limits::SESSION_SECONDS},
};

/// A browser shares a host's cookies among its ports, so each port has a name of its own.
fn cookie_name(request: &Request<Bytes>) -> String {
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let port = host.rsplit_once(':').and_then(|(_, port)| port.parse::<u16>().ok());
    port.map_or("chorus_session=".into(), |port| format!("chorus_session_{port}="))
}

pub fn secret_of(request: &Request<Bytes>) -> Option<&str> {
    let cookies = request
        .headers()
        .get_all(header::COOKIE)
        .iter()
        .filter_map(|line| line.to_str().ok())
        .flat_map(|line| line.split(';'));
    let name = cookie_name(request);
    cookies.filter_map(|cookie| cookie.trim().strip_prefix(&name)).find(|secret| !secret.is_empty())
}

/// This also covers the login form, which has no session to take a token from.
pub fn require_own_origin(request: &Request<Bytes>) -> Result<()> {
    match request.headers().get("sec-fetch-site") {
        Some(site) if site != "same-origin" && site != "none" => {
            Err(Code::Forbidden.because("another site can't post to the board"))
        }
        _ => Ok(()),
    }
}

fn setting_cookie(exchange: &Exchange<'_>, to: &str, secret: &str, seconds: u32) -> Response<Bytes> {
    let is_secure = exchange.request.headers().get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let cookie = format!(
        "{}{secret}; Max-Age={seconds}; HttpOnly; SameSite=Lax{}",
        cookie_name(exchange.request),
        if is_secure { "; Secure" } else { "" }
    );
    let mut response = redirect(exchange, to);
    response.headers_mut().extend(cookie.parse().ok().map(|cookie| (header::SET_COOKIE, cookie)));
    response
}

/// None if the request has neither a key nor a link's code.
pub async fn log_in(exchange: &Exchange<'_>, query: &Fields, form: Option<&Fields>) -> Result<Option<Response<Bytes>>> {
    let engine = &exchange.service.engine;
    let secret = match (form.and_then(|form| form.get("api_key")), query.get("login")) {
        (Some(key), _) => sessions::log_in(engine, key.trim()).await?,
        (None, Some(code)) if form.is_none() => sessions::redeem_link(engine, code).await?,
        (None, _) => return Ok(None),
    };
    let wanted = link(&PAGE_FIELDS.map(|name| (name, query.get(name).map_or("", String::as_str))));
    Ok(Some(setting_cookie(exchange, &wanted, &secret, SESSION_SECONDS)))
}

pub async fn log_out(exchange: &Exchange<'_>, secret: &str) -> Result<Response<Bytes>> {
    sessions::log_out(&exchange.service.engine, secret).await?;
    Ok(setting_cookie(exchange, "board", "", 0))
}

pub fn login_page(error: Option<&Error>) -> Html {
    let content = html! {
        main.alone {
            h1 { (frame::mark()) "Chorus" }
            @if let Some(error) = error { p.problem role="alert" { (error.message) } }
            form.stack method="post" data-plain {
                label {
                    "API key"
                    input name="api_key" type="password" autocomplete="current-password"
                        placeholder="cho_…" required autofocus;
                }
                button.primary { "Log in" }
            }
            p.quiet { "Or run " code { "chorus board" } " for a one-time link." }
        }
    };
    frame::document("Log in", content)
}
