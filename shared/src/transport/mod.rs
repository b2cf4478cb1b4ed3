//! HTTP in, HTTP out. The local server and every Lambda function hand their requests to one `Service`.

mod openapi;
mod reply;
pub mod rest;
mod route;
mod rpc;

use std::sync::Arc;

use bytes::Bytes;
use http::{Request, Response, header::AUTHORIZATION};
pub use openapi::openapi;
pub use route::Route;
use serde_json::json;
use tokio::{sync::OnceCell, time::Instant};
use tracing::Instrument;

use crate::{
    domain::{Code, Result},
    engine::{Caller, Engine},
};

pub struct Service {
    engine: Arc<Engine>,
    /// A Lambda function serves one route, under a role that fits only that one.
    only: Option<Route>,
    store_is_usable: OnceCell<()>,
}

/// One request on its way through a transport.
struct Exchange<'a> {
    service: &'a Service,
    request: &'a Request<Bytes>,
    id: &'a str,
}

impl Service {
    pub fn new(engine: Arc<Engine>, only: Option<Route>) -> Self {
        Self { engine, only, store_is_usable: OnceCell::new() }
    }

    /// Checks the store's format, until that has succeeded once.
    pub async fn require_usable_store(&self) -> Result<()> {
        let check = async || match self.engine.is_set_up().await? {
            true => Ok(()),
            false => Err(Code::StoreUnusable.because("the store is not set up; run `chorus admin bootstrap`")),
        };
        self.store_is_usable.get_or_try_init(check).await.copied()
    }

    pub async fn handle(&self, request: &Request<Bytes>, request_id: &str) -> Response<Bytes> {
        let exchange = Exchange { service: self, request, id: request_id };
        // At error level, so that the id is on a line whatever the level of the log.
        exchange.answer().instrument(tracing::error_span!("request", request_id)).await
    }
}

impl Exchange<'_> {
    async fn answer(&self) -> Response<Bytes> {
        let started = Instant::now();
        let route = Route::of(self.request, self.service.only);
        let response = match route {
            Ok(Route::Command(entry)) => rest::answer(self, entry).await,
            Ok(Route::Rpc) => rpc::answer(self).await,
            Ok(Route::Public) if self.request.uri().path() == route::OPENAPI => self.reply(200, &openapi()),
            Ok(Route::Public) => self.success(&json!({"status": "ok", "version": env!("CARGO_PKG_VERSION")})),
            Err(ref error) => self.failure(error),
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
        self.service.require_usable_store().await?;
        self.service.engine.authenticate(key.trim()).await
    }

    /// The body, less the byte order mark that some editors put on a file.
    fn body(&self) -> &[u8] {
        let body = self.request.body();
        body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body)
    }
}

pub fn require_within(bytes: usize, limit: usize) -> Result<()> {
    if bytes <= limit {
        return Ok(());
    }
    Err(Code::PayloadTooLarge
        .because(format!("the request is larger than its limit of {limit} bytes"))
        .with("limit", limit))
}
