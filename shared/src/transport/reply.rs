//! The envelopes of success and failure.

use bytes::Bytes;
use http::{HeaderValue, Response, StatusCode, header};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Exchange;
use crate::domain::{Code, Error, to_json};

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Error")]
pub(super) struct ErrorView<'a> {
    code: Code,
    /// What is wrong, and what to do next.
    message: &'a str,
    request_id: &'a str,
    details: &'a Map<String, Value>,
}

#[derive(Serialize)]
struct Success<'a, Data: ?Sized> {
    data: &'a Data,
    meta: Meta<'a>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Meta<'a> {
    request_id: &'a str,
}

impl Exchange<'_> {
    pub(super) fn success<Data: Serialize + ?Sized>(&self, data: &Data) -> Response<Bytes> {
        self.reply(200, &Success { data, meta: Meta { request_id: self.id } })
    }

    pub(super) fn failure(&self, error: &Error) -> Response<Bytes> {
        let mut response = self.reply(error.code.status(), &json!({"error": self.show(error)}));
        if let Some(allow) = error.details.get("allow").and_then(|allow| allow.as_str()?.parse().ok()) {
            response.headers_mut().insert(header::ALLOW, allow);
        }
        response
    }

    /// Also logs the error's code, which unlike its message holds nothing of the caller's.
    pub(super) fn show<'a>(&'a self, error: &'a Error) -> ErrorView<'a> {
        if error.code == Code::Internal {
            tracing::error!(%error, "failed");
        } else {
            tracing::info!(code = %error.code, "refused");
        }
        ErrorView { code: error.code, message: &error.message, request_id: self.id, details: &error.details }
    }

    pub(super) fn reply(&self, status: u16, body: &impl Serialize) -> Response<Bytes> {
        let mut response = self.bare(status).map(|_| to_json(body).into());
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        response
    }

    pub(super) fn bare(&self, status: u16) -> Response<Bytes> {
        let mut response = Response::new(Bytes::new());
        *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let headers = response.headers_mut();
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        headers.extend(self.id.parse().ok().map(|id| (header::HeaderName::from_static("x-request-id"), id)));
        match status {
            401 => headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")),
            503 => headers.insert(header::RETRY_AFTER, HeaderValue::from_static("1")),
            _ => None,
        };
        response
    }
}
