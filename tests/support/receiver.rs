//! A webhook receiver on loopback, which behaves as badly as it is told to.

use std::{
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use futures_util::stream;
use http::{HeaderMap, Request, Response};
use http_body_util::{BodyExt, Full, StreamBody, combinators::BoxBody};
use hyper::{
    body::{Frame, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::watch;

#[derive(Clone)]
pub enum Manner {
    Answers(u16),
    Redirects(String),
    /// Answers 429 with this `Retry-After`.
    AsksToWait(String),
    Hangs,
    DropsTheConnection,
    NeverStopsTalking,
}

#[derive(Clone)]
pub struct Received {
    pub headers: HeaderMap,
    pub body: Bytes,
    pub at: Instant,
}

pub struct Receiver {
    pub url: String,
    manner: Arc<Mutex<Manner>>,
    received: watch::Sender<Vec<Received>>,
}

impl Received {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    pub fn is_signed_with(&self, secret: &Value) -> bool {
        standardwebhooks::Webhook::new(secret.as_str().unwrap()).unwrap().verify(&self.body, &self.headers).is_ok()
    }
}

impl Receiver {
    pub async fn start(manner: Manner) -> Self {
        let (socket, url) = super::loopback().await;
        let receiver = Self { url, manner: Arc::new(Mutex::new(manner)), received: watch::Sender::default() };
        let (manner, received) = (receiver.manner.clone(), receiver.received.clone());
        let service = service_fn(move |request| answer(request, manner.lock().clone(), received.clone()));
        tokio::spawn(async move {
            loop {
                tokio::spawn(
                    http1::Builder::new()
                        .serve_connection(TokioIo::new(socket.accept().await.unwrap().0), service.clone()),
                );
            }
        });
        receiver
    }

    pub fn behave(&self, manner: Manner) {
        *self.manner.lock() = manner;
    }

    pub fn take(&self) -> Vec<Received> {
        self.received.send_replace(Vec::new())
    }

    /// Takes all that has come, once that `is_enough`.
    pub async fn wait_until(&self, is_enough: impl Fn(&[Received]) -> bool) -> Vec<Received> {
        let mut changes = self.received.subscribe();
        let waited = tokio::time::timeout(Duration::from_secs(120), changes.wait_for(|received| is_enough(received)))
            .await
            .is_ok();
        assert!(waited, "too few webhooks came");
        self.take()
    }

    pub async fn wait_for(&self, count: usize) -> Vec<Received> {
        self.wait_until(|received| received.len() >= count).await
    }
}

async fn answer(
    request: Request<Incoming>,
    manner: Manner,
    received: watch::Sender<Vec<Received>>,
) -> anyhow::Result<Response<BoxBody<Bytes, Infallible>>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    received.send_modify(|received| received.push(Received { headers: head.headers, body, at: Instant::now() }));
    let (response, text) = (Response::builder(), Full::from("an answer").boxed());
    Ok(match manner {
        Manner::Answers(status) => response.status(status).body(text)?,
        Manner::Redirects(url) => response.status(307).header("location", url).body(text)?,
        Manner::AsksToWait(wait) => response.status(429).header("retry-after", wait).body(text)?,
        Manner::Hangs => std::future::pending().await,
        Manner::DropsTheConnection => anyhow::bail!("down"),
        Manner::NeverStopsTalking => response
            .body(StreamBody::new(stream::repeat_with(|| Ok(Frame::data("more ".repeat(99).into())))).boxed())?,
    })
}
