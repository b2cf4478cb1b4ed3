//! `POST /integrations/github`: GitHub's webhook, whose signature stands in for a key.

mod payload;

use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;

use self::payload::news_in;
use super::Exchange;
use crate::{
    catalog::require_within,
    domain::{Code, Result, excerpt, limits},
    features::github_events,
};

pub(super) async fn answer(exchange: &Exchange<'_>) -> Result<Value> {
    let (engine, request) = (&exchange.service.engine, exchange.request);
    let off = || {
        Code::RouteNotFound
            .because("the GitHub integration is off; an admin turns it on with `integrations.github.configure`")
    };
    let settings = github_events::settings(engine).await?.ok_or_else(off)?;
    require_within(request.body().len(), limits::BULK_REQUEST_BYTES)?;
    let header = |name| request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    if !is_signed(request.body(), header("X-Hub-Signature-256"), &settings.secret) {
        return Err(Code::AuthInvalidSignature.because("`X-Hub-Signature-256` doesn't match the body and the secret"));
    }

    // A form is GitHub's default content type.
    let field = form_urlencoded::parse(request.body()).next().filter(|(name, _)| name == "payload");
    let (event, payload) =
        (header("X-GitHub-Event"), field.as_ref().map_or(&**request.body(), |(_, json)| json.as_bytes()));
    let news = news_in(event, payload, &settings).map_err(|error| {
        Code::ValidationMalformedJson
            .because(format!("the payload is not that of a `{}` event: {error}", excerpt(event)))
    })?;
    if let Some(news) = &news {
        github_events::record(engine, news).await?;
    }
    Ok(json!({"used": news.is_some()}))
}

fn is_signed(body: &[u8], header: &str, secret: &str) -> bool {
    let signature = header.strip_prefix("sha256=").and_then(|digits| hex::decode(digits).ok());
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).ok();
    signature.zip(mac).is_some_and(|(signature, mac)| mac.chain_update(body).verify_slice(&signature).is_ok())
}
