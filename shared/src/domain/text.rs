//! Users' text, as it arrives and as records hold it.
//!
//! Short text sits in its record. Long text has an immutable row named by its digest, so that a
//! heartbeat doesn't rewrite a task's body and a receipt can point at the body as it was.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::limits::{INLINE_TEXT_BYTES, LABEL_CHARS, LOCATION_CHARS, PROSE_BYTES, TITLE_CHARS};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(inline, extend("x-chorus" = "prose", "maxLength" = PROSE_BYTES))]
pub struct Prose(pub String);

impl Prose {
    pub fn is_blank(&self) -> bool {
        self.0.trim().is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(inline, extend("minLength" = 1, "maxLength" = TITLE_CHARS))]
pub struct Title(pub String);

// A branch, a commit, a check's name and the like.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[schemars(inline, extend("minLength" = 1, "maxLength" = LABEL_CHARS))]
pub struct Label(pub String);

// A URL or a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[schemars(inline, extend("minLength" = 1, "maxLength" = LOCATION_CHARS))]
pub struct Location(pub String);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(inline, extend("x-chorus" = "json"))]
pub struct Metadata(#[serde(deserialize_with = "from_json_text")] pub Map<String, Value>);

/// It reaches a command as text, because a flattened field can't carry a number of more than 64 bits.
fn from_json_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Map<String, Value>, D::Error> {
    serde_json::from_str(&String::deserialize(deserializer)?).map_err(de::Error::custom)
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Text {
    Inline(String),
    Stored { digest: String, bytes: usize },
}

impl Text {
    /// None for text that sits in its record.
    pub fn digest(&self) -> Option<&str> {
        match self {
            Text::Inline(_) => None,
            Text::Stored { digest, .. } => Some(digest),
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Text::Inline(text) => text.len(),
            Text::Stored { bytes, .. } => *bytes,
        }
    }
}

/// Long texts that have to be written together with the record that points at them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LongTexts(pub Vec<(String, String)>);

impl LongTexts {
    pub fn keep(&mut self, text: &str) -> Text {
        if text.len() <= INLINE_TEXT_BYTES {
            return Text::Inline(text.to_owned());
        }
        let digest = digest(text);
        self.0.push((digest.clone(), text.to_owned()));
        Text::Stored { digest, bytes: text.len() }
    }

    /// Blank prose counts as none.
    pub fn keep_prose(&mut self, prose: Option<&Prose>) -> Option<Text> {
        prose.filter(|prose| !prose.is_blank()).map(|prose| self.keep(&prose.0))
    }
}

/// 144 bits of SHA-256, as 24 characters that are safe in a URL.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(&Sha256::digest(bytes)[..18])
}

/// The size of a value as stored.
pub fn json_bytes(value: &impl Serialize) -> usize {
    to_json(value).len()
}

pub fn to_json(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("every map in Chorus has text keys")
}

macro_rules! display_as_is {
    ($($text:ty),+) => {$(
        impl std::fmt::Display for $text {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str(&self.0)
            }
        }
    )+};
}
display_as_is!(Title, Label, Location);
