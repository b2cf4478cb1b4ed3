//! Calls a Chorus over REST. A write keeps one `transition_id` through all its retries.

use std::{net::IpAddr, sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow, bail};
use backon::{ExponentialBuilder, Retryable};
use chorus_shared::{
    catalog::{self, Entry, TRANSITION_ID, require_within},
    commands::{identities::whoami::WhoAmI, tasks::claim_next::ClaimNext},
    contract::{Call, Command},
    domain::{Code, Name, Time},
    random_token,
    transport::rest,
};
pub use refusal::{Refusal, may_pass};
use reqwest::{
    Method, Url,
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue},
    redirect,
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, json, value::RawValue};

use crate::client::profile::Profile;

pub mod local_server;
mod long_calls;
mod lookups;
pub mod profile;
mod refusal;

/// Longer than the gateway lets any call last.
const TIMEOUT: Duration = Duration::from_secs(35);
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(100);
const LONGEST_RETRY_DELAY: Duration = Duration::from_secs(2);
/// A server that was never there is soon reported. One that went away during a call gets time to come back.
const TRIES_IF_UNREACHED: u32 = 3;
const TRIES_IF_UNSURE: u32 = 7;

type OutageHandler = Arc<dyn Fn(&anyhow::Error) + Send + Sync>;

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    url: String,
    authorization: HeaderValue,
    /// A client that has one never gives up.
    on_outage: Option<OutageHandler>,
}

/// The body of any reply.
#[derive(Default, Deserialize)]
struct Envelope {
    data: Option<Box<RawValue>>,
    error: Option<Refusal>,
}

enum Failure {
    /// The request never left.
    Unreached(anyhow::Error),
    /// It may or may not have taken effect.
    Unsure(anyhow::Error),
    /// The server has paused writes for an export, and did nothing.
    Paused(anyhow::Error),
    Final(anyhow::Error),
}

#[derive(Default)]
struct Tries {
    count: u32,
    may_have_taken_effect: bool,
    has_met_a_pause: bool,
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
        Ok(Self { http: http.build()?, url: url.trim_end_matches('/').to_owned(), authorization, on_outage: None })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// A copy whose calls wait out any outage. Each call tells `on_outage` of its first lasting failure.
    pub fn patient(&self, on_outage: impl Fn(&anyhow::Error) + Send + Sync + 'static) -> Self {
        Self { on_outage: Some(Arc::new(on_outage)), ..self.clone() }
    }

    pub async fn call<Kind, Input: Call<Kind>>(&self, input: Input) -> Result<Input::Reply> {
        let mut input = serde_json::to_value(input)?;
        drop_nulls(&mut input);
        self.exchange(Input::SPEC.name, input).await
    }

    /// For a command that is chosen while the program runs.
    pub async fn call_by_name(&self, command: &str, input: Value) -> Result<Value> {
        self.exchange(command, input).await
    }

    async fn exchange<Reply: DeserializeOwned>(&self, command: &str, input: Value) -> Result<Reply> {
        let entry = catalog::find(command).with_context(|| format!("no command is named `{command}`"))?;
        let Value::Object(mut input) = input else { bail!("a command's input is an object") };
        let transition_id =
            entry.writes().then(|| input.entry(TRANSITION_ID).or_insert_with(|| random_token().into()).clone());
        let (path, body) = rest::request_for(&entry.spec, input);
        require_within(body.as_ref().map_or(0, String::len), entry.spec.request_bytes).map_err(Refusal::from)?;

        let method = Method::from_bytes(entry.spec.method.as_str().as_bytes())?;
        let backoff = ExponentialBuilder::new()
            .with_min_delay(FIRST_RETRY_DELAY)
            .with_max_delay(LONGEST_RETRY_DELAY)
            .without_max_times()
            .with_jitter();
        let mut tries = Tries::default();
        let sending = || self.send(method.clone(), &path, body.clone());
        let sent = sending.retry(backoff).when(|failure| self.is_worth_another_try(failure, &mut tries)).await;
        match (sent, transition_id) {
            (Ok(data), _) => serde_json::from_str(data.get())
                .with_context(|| format!("can't read the reply to {command}; is the server older than this program?")),
            (Err(Failure::Unreached(error) | Failure::Unsure(error)), Some(id)) if tries.may_have_taken_effect => {
                Err(error
                    .context(format!("this may have taken effect; it is safe to repeat with --transition-id {id}")))
            }
            (
                Err(
                    Failure::Unreached(error) | Failure::Unsure(error) | Failure::Paused(error) | Failure::Final(error),
                ),
                _,
            ) => Err(error),
        }
    }

    fn is_worth_another_try(&self, failure: &Failure, tries: &mut Tries) -> bool {
        let error = match failure {
            Failure::Final(_) => return false,
            // A pause always ends, so every caller waits it out.
            Failure::Paused(_) if self.on_outage.is_none() => {
                if !tries.has_met_a_pause {
                    eprintln!("Waiting for an export or import to finish.");
                }
                tries.has_met_a_pause = true;
                return true;
            }
            Failure::Unreached(error) | Failure::Unsure(error) | Failure::Paused(error) => error,
        };
        tries.count += 1;
        tries.may_have_taken_effect |= matches!(failure, Failure::Unsure(_));
        let Some(on_outage) = &self.on_outage else {
            return tries.count < if tries.may_have_taken_effect { TRIES_IF_UNSURE } else { TRIES_IF_UNREACHED };
        };
        if tries.count == TRIES_IF_UNREACHED {
            on_outage(error);
        }
        true
    }

    async fn send(&self, method: Method, path: &str, body: Option<String>) -> Result<Box<RawValue>, Failure> {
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
        let reply: Envelope = serde_json::from_slice(&response.bytes().await.map_err(broken)?).unwrap_or_default();
        if let Some(data) = reply.data.filter(|_| status.is_success()) {
            return Ok(data);
        }
        let is_passing = status.is_server_error() || [408, 429].contains(&status.as_u16());
        let failure = if is_passing { Failure::Unsure } else { Failure::Final };
        Err(match reply.error {
            Some(refusal) if refusal.detail::<Time>("paused_until").is_some() => Failure::Paused(refusal.into()),
            Some(refusal) if refusal.is(Code::Internal) || refusal.is(Code::StoreUnusable) => {
                Failure::Final(refusal.into())
            }
            Some(refusal) => failure(refusal.into()),
            None => failure(anyhow!("{} answered {status}, and not as Chorus does", self.url)),
        })
    }

    /// The ring that was given, or else the caller's only one.
    pub async fn ring_or_own(&self, given: Option<&str>) -> Result<Name> {
        let entry = catalog::find(<ClaimNext as Command>::SPEC.name).context("it is in the catalog")?;
        let mut input = Map::from_iter([("ring".into(), json!(given))]);
        self.fill_own_defaults(entry, &mut input).await?;
        Name::deserialize(&input["ring"]).context("--ring is not a ring's name")
    }

    /// Where the input names no ring or role, puts in the caller's only one.
    pub async fn fill_own_defaults(&self, entry: &Entry, input: &mut Map<String, Value>) -> Result<()> {
        entry.refuse_early(input).map_err(Refusal::from)?;
        entry.fill_own_defaults(input, async { Ok(json!(self.call(WhoAmI {}).await?)) }).await
    }
}

/// An option that is `None` is left out, because some commands read a null as "clear this".
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// Reads a reply that was fetched as plain JSON into its own type.
pub fn typed<Reply: DeserializeOwned>(reply: &Value) -> serde_json::Result<Reply> {
    // It goes through text, because serde can't carry a number of over 64 bits from a `Value` into a flattened struct.
    serde_json::from_str(&reply.to_string())
}
