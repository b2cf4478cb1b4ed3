//! The server's refusal of a call, as an error whose code callers can test.

use std::fmt;

use chorus_shared::domain::{self, Code};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

#[derive(Debug, Serialize, Deserialize)]
pub struct Refusal {
    /// As text, because a newer server may send a code that this program doesn't know.
    code: String,
    #[serde(default)]
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    request_id: Option<String>,
    #[serde(default)]
    details: Map<String, Value>,
}

impl Refusal {
    /// The refusal behind `error`, if there is one and it has this code.
    pub fn with_code(error: &anyhow::Error, code: Code) -> Option<&Self> {
        error.downcast_ref::<Self>().filter(|refusal| refusal.is(code))
    }

    pub fn is(&self, code: Code) -> bool {
        self.code == code.to_string()
    }

    pub fn detail<Detail: DeserializeOwned>(&self, name: &str) -> Option<Detail> {
        Detail::deserialize(self.details.get(name)?).ok()
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for Refusal {}

impl From<domain::Error> for Refusal {
    fn from(error: domain::Error) -> Self {
        Self { code: error.code.to_string(), message: error.message, request_id: None, details: *error.details }
    }
}

/// Whether the same call might succeed later: it failed for any reason but the server's considered refusal.
pub fn may_pass(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<Refusal>()
        .is_none_or(|refusal| refusal.is(Code::StoreBusy) || refusal.is(Code::RequestTimeout))
}
