//! Names and capabilities. Both are kept in lower case, so comparing them ignores case.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::limits::NAME_CHARS;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(inline, extend("x-chorus" = "name", "minLength" = 1, "maxLength" = NAME_CHARS))]
pub struct Name(String);

impl Name {
    /// Starts the names that stand for people on GitHub.
    pub const GITHUB_PREFIX: &str = "github@";

    /// The actor of whatever the server does by itself. No identity can take this name.
    pub fn system() -> Self {
        Self::known("system")
    }

    pub fn default_role() -> Self {
        Self::known("agent")
    }

    /// The first set-up makes this and the two below.
    pub fn first_admin() -> Self {
        Self::known("admin")
    }

    pub fn first_ring() -> Self {
        Self::known("dev")
    }

    pub fn first_role() -> Self {
        Self::known("operator")
    }

    pub(crate) fn known(name: &'static str) -> Self {
        Self(name.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Name {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_safe_in_a_path = text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "._@-".contains(letter));
        if !is_safe_in_a_path || text.len() > NAME_CHARS {
            return Err("must be a name: up to 64 of a-z, 0-9, `.`, `_`, `@` and `-`, starting with a letter or digit");
        }
        Ok(Self(text.to_ascii_lowercase()))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(inline, extend("x-chorus" = "capability", "minLength" = 1, "maxLength" = NAME_CHARS))]
pub struct Capability(String);

impl Capability {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Capability {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        if text.is_empty() || text.chars().count() > NAME_CHARS || text.contains(|c: char| c.is_control() || c == ',') {
            return Err("must be one capability of 1 to 64 characters, with no comma or control character");
        }
        Ok(Self(text))
    }
}
