//! Signing and posting a webhook, as the Standard Webhooks specification has it.

use std::{error::Error, time::Duration};

use async_trait::async_trait;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::{
    Client,
    dns::{Addrs, Name, Resolve, Resolving},
    header::RETRY_AFTER,
    redirect,
};

use super::{Courier, Posted};
use crate::{
    domain::{Time, Webhook, WebhookDeliveryId, limits::WEBHOOK_ANSWER_BYTES},
    engine::AddressGuard,
};

pub const TIMEOUT: Duration = Duration::from_secs(15);

type Failure = Box<dyn Error + Send + Sync>;

pub struct Sender {
    http: Client,
    guard: AddressGuard,
}

/// The connection goes to the very addresses that were checked, so a name can't change its answer in between.
impl Resolve for AddressGuard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = *self;
        Box::pin(async move { Ok(Box::new(AddressGuard::resolve(guard, name.as_str()).await?.into_iter()) as Addrs) })
    }
}

impl Sender {
    pub fn new(guard: AddressGuard, timeout: Duration) -> reqwest::Result<Self> {
        // A proxy or a redirect would lead round the guard.
        let http = Client::builder().dns_resolver(guard).no_proxy().redirect(redirect::Policy::none());
        Ok(Self {
            http: http.timeout(timeout).user_agent(concat!("Chorus/", env!("CARGO_PKG_VERSION"))).build()?,
            guard,
        })
    }

    async fn send(&self, webhook: &Webhook, id: &str, body: String, now: Time) -> Result<reqwest::Response, Failure> {
        let seconds = now.millis() / 1000;
        let sign = |secret: &String| standardwebhooks::Webhook::new(secret)?.sign(id, seconds, body.as_bytes());
        let signatures = webhook.signing_secrets(now).map(sign).collect::<Result<Vec<_>, _>>()?;
        let request = self.http.post(self.guard.parse(&webhook.url.0)?).header("content-type", "application/json");
        let request = request
            .header("webhook-id", id)
            .header("webhook-timestamp", seconds)
            .header("webhook-signature", signatures.join(" "));
        Ok(request.body(body).send().await.map_err(reqwest::Error::without_url)?)
    }
}

#[async_trait]
impl Courier for Sender {
    async fn post(&self, webhook: &Webhook, id: &WebhookDeliveryId, body: String, now: Time) -> Posted {
        let mut response = match self.send(webhook, id.as_str(), body, now).await {
            Ok(response) => response,
            Err(error) => {
                let cause = std::iter::successors(Some(&*error as &dyn Error), |error| (*error).source()).last();
                return Posted { text: cause.map(ToString::to_string).unwrap_or_default(), ..Posted::default() };
            }
        };
        let mut start = Vec::new();
        while start.len() < WEBHOOK_ANSWER_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            start.extend(chunk.iter().take(WEBHOOK_ANSWER_BYTES - start.len()));
        }
        let retry_after = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
        Posted {
            status: Some(response.status().as_u16()),
            text: String::from_utf8_lossy(&start).into_owned(),
            retry_after_seconds: retry_after.and_then(|value| seconds_asked_for(value, now)).unwrap_or(0),
        }
    }
}

/// The header holds a number of seconds, or a date.
fn seconds_asked_for(retry_after: &str, now: Time) -> Option<u32> {
    let until_date =
        || Some(DateTimeParser::new().parse_timestamp(retry_after).ok()?.as_second() - now.millis() / 1000);
    let seconds = retry_after.trim().parse().ok().or_else(until_date)?;
    Some(seconds.clamp(0, u32::MAX.into()) as u32)
}
