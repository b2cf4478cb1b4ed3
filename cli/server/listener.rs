//! The socket side of the local server: taking connections, and stopping cleanly.

use std::{
    convert::Infallible,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::Result;
use bytes::Bytes;
use chorus_shared::{
    engine::Engine,
    transport::{Body, Service},
};
use futures_util::StreamExt;
use http::{HeaderValue, Request, Response, header::CONNECTION};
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
use tokio::{
    net::{TcpListener, TcpStream},
    sync::OwnedSemaphorePermit,
    time::timeout,
};

use super::{body::Room, crowding::Seats};

/// It also ends idle connections.
const HEADER_TIME: Duration = Duration::from_secs(15);
const STOPPING_TIME: Duration = Duration::from_secs(10);

struct Server {
    service: Service,
    engine: Arc<Engine>,
    room: Room,
    seats: Seats,
    was_called: Arc<AtomicBool>,
}

/// Serves until `stop`, then lets the requests under way finish.
pub async fn listen(socket: TcpListener, engine: Arc<Engine>, stop: impl Future<Output = ()>) -> Result<()> {
    listen_noting_calls(socket, engine, stop, Arc::default()).await
}

/// Each request sets `was_called`.
pub(super) async fn listen_noting_calls(
    socket: TcpListener,
    engine: Arc<Engine>,
    stop: impl Future<Output = ()>,
    was_called: Arc<AtomicBool>,
) -> Result<()> {
    let server = Arc::new(Server {
        service: Service::new(engine.clone(), None),
        engine: engine.clone(),
        room: Room::default(),
        seats: Seats::within_file_limit(),
        was_called,
    });
    let (connections, mut http) = (GracefulShutdown::new(), http1::Builder::new());
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIME).max_buf_size(64 * 1024);
    let mut stop = pin!(stop);
    loop {
        let accepted = tokio::select! {
            () = &mut stop => break,
            accepted = accept(&socket, &server.seats) => accepted,
        };
        match accepted {
            Ok((stream, seat)) => {
                let server = server.clone();
                let answer = service_fn(move |request| server.clone().answer(request));
                let connection = connections.watch(http.serve_connection(TokioIo::new(stream), answer));
                tokio::spawn(async move {
                    let _ = connection.await;
                    drop(seat);
                });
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

async fn accept(socket: &TcpListener, seats: &Seats) -> Result<(TcpStream, OwnedSemaphorePermit)> {
    let seat = seats.take().await?;
    let (stream, _) = socket.accept().await?;
    stream.set_nodelay(true)?;
    Ok((stream, seat))
}

impl Server {
    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Result<Response<UnsyncBoxBody<Bytes, Infallible>>> {
        self.was_called.store(true, Ordering::Relaxed);
        let is_crowded = self.seats.are_scarce();
        self.engine.set_crowded(is_crowded);
        let ((head, body), request_id) = (request.into_parts(), self.engine.unique());
        let mut response = match self.room.read(body).await {
            Ok((body, _share)) => self.service.handle(&Request::from_parts(head, body), &request_id).await,
            Err(error) => self.service.refuse(&error, &request_id),
        };
        if is_crowded {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        // A stream's client reconnects when it ends, and misses nothing.
        let most_chunks = if is_crowded { 1 } else { usize::MAX };
        Ok(response.map(|body| match body {
            Body::Whole(bytes) => Full::new(bytes).boxed_unsync(),
            Body::Stream(chunks) => {
                StreamBody::new(chunks.take(most_chunks).map(|chunk| Ok(Frame::data(chunk)))).boxed_unsync()
            }
        }))
    }
}
