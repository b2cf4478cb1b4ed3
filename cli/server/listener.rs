//! The socket side of the local server: reading requests within bounds, and stopping cleanly.

use futures_util::StreamExt;
use std::{convert::Infallible, pin::pin, sync::Arc, time::Duration};

use anyhow::Result;
use bytes::Bytes;
use chorus_core::{
    domain::limits::BULK_REQUEST_BYTES,
    engine::Engine,
    transport::{Body, Service},
};
use http::{Request, Response};
use http_body_util::{BodyExt, Full, StreamBody, combinators::UnsyncBoxBody};
use hyper::{
    body::{Frame, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
};
use tokio::{net::TcpListener, time::timeout};

/// For a request's headers, and again for its body. It also ends idle connections.
const READ_TIME: Duration = Duration::from_secs(30);
/// A client that is cut off while it sends never sees its 413, so this much of a body is read and dropped.
const DRAINED_BYTES: usize = 8 * BULK_REQUEST_BYTES;
const STOPPING_TIME: Duration = Duration::from_secs(10);

/// Serves until `stop`, then lets the requests under way finish.
pub async fn listen(socket: TcpListener, engine: Arc<Engine>, stop: impl Future<Output = ()>) -> Result<()> {
    let (service, connections) = (Arc::new(Service::new(engine.clone(), None)), GracefulShutdown::new());
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(READ_TIME).max_buf_size(64 * 1024);
    let mut stop = pin!(stop);
    loop {
        let stream = tokio::select! {
            () = &mut stop => break,
            accepted = socket.accept() => accepted.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)),
        };
        match stream {
            Ok(stream) => {
                let (service, engine) = (service.clone(), engine.clone());
                let answer = service_fn(move |request| answer(service.clone(), request, engine.unique()));
                tokio::spawn(connections.watch(http.serve_connection(TokioIo::new(stream), answer)));
            }
            Err(error) => {
                // Most likely out of file descriptors, which passes as connections close.
                tracing::warn!(%error, "can't accept a connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(socket);
    engine.stop_waiting();
    let _ = timeout(STOPPING_TIME, connections.shutdown()).await;
    Ok(())
}

async fn answer(
    service: Arc<Service>,
    request: Request<Incoming>,
    request_id: String,
) -> Result<Response<UnsyncBoxBody<Bytes, Infallible>>> {
    let (head, body) = request.into_parts();
    let body = timeout(READ_TIME, read(body)).await??;
    Ok(service.handle(&Request::from_parts(head, body), &request_id).await.map(|body| match body {
        Body::Whole(bytes) => Full::new(bytes).boxed_unsync(),
        Body::Stream(chunks) => StreamBody::new(chunks.map(|chunk| Ok(Frame::data(chunk)))).boxed_unsync(),
    }))
}

/// Keeps just enough of an oversized body for the service to see that it is.
async fn read(mut body: Incoming) -> Result<Bytes> {
    let (mut kept, mut seen) = (Vec::new(), 0);
    while seen < DRAINED_BYTES
        && let Some(frame) = body.frame().await
    {
        let data = frame?.into_data().unwrap_or_default();
        seen += data.len();
        if kept.len() <= BULK_REQUEST_BYTES {
            kept.extend_from_slice(&data);
        }
    }
    Ok(kept.into())
}
