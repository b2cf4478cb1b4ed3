//! Posting as GitHub does.

use hmac::{Hmac, KeyInit, Mac};
use reqwest::RequestBuilder;

pub fn signed(request: RequestBuilder, event: &str, body: String, secret: &str) -> RequestBuilder {
    let signature =
        Hmac::<sha2::Sha256>::new_from_slice(secret.as_bytes()).unwrap().chain_update(&body).finalize().into_bytes();
    let request = request.header("content-type", "application/json").header("X-GitHub-Event", event);
    request.header("X-Hub-Signature-256", format!("sha256={}", hex::encode(signature))).body(body)
}
