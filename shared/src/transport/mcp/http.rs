//! `POST /mcp`. It keeps no session and answers in plain JSON, so any function can take any request.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use http::Response;
use http_body_util::{BodyExt, Full};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use serde_json::{Map, Value};

use super::{Backend, McpServer, ToolError};
use crate::{
    catalog::{Entry, require_parsable, require_within},
    domain::{Error, Result, json_bytes, limits},
    engine::{Caller, Engine},
    transport::Exchange,
};

/// No web page has business here, apart from a debugging tool on the caller's own machine.
const ORIGINS: [&str; 3] = ["http://localhost:*", "http://127.0.0.1:*", "http://[::1]:*"];

struct Direct {
    engine: Arc<Engine>,
    caller: Caller,
}

#[async_trait]
impl Backend for Direct {
    async fn call(&self, entry: &'static Entry, input: Map<String, Value>) -> Result<Value, ToolError> {
        require_within(json_bytes(&input), entry.spec.request_bytes)?;
        let result = entry.call(&self.engine, &self.caller, input).await?;
        serde_json::from_str(result.get()).map_err(|error| ToolError(error.to_string()))
    }
}

pub(in crate::transport) async fn answer(exchange: &Exchange<'_>) -> Result<Response<Bytes>> {
    let backend = Arc::new(Direct { engine: exchange.service.engine.clone(), caller: exchange.caller().await? });
    require_parsable(exchange.request.body(), limits::BULK_REQUEST_BYTES)?;
    let query = exchange.request.uri().query().unwrap_or_default();
    let tools = form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "tools").map(|(_, set)| set.parse());
    let server = McpServer {
        backend,
        tools: tools.transpose().map_err(|problem| Error::invalid("tools", problem))?.unwrap_or_default(),
    };

    // Any host is fine: a page that rebinds a name to this server has no key to send.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts().with_allowed_origins(ORIGINS);
    let config = config
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(limits::BULK_REQUEST_BYTES);
    let _cancels_when_the_caller_goes = config.cancellation_token.clone().drop_guard();
    let service =
        StreamableHttpService::new(move || Ok(server.clone()), Arc::new(NeverSessionManager::default()), config);
    let (head, body) = service.handle(exchange.request.clone().map(Full::new)).await.into_parts();
    let Ok(body) = body.collect().await;
    Ok(Response::from_parts(head, body.to_bytes()))
}
