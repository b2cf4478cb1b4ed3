//! The function behind one route of the HTTP API. `CHORUS_COMMAND` says which.

use std::convert::Infallible;

use chorus_core::transport::{Route, Service};
use chorus_functions::{setting, start};
use lambda_http::{Error, Request, RequestExt, service_fn};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let name = setting("CHORUS_COMMAND")?;
    let route = Route::named(&name).ok_or_else(|| format!("no command is named `{name}`"))?;
    let service = &Service::new(start().await?.0, Some(route));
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
