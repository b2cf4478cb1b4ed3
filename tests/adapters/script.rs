//! A loopback server that speaks AWS's JSON protocol from a script, and repeats its last line for ever.

use std::sync::Arc;

use aws_config::SdkConfig;
use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::{Value, json};

#[derive(Clone)]
pub enum Line {
    Reply(u16, Value),
    Hangs,
    DropsTheConnection,
}

pub fn ok(body: Value) -> Line {
    Line::Reply(200, body)
}

pub fn fault(status: u16, name: &str) -> Line {
    Line::Reply(status, json!({"__type": format!("com.amazonaws.dynamodb.v20120810#{name}"), "message": "scripted"}))
}

pub struct Script {
    pub aws: SdkConfig,
    heard: Arc<Mutex<Vec<Value>>>,
}

impl Script {
    pub async fn start(lines: impl Into<Vec<Line>>) -> Self {
        let (socket, url) = crate::support::loopback().await;
        let (lines, heard) = (Arc::new(lines.into()), Arc::<Mutex<Vec<Value>>>::default());
        let script = Self { aws: crate::support::aws_at(&url), heard: heard.clone() };
        let service = service_fn(move |request| answer(request, lines.clone(), heard.clone()));
        tokio::spawn(async move {
            loop {
                let connection = TokioIo::new(socket.accept().await.unwrap().0);
                tokio::spawn(http1::Builder::new().serve_connection(connection, service.clone()));
            }
        });
        script
    }

    /// Each request's body, with its operation as `call`.
    pub fn heard(&self) -> Vec<Value> {
        self.heard.lock().clone()
    }
}

async fn answer(
    request: Request<Incoming>,
    lines: Arc<Vec<Line>>,
    heard: Arc<Mutex<Vec<Value>>>,
) -> anyhow::Result<Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let mut body: Value = serde_json::from_slice(&body.collect().await?.to_bytes())?;
    body["call"] = head.headers["x-amz-target"].to_str()?.rsplit('.').next().into();
    heard.lock().push(body);
    let line = lines[heard.lock().len().min(lines.len()) - 1].clone();
    match line {
        Line::Reply(status, body) => Ok(Response::builder().status(status).body(body.to_string().into())?),
        Line::Hangs => std::future::pending().await,
        Line::DropsTheConnection => anyhow::bail!("dropped"),
    }
}
