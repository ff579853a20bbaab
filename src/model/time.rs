//! An instant, to the millisecond.

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, Datelike, SecondsFormat};

use super::text::{Invalid, text_type};
pub use crate::limits::{DAY, HOUR, MINUTE, SECOND};

/// Milliseconds since 1970. In JSON it is RFC 3339: any offset in, UTC out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

text_type!(Timestamp, "an RFC 3339 time such as 2031-05-31T09:00:00Z", { "format": "date-time" });

impl Timestamp {
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    pub const fn millis(self) -> i64 {
        self.0
    }

    pub const fn plus(self, millis: i64) -> Self {
        Self(self.0.saturating_add(millis))
    }

    /// Whole UTC days since 1970. Cloudflare's daily caps reset when this changes.
    pub const fn day(self) -> i64 {
        self.0.div_euclid(DAY)
    }

    pub const fn next_midnight(self) -> Self {
        Self((self.day() + 1) * DAY)
    }
}

impl FromStr for Timestamp {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let time = DateTime::parse_from_rfc3339(text.trim()).map_err(|_| {
            Invalid::new("must be an RFC 3339 time with an offset, such as 2031-05-31T09:00:00Z")
        })?;
        let time = Self(time.timestamp_millis());
        // An offset can carry a time into a year that RFC 3339 cannot write.
        match DateTime::from_timestamp_millis(time.0).map(|utc| utc.year()) {
            Some(1..=9999) => Ok(time),
            _ => Err(Invalid::new("must lie between the years 1 and 9999")),
        }
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = DateTime::from_timestamp_millis(self.0).unwrap_or_default();
        out.write_str(&time.to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}
