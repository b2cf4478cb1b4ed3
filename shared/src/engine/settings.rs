//! What an engine is given at its start.

use std::sync::Arc;

use super::{AddressGuard, Clock, Entropy, SystemClock};
use crate::domain::limits;

pub struct Settings {
    pub default_lease_seconds: u32,
    pub address_guard: AddressGuard,
    pub clock: Arc<dyn Clock>,
    pub entropy: Entropy,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            default_lease_seconds: limits::DEFAULT_LEASE_SECONDS,
            address_guard: AddressGuard::default(),
            clock: Arc::new(SystemClock),
            entropy: Entropy::new(),
        }
    }
}

impl Settings {
    pub fn from_environment() -> Result<Self, String> {
        let lease = |minutes: &str| {
            let seconds = (minutes.parse::<f64>().ok()? * 60.0).round();
            (1.0..=f64::from(limits::LEASE_SECONDS)).contains(&seconds).then_some(seconds as u32)
        };
        let lease = variable("TASK_CLAIM_TTL_MINUTES", "a number of minutes, from one second's worth to 1440", lease)?;
        let allows_private = variable("CHORUS_WEBHOOK_ALLOW_PRIVATE", "true or false", |text| text.parse().ok())?;
        Ok(Self {
            default_lease_seconds: lease.unwrap_or(limits::DEFAULT_LEASE_SECONDS),
            address_guard: AddressGuard { allows_private: allows_private == Some(true) },
            ..Self::default()
        })
    }
}

fn variable<T>(name: &str, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>, String> {
    let text = std::env::var(name).ok().filter(|text| !text.is_empty());
    text.map(|text| parse(text.trim()).ok_or_else(|| format!("{name} is `{text}`; it must be {wanted}"))).transpose()
}
