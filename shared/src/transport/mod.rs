//! HTTP in, HTTP out. The local server and every Lambda function hand their requests to one `Service`.

mod board;
mod github;
pub mod mcp;
mod openapi;
mod reply;
pub mod rest;
mod route;
mod rpc;
mod sse;

use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::BoxStream;
use http::{Request, Response, header::AUTHORIZATION};
pub use openapi::openapi;
pub use route::Route;
use serde_json::json;
use tokio::time::Instant;
use tracing::Instrument;

use crate::{
    access::callers,
    domain::{Code, Error, Result},
    engine::{Caller, Engine},
};

pub struct Service {
    engine: Arc<Engine>,
    /// A Lambda function serves one route, under a role that fits only that one.
    only: Option<Route>,
}

pub enum Body {
    Whole(Bytes),
    /// Only from a service that has every route: a function's reply can't stream.
    Stream(BoxStream<'static, Bytes>),
}

/// One request on its way through a transport.
struct Exchange<'a> {
    service: &'a Service,
    request: &'a Request<Bytes>,
    id: &'a str,
}

impl Service {
    pub fn new(engine: Arc<Engine>, only: Option<Route>) -> Self {
        Self { engine, only }
    }

    pub async fn handle(&self, request: &Request<Bytes>, request_id: &str) -> Response<Body> {
        let exchange = Exchange { service: self, request, id: request_id };
        // At error level, so that the id is on a line whatever the level of the log.
        exchange.answer().instrument(tracing::error_span!("request", request_id)).await
    }

    /// For a request whose body was not read.
    pub fn refuse(&self, error: &Error, request_id: &str) -> Response<Body> {
        Exchange { service: self, request: &Request::default(), id: request_id }.failure(error).map(Body::Whole)
    }
}

impl Exchange<'_> {
    async fn answer(&self) -> Response<Body> {
        let started = Instant::now();
        let route = Route::of(self.request, self.service.only);
        let whole = |response: Response<Bytes>| response.map(Body::Whole);
        let response = match route {
            Ok(Route::Command(entry)) => whole(rest::answer(self, entry).await),
            Ok(Route::Rpc) => whole(rpc::answer(self).await),
            Ok(Route::Mcp) => whole(mcp::http::answer(self).await.unwrap_or_else(|error| self.failure(&error))),
            Ok(Route::Github) => {
                whole(github::answer(self).await.map_or_else(|error| self.failure(&error), |data| self.success(&data)))
            }
            Ok(Route::Board) => whole(board::answer(self).await),
            Ok(Route::Stream) => sse::answer(self).await.unwrap_or_else(|error| whole(self.failure(&error))),
            Ok(Route::Public) if self.request.uri().path() == route::OPENAPI => whole(self.reply(200, &openapi())),
            Ok(Route::Public) if self.request.uri().path() == route::ROOT => whole(board::signpost(self, "board")),
            Ok(Route::Public) if self.request.uri().path() == route::BOARD_FOLDER => {
                whole(board::signpost(self, "../board"))
            }
            Ok(Route::Public) => whole(self.success(&json!({"status": "ok", "version": env!("CARGO_PKG_VERSION")}))),
            Err(ref error) => whole(self.failure(error)),
        };
        // The path stays out of the log: people paste keys in the oddest places.
        tracing::info!(
            route = route.map_or("unknown", Route::name),
            status = response.status().as_u16(),
            micros = started.elapsed().as_micros() as u64,
            "answered"
        );
        response
    }

    async fn caller(&self) -> Result<Caller> {
        let credentials =
            self.request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let Some((_, key)) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
            return Err(Code::AuthRequired.because("send your key as `Authorization: Bearer cho_…`"));
        };
        callers::authenticate(&self.service.engine, key.trim()).await
    }

    /// The body, less the byte order mark that some editors put on a file.
    fn body(&self) -> &[u8] {
        let body = self.request.body();
        body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body)
    }
}
