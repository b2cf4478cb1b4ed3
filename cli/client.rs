//! Calls a Chorus over REST. A write keeps one `transition_id` through all its retries.

use std::{fmt, net::IpAddr, time::Duration};

use anyhow::{Context, Result, anyhow, bail};
use backon::{ExponentialBuilder, Retryable};
use chorus_shared::{
    commands::{self, TRANSITION_ID, require_within},
    domain, random_token,
    transport::rest,
};
use reqwest::{
    Method, Url,
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue},
    redirect,
};
use serde_json::{Value, json};

use crate::profile::Profile;

/// Longer than the gateway lets any call last.
const TIMEOUT: Duration = Duration::from_secs(35);

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    url: String,
    authorization: HeaderValue,
}

/// The server's error object.
#[derive(Debug)]
pub struct Refusal(pub Value);

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |field| self.0[field].as_str().unwrap_or_default();
        write!(formatter, "{}: {}", text("code"), text("message"))
    }
}

impl std::error::Error for Refusal {}

impl From<domain::Error> for Refusal {
    fn from(error: domain::Error) -> Self {
        Self(json!({"code": error.code, "message": error.message, "details": error.details}))
    }
}

enum Failure {
    /// The request never left.
    Unreached(anyhow::Error),
    /// It may or may not have taken effect.
    Unsure(anyhow::Error),
    Final(anyhow::Error),
}

impl Client {
    pub fn from_profile() -> Result<Self> {
        let profile = Profile::current()?;
        Self::new(&profile.url, &profile.api_key)
    }

    pub fn new(url: &str, api_key: &str) -> Result<Self> {
        let parsed = Url::parse(url).ok().filter(|parsed| ["http", "https"].contains(&parsed.scheme()));
        let parsed = parsed.with_context(|| format!("`{url}` is not a URL that starts with http:// or https://"))?;
        let mut http = reqwest::Client::builder()
            .timeout(TIMEOUT)
            .connect_timeout(Duration::from_secs(5))
            .redirect(redirect::Policy::none());
        if parsed.scheme() == "http" {
            // Loading the system's certificates would take most of a local call's time.
            http = http.tls_certs_only([]);
        }
        let host = parsed.host_str().unwrap_or_default().trim_matches(['[', ']']);
        if host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
            http = http.no_proxy();
        }
        let mut authorization =
            HeaderValue::try_from(format!("Bearer {api_key}")).context("the key must be one line of text")?;
        authorization.set_sensitive(true);
        Ok(Self { http: http.build()?, url: url.trim_end_matches('/').to_owned(), authorization })
    }

    pub async fn call(&self, command: &str, input: Value) -> Result<Value> {
        let entry = commands::find(command).with_context(|| format!("no command is named `{command}`"))?;
        let Value::Object(mut input) = input else { bail!("a command's input is an object") };
        let transition_id =
            entry.writes().then(|| input.entry(TRANSITION_ID).or_insert_with(|| random_token().into()).clone());
        let (path, body) = rest::request_for(&entry.spec, input);
        require_within(body.as_ref().map_or(0, String::len), entry.spec.request_bytes).map_err(Refusal::from)?;

        let method = Method::from_bytes(entry.spec.method.as_str().as_bytes())?;
        let (mut tries, mut may_have_happened) = (0, false);
        let backoff =
            ExponentialBuilder::new().with_min_delay(Duration::from_millis(100)).with_max_times(6).with_jitter();
        let sent = (|| self.send(method.clone(), &path, body.clone())).retry(backoff).when(|failure| {
            tries += 1;
            may_have_happened |= matches!(failure, Failure::Unsure(_));
            // A server that was never there is soon reported; one that went away mid-call gets time to come back.
            !matches!(failure, Failure::Final(_)) && (may_have_happened || tries < 3)
        });
        match (sent.await, transition_id) {
            (Ok(data), _) => Ok(data),
            (Err(Failure::Unreached(error) | Failure::Unsure(error)), Some(id)) if may_have_happened => {
                Err(error
                    .context(format!("this may have taken effect; it is safe to repeat with --transition-id {id}")))
            }
            (Err(Failure::Unreached(error) | Failure::Unsure(error) | Failure::Final(error)), _) => Err(error),
        }
    }

    async fn send(&self, method: Method, path: &str, body: Option<String>) -> Result<Value, Failure> {
        let mut request =
            self.http.request(method, [&self.url, path].concat()).header(AUTHORIZATION, self.authorization.clone());
        if let Some(body) = body {
            request = request.header(CONTENT_TYPE, "application/json").body(body);
        }
        let broken = |error: reqwest::Error| {
            let failure = if error.is_connect() { Failure::Unreached } else { Failure::Unsure };
            let cause = anyhow::Error::from(error).root_cause().to_string();
            failure(anyhow!("no answer from {} ({cause}); is the server running?", self.url))
        };
        let response = request.send().await.map_err(broken)?;
        let status = response.status();
        let mut reply: Value = serde_json::from_slice(&response.bytes().await.map_err(broken)?).unwrap_or_default();
        if let Some(data) = reply.get_mut("data").filter(|_| status.is_success()) {
            return Ok(data.take());
        }
        let error = match &reply["error"] {
            error if error["code"].is_string() => Refusal(error.clone()).into(),
            _ => anyhow!("{} answered {status}, and not as Chorus does", self.url),
        };
        let is_lasting = ["INTERNAL", "STORE_UNUSABLE"].iter().any(|code| reply["error"]["code"] == *code);
        let is_passing = (status.is_server_error() || [408, 429].contains(&status.as_u16())) && !is_lasting;
        Err(if is_passing { Failure::Unsure(error) } else { Failure::Final(error) })
    }

    /// Where the input names no ring or role, uses the caller's only one.
    pub async fn call_with_own_defaults(&self, command: &str, mut input: Value) -> Result<Value> {
        if let (Some(entry), Some(fields)) = (commands::find(command), input.as_object_mut()) {
            entry.screen(fields).map_err(Refusal::from)?;
            entry.fill_own_defaults(fields, self.call("identity.whoami", json!({}))).await?;
        }
        self.call(command, input).await
    }
}

/// Whether a failed call was anything but the server's considered refusal.
pub fn may_pass(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<Refusal>()
        .is_none_or(|refusal| ["STORE_BUSY", "REQUEST_TIMEOUT"].iter().any(|code| refusal.0["code"] == *code))
}
