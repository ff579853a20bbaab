//! One click: as it is seen, as it is stored, and as it is shown.

use std::borrow::Cow;
use std::hash::Hasher;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher24;

use crate::limits::clicks::TEXT_BYTES;
use crate::model::agent::{Browser, Device, Os};
use crate::model::ids::LinkId;
use crate::model::time::Timestamp;

/// The columns that are stored as a dictionary and a code for each click, in their stored order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    /// The link's number in 7 bytes, most significant first.
    Link,
    /// The country in 2 bytes (zeros if unknown), then the city.
    Place,
    Referrer,
    Source,
    /// A byte each for bot, device, system, browser, QR, and the variant's number plus one. They
    /// occur in few combinations, so one column serves all six.
    Traits,
}

pub const COLUMNS: usize = 5;

/// What clicks can be filtered and ranked by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dimension {
    Link,
    Country,
    City,
    Device,
    Os,
    Browser,
    Referrer,
    UtmSource,
    Qr,
    Variant,
}

impl Dimension {
    pub fn column(self) -> Column {
        match self {
            Self::Link => Column::Link,
            Self::Country | Self::City => Column::Place,
            Self::Referrer => Column::Referrer,
            Self::UtmSource => Column::Source,
            Self::Device | Self::Os | Self::Browser | Self::Qr | Self::Variant => Column::Traits,
        }
    }

    /// This dimension's bytes within a value of its column.
    pub fn part(self, value: &[u8]) -> &[u8] {
        let part = match self {
            Self::Link | Self::Referrer | Self::UtmSource => Some(value),
            Self::Country => value.get(..2).filter(|code| *code != [0, 0]),
            Self::City => value.get(2..),
            Self::Device => value.get(1..2),
            Self::Os => value.get(2..3),
            Self::Browser => value.get(3..4),
            Self::Qr => value.get(4..5),
            Self::Variant => value.get(5..6),
        };
        part.unwrap_or_default()
    }

    /// Those bytes as the API writes them. What is unknown is the empty string.
    pub fn text(self, part: &[u8]) -> Cow<'_, str> {
        match (self, code(part)) {
            (Self::Link, _) => link_of(part).to_string().into(),
            (Self::Device, code) => Device::from_code(code).as_str().into(),
            (Self::Os, code) => Os::from_code(code).as_str().into(),
            (Self::Browser, code) => Browser::from_code(code).as_str().into(),
            (Self::Qr, 0) => "false".into(),
            (Self::Qr, _) => "true".into(),
            (Self::Variant, 0) => "".into(),
            (Self::Variant, code) => (code - 1).to_string().into(),
            _ => String::from_utf8_lossy(part),
        }
    }
}

fn code(part: &[u8]) -> u8 {
    part.first().copied().unwrap_or_default()
}

pub fn link_of(value: &[u8]) -> LinkId {
    LinkId(value.iter().fold(0, |number, byte| number << 8 | u64::from(*byte)))
}

pub fn is_bot(traits: &[u8]) -> bool {
    code(traits) != 0
}

/// A keyed hash, cut to the 48 bits in which a visitor is stored.
pub fn visitor_hash(key: &[u8; 16], parts: &[&[u8]]) -> u64 {
    let mut hasher = SipHasher24::new_with_key(key);
    for part in parts {
        hasher.write(part);
        hasher.write_u8(0xff);
    }
    hasher.finish() >> 16
}

/// A click in its stored form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stored<'a> {
    pub time: Timestamp,
    pub visitor: u64,
    pub values: [&'a [u8]; COLUMNS],
}

/// One visit to a link. What is not known is the empty string.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Click<Text: Default + Serialize = String> {
    pub time: Timestamp,
    pub link_id: LinkId,
    #[serde(default)]
    pub bot: bool,
    #[serde(default)]
    pub country: Text,
    #[serde(default)]
    pub city: Text,
    #[serde(default)]
    pub device: Device,
    #[serde(default)]
    pub os: Os,
    #[serde(default)]
    pub browser: Browser,
    /// The host of the page that held the link.
    #[serde(default)]
    pub referrer: Text,
    #[serde(default)]
    pub utm_source: Text,
    /// Whether the visit came from the link's QR code.
    #[serde(default)]
    pub qr: bool,
    /// The number of the variant that the visitor was sent to.
    #[serde(default)]
    pub variant: Option<u8>,
    /// The same number for one visitor throughout a UTC day, and unrelated on any other day.
    #[serde(default)]
    pub visitor: u64,
}

impl<Text: Default + Serialize + AsRef<str>> Click<Text> {
    /// Lends the stored form, which is put together on the stack.
    pub fn stored<T>(&self, take: impl FnOnce(&Stored<'_>) -> T) -> T {
        let [_, link @ ..] = self.link_id.0.to_be_bytes();
        let country: [u8; 2] = self.country.as_ref().as_bytes().try_into().unwrap_or_default();
        let city = clipped(self.city.as_ref()).as_bytes();
        let mut place = [0; 2 + TEXT_BYTES];
        for (slot, byte) in place.iter_mut().zip(country.iter().chain(city)) {
            *slot = *byte;
        }
        let traits = [
            self.bot.into(),
            self.device as u8,
            self.os as u8,
            self.browser as u8,
            self.qr.into(),
            self.variant.map_or(0, |number| number.saturating_add(1)),
        ];
        let values = [
            &link,
            place.get(..2 + city.len()).unwrap_or_default(),
            clipped(self.referrer.as_ref()).as_bytes(),
            clipped(self.utm_source.as_ref()).as_bytes(),
            &traits,
        ];
        take(&Stored { time: self.time, visitor: self.visitor, values })
    }
}

/// As much of the text as is stored.
pub fn clipped(text: &str) -> &str {
    text.get(..text.floor_char_boundary(TEXT_BYTES)).unwrap_or_default()
}

impl From<Stored<'_>> for Click {
    fn from(stored: Stored<'_>) -> Self {
        let [link, place, referrer, source, traits] = stored.values;
        let text = |of: Dimension, value| of.text(of.part(value)).into_owned();
        Self {
            time: stored.time,
            link_id: link_of(link),
            bot: is_bot(traits),
            country: text(Dimension::Country, place),
            city: text(Dimension::City, place),
            device: Device::from_code(code(Dimension::Device.part(traits))),
            os: Os::from_code(code(Dimension::Os.part(traits))),
            browser: Browser::from_code(code(Dimension::Browser.part(traits))),
            referrer: text(Dimension::Referrer, referrer),
            utm_source: text(Dimension::UtmSource, source),
            qr: code(Dimension::Qr.part(traits)) != 0,
            variant: code(Dimension::Variant.part(traits)).checked_sub(1),
            visitor: stored.visitor,
        }
    }
}
