//! The secret part of an API key.

use std::fmt;

use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An API key in the clear. It has no `Display`, so it can't slip into a log line.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Secret(String);

impl Secret {
    /// No other key has a full stop in it.
    const FOR_RUN: &str = "cho_run.";

    pub fn generate() -> Self {
        Self(format!("{}{}", crate::domain::KEY_PREFIX, URL_SAFE_NO_PAD.encode(crate::random_bytes::<32>())))
    }

    pub fn for_run() -> Self {
        Self(Self::generate().0.replacen("cho_", Self::FOR_RUN, 1))
    }

    pub(crate) fn is_for_run(secret: &str) -> bool {
        secret.starts_with(Self::FOR_RUN)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(…)")
    }
}
