//! The names of tenants and links.

use std::fmt;
use std::rc::Rc;
use std::str::FromStr;

use super::text::{Invalid, string_type, text_type};
use super::time::Timestamp;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TenantId(Rc<str>);

string_type!(TenantId, "a tenant's id", { "pattern": "^[a-z0-9_]{1,32}$", "examples": ["default"] });

impl Default for TenantId {
    /// The tenant that every instance starts with.
    fn default() -> Self {
        Self("default".into())
    }
}

impl FromStr for TenantId {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
        if (1..=32).contains(&text.len()) && text.bytes().all(allowed) {
            Ok(Self(text.into()))
        } else {
            Err(Invalid::new("is not a tenant's id"))
        }
    }
}

/// A link's number within its tenant, below 2^53. It comes from the clock and not from a counter,
/// so it is not given out again after D1 is restored to an earlier day.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(pub u64);

text_type!(LinkId, "a link's id", { "pattern": "^lnk_[01][0-9a-f]{13}$" });

impl LinkId {
    /// Above every id.
    pub const END: Self = Self(1 << 53);

    /// Milliseconds since 2026 and twelve more bits, which lasts until 2095. The random start in
    /// the lower half keeps isolates apart and leaves room for a bulk create to count up.
    pub fn at(now: Timestamp, random: u64) -> Self {
        const EPOCH_MILLIS: i64 = 1_767_225_600_000;
        Self(((now.millis() - EPOCH_MILLIS).max(0) as u64) << 12 | (random % 2048))
    }
}

impl FromStr for LinkId {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        text.strip_prefix("lnk_")
            .and_then(|digits| u64::from_str_radix(digits, 16).ok())
            .map(Self)
            .filter(|id| *id < Self::END && id.to_string() == text)
            .ok_or(Invalid::new("is not a link's id"))
    }
}

impl fmt::Display for LinkId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "lnk_{:014x}", self.0)
    }
}
