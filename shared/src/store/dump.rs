//! The export format: a header line, a line for each row in any order, and a trailer.
//!
//! Each row carries a check of its own, which places damage. The trailer counts and sums them, which finds a lost line.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::{FORMAT_VERSION, Key, Placement, Row};
use crate::domain::{Time, to_json};

type Place = (String, String);

#[derive(Serialize, Deserialize)]
pub struct Header {
    /// The format version of the rows.
    pub chorus_export: u32,
}

impl Header {
    pub fn check(line: &str) -> Result<(), String> {
        match serde_json::from_str::<Self>(line).map_err(|_| "this is not the header of a Chorus export")?.chorus_export
        {
            1..=FORMAT_VERSION => Ok(()),
            other => Err(format!("the export has format {other}, and this Chorus has {FORMAT_VERSION}; upgrade it")),
        }
    }
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trailer {
    pub rows: u64,
    sum: u64,
}

impl Trailer {
    pub fn count(&mut self, line: &Line) {
        self.rows += 1;
        self.sum = (self.sum + line.check) % (1 << CHECK_BITS);
    }
}

/// Few enough for any JSON reader to keep the number whole.
const CHECK_BITS: u32 = 48;

#[serde_with::apply(Option => #[serde(default, skip_serializing_if = "Option::is_none")])]
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Line {
    key: Place,
    data: Box<RawValue>,
    feed: Option<Place>,
    status: Option<Place>,
    work: Option<Place>,
    /// In whole seconds, as DynamoDB keeps it.
    expires: Option<u64>,
    check: u64,
}

impl Line {
    pub fn of(row: Row, placement: Placement) -> serde_json::Result<Self> {
        let place = |key: Key| (key.partition, key.sort);
        let mut line = Self {
            key: place(row.key),
            data: RawValue::from_string(row.data)?,
            feed: placement.feed.map(place),
            status: placement.status.map(place),
            work: placement.work.map(place),
            expires: placement.expires_at.map(|time| time.millis().cast_unsigned().div_ceil(1000)),
            check: 0,
        };
        line.check = line.expected_check();
        Ok(line)
    }

    fn expected_check(&self) -> u64 {
        let digest =
            Sha256::digest(to_json(&(&self.key, &self.data, &self.feed, &self.status, &self.work, self.expires)));
        digest.iter().take(CHECK_BITS as usize / 8).fold(0, |check, byte| check << 8 | u64::from(*byte))
    }

    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let line: Self = serde_json::from_str(text).map_err(|_| "this is not a whole row")?;
        if line.check == line.expected_check() {
            Ok(line)
        } else {
            Err("this row has been changed since it was exported")
        }
    }

    pub fn into_parts(self) -> (Key, String, Placement) {
        let key = |(partition, sort)| Key { partition, sort };
        let expires_at = self.expires.map(|seconds| Time::from_millis(seconds.saturating_mul(1000).cast_signed()));
        let placement =
            Placement { feed: self.feed.map(key), status: self.status.map(key), work: self.work.map(key), expires_at };
        (key(self.key), self.data.get().to_owned(), placement)
    }
}
