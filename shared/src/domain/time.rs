//! An instant, to the millisecond: RFC 3339 on the wire.

use std::{borrow::Cow, fmt, str::FromStr};

use jiff::Timestamp;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    /// 9999-12-30, the last day that every RFC 3339 reader takes.
    const LAST: i64 = 253_402_128_000_000;

    pub fn from_millis(millis: i64) -> Self {
        Self(millis.clamp(0, Self::LAST))
    }

    pub fn millis(self) -> i64 {
        self.0
    }

    pub fn plus_seconds(self, seconds: u32) -> Self {
        self.plus_millis(i64::from(seconds) * 1000)
    }

    pub fn plus_millis(self, millis: i64) -> Self {
        Self::from_millis(self.0 + millis)
    }

    pub fn seconds_since(self, earlier: Time) -> i64 {
        (self.0 - earlier.0) / 1000
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:.3}", Timestamp::from_millisecond(self.0).map_err(|_| fmt::Error)?)
    }
}

impl FromStr for Time {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let instant: Timestamp = text.parse().map_err(
            |_| "must be an RFC 3339 time with an offset, such as 2030-01-31T09:00:00Z, before the year 9999 ends",
        )?;
        Ok(Self::from_millis(instant.as_millisecond()))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl JsonSchema for Time {
    fn schema_name() -> Cow<'static, str> {
        "Time".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": "date-time"})
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Period {
    pub from: Time,
    pub until: Time,
}

/// Reads whole seconds, or a duration such as `90s`, `15m` or `1h30m`.
pub fn seconds_in(text: &str) -> Option<u32> {
    text.parse().ok().or_else(|| duration_in(text))
}

/// As [`seconds_in`], but a number needs its unit.
pub fn duration_in(text: &str) -> Option<u32> {
    let duration = text.parse::<jiff::Span>().ok()?.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?;
    duration.as_secs().try_into().ok().filter(|_| duration.subsec_nanos() == 0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn durations_are_whole_seconds() {
        let cases =
            [("90s", Some(90)), ("15m", Some(900)), ("1h30m", Some(5400)), ("1.5h", Some(5400)), ("2d", Some(172_800))];
        for (text, expected) in
            cases.into_iter().chain([("500ms", None), ("-5m", None), ("1 month", None), ("soon", None)])
        {
            assert_eq!(super::duration_in(text), expected, "{text}");
        }
    }
}
