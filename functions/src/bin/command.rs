//! The function behind one route of the HTTP API. `CHORUS_COMMAND` says which.

use chorus_functions::{setting, start};
use chorus_shared::transport::{Body, Route, Service};
use lambda_http::{Error, Request, RequestExt, Response, service_fn};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let name = setting("CHORUS_COMMAND")?;
    let route = Route::named(&name).ok_or_else(|| format!("no command is named `{name}`"))?;
    let (engine, _) = start().await?;
    if !matches!(route, Route::Public) {
        // Init runs on a full core, so the TLS handshake is cheapest now. The first request reports a failure.
        let _ = engine.is_set_up().await;
    }
    let service = &Service::new(engine, Some(route));
    lambda_http::run(service_fn(|request: Request| async move {
        let request_id = request.lambda_context().request_id;
        let response = service.handle(&request.map(|body| body.to_vec().into()), &request_id).await;
        let (head, Body::Whole(body)) = response.into_parts() else {
            return Err(Error::from("a function can't stream"));
        };
        Ok(Response::from_parts(head, String::from_utf8(body.into())?))
    }))
    .await
}
