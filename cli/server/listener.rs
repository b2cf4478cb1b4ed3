//! The socket side of the local server: taking connections, and stopping cleanly.

use std::{convert::Infallible, pin::pin, sync::Arc, time::Duration};

use anyhow::Result;
use bytes::Bytes;
use chorus_shared::{
    engine::Engine,
    transport::{Body, Service},
};
use futures_util::StreamExt;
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

use super::body::Room;

/// It also ends idle connections.
const HEADER_TIME: Duration = Duration::from_secs(15);
const STOPPING_TIME: Duration = Duration::from_secs(10);

/// Serves until `stop`, then lets the requests under way finish.
pub async fn listen(socket: TcpListener, engine: Arc<Engine>, stop: impl Future<Output = ()>) -> Result<()> {
    let (service, connections) = (Arc::new(Service::new(engine.clone(), None)), GracefulShutdown::new());
    let (room, mut http) = (Arc::new(Room::default()), http1::Builder::new());
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIME).max_buf_size(64 * 1024);
    let mut stop = pin!(stop);
    loop {
        let stream = tokio::select! {
            () = &mut stop => break,
            accepted = socket.accept() => accepted.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)),
        };
        match stream {
            Ok(stream) => {
                let (service, room, engine) = (service.clone(), room.clone(), engine.clone());
                let answer = service_fn(move |request| answer(service.clone(), room.clone(), request, engine.unique()));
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
    room: Arc<Room>,
    request: Request<Incoming>,
    request_id: String,
) -> Result<Response<UnsyncBoxBody<Bytes, Infallible>>> {
    let (head, body) = request.into_parts();
    let response = match room.read(body).await {
        Ok((body, _share)) => service.handle(&Request::from_parts(head, body), &request_id).await,
        Err(error) => service.refuse(&error, &request_id),
    };
    Ok(response.map(|body| match body {
        Body::Whole(bytes) => Full::new(bytes).boxed_unsync(),
        Body::Stream(chunks) => StreamBody::new(chunks.map(|chunk| Ok(Frame::data(chunk)))).boxed_unsync(),
    }))
}
