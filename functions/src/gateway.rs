//! A function behind one route of the HTTP API.

use std::{convert::Infallible, sync::Arc};

use chorus_core::{
    engine::Engine,
    transport::{Route, Service},
};
use lambda_http::{Error, Request, RequestExt, service_fn};

pub async fn serve(engine: Arc<Engine>, route: Route) -> Result<(), Error> {
    let service = &Service::new(engine, Some(route));
    if !matches!(route, Route::Public) {
        // Init runs on a full core, so the TLS handshake is cheapest now. The first request reports a failure.
        let _ = service.require_usable_store().await;
    }
    lambda_http::run(service_fn(|request: Request| async move {
        let request_id = request.lambda_context().request_id;
        let response = service.handle(&request.map(|body| body.to_vec().into()), &request_id).await;
        Ok::<_, Infallible>(response.map(|json| String::from_utf8_lossy(&json).into_owned()))
    }))
    .await
}
