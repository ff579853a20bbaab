//! A KV record: all that a visit needs to know of a link or a domain.
//!
//! The value is the destination as a plain string. Only a record with more to say adds a newline
//! and JSON, so a plain link parses nothing but its metadata.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::destination::Destination;
use super::ids::{LinkId, TenantId};
use super::label::{Description, Title};
use super::rule::Rule;
use super::secret::PasswordHash;
use super::split::{Variant, number_at};
use super::text::Invalid;
use super::time::Timestamp;

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Active,
    /// Behind a password, a cap or a start time.
    Gated,
    Disabled,
    #[default]
    Deleted,
    /// Taken down by the operator.
    Blocked,
    /// Its tenant is suspended.
    Suspended,
    /// Written by a later release, and so refused.
    #[serde(other)]
    Unknown,
}

/// The bits of the metadata's `f`. A plain link has none.
pub mod flag {
    /// Which of `active` and `gated` a suspended record goes back to.
    pub const GATED: u32 = 1;
    pub const DROPS_QUERY: u32 = 2;
    pub const FORWARDS_PATH: u32 = 4;
    pub const UNTRACKED: u32 = 8;
    pub const CASE_SENSITIVE: u32 = 16;
}

/// 301, 302, 307 or 308.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "u16")]
#[schemars(extend("enum" = [301, 302, 307, 308]))]
pub struct RedirectStatus(u16);

impl Default for RedirectStatus {
    fn default() -> Self {
        Self(302)
    }
}

impl TryFrom<u16> for RedirectStatus {
    type Error = Invalid;

    fn try_from(status: u16) -> Result<Self, Invalid> {
        matches!(status, 301 | 302 | 307 | 308)
            .then_some(Self(status))
            .ok_or(Invalid::new("must be 301, 302, 307 or 308"))
    }
}

impl RedirectStatus {
    pub fn code(self) -> u16 {
        self.0
    }

    pub fn is_permanent(self) -> bool {
        matches!(self.0, 301 | 308)
    }

    pub fn keeps_method(self) -> bool {
        matches!(self.0, 307 | 308)
    }
}

/// KV allows 1,024 bytes of metadata, so nothing here has an unbounded length.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metadata {
    #[serde(rename = "t")]
    pub tenant: TenantId,
    #[serde(rename = "s")]
    pub standing: Standing,
    #[serde(rename = "e", default, skip_serializing_if = "is_default")]
    pub expires_at_millis: Option<i64>,
    #[serde(rename = "n", default, skip_serializing_if = "is_default")]
    pub number: u64,
    /// Rises with each write of the key, and is never below the time of that write.
    #[serde(rename = "r", default)]
    pub revision: i64,
    #[serde(rename = "f", default, skip_serializing_if = "is_default")]
    pub flags: u32,
    #[serde(rename = "c", default, skip_serializing_if = "is_default")]
    pub redirect_status: RedirectStatus,
}

/// What preview bots show in place of the destination's own title, description and image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("minProperties" = 1))]
pub struct Card<Url = Destination> {
    pub title: Option<Title>,
    pub description: Option<Description>,
    pub image_url: Option<Url>,
}

/// The JSON after the newline.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extras {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Rule>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variants: Vec<Variant>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variant_numbers: Vec<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password: Option<PasswordHash>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_clicks: Option<u32>,
    /// What the link had used of its cap before it was imported.
    #[serde(skip_serializing_if = "is_default")]
    pub used_clicks: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub starts_at: Option<Timestamp>,
    /// For a link, where to go once it is over. For a domain, where unknown slugs go.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback_url: Option<Destination>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub card: Option<Card>,
    /// A domain's `apple-app-site-association`, as JSON text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub apple_app_file: Option<String>,
    /// A domain's `assetlinks.json`, as JSON text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub android_app_file: Option<String>,
}

impl Extras {
    /// The visits that the cap allows on this instance, if there is a cap.
    pub fn slots(&self) -> Option<u64> {
        Some(self.max_clicks?.saturating_sub(self.used_clicks).into())
    }

    #[inline(never)]
    fn decode(json: &str) -> Option<Box<Self>> {
        serde_json::from_str(json).ok()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub metadata: Metadata,
    /// A link's destination or a domain's root. A record that leads nowhere has none.
    pub url: Option<Destination>,
    pub extras: Option<Box<Extras>>,
}

impl Record {
    /// A record that leads somewhere. It is `gated` exactly when its extras say so.
    pub fn live(
        mut metadata: Metadata,
        url: Option<Destination>,
        extras: Extras,
        suspended: bool,
    ) -> Self {
        let gated =
            extras.password.is_some() || extras.max_clicks.is_some() || extras.starts_at.is_some();
        metadata.flags |= if gated { flag::GATED } else { 0 };
        metadata.standing = match (suspended, gated) {
            (true, _) => Standing::Suspended,
            (false, true) => Standing::Gated,
            (false, false) => Standing::Active,
        };
        Self { metadata, url, extras: (!is_default(&extras)).then(|| Box::new(extras)) }
    }

    /// A record that leads nowhere and keeps its key for its tenant.
    pub fn tombstone(tenant: &TenantId, number: u64, standing: Standing) -> Self {
        let metadata = Metadata { tenant: tenant.clone(), standing, number, ..Metadata::default() };
        Self { metadata, ..Self::default() }
    }

    /// `None` if the two do not make a whole record.
    pub fn decode(value: &str, metadata: &str) -> Option<Self> {
        let metadata: Metadata = serde_json::from_str(metadata).ok()?;
        let (url, extras) = match value.split_once('\n') {
            _ if metadata.standing == Standing::Unknown => ("", None),
            Some((url, extras)) => (url, Some(Extras::decode(extras)?)),
            // A gate that has lost its terms must not open.
            None if metadata.standing == Standing::Gated => return None,
            None => (value, None),
        };
        let url = if url.is_empty() { None } else { Some(Destination::from_stored(url)?) };
        Some(Self { metadata, url, extras })
    }

    pub fn encode_value(&self) -> String {
        let url = self.url.as_ref().map_or("", Destination::as_str);
        match &self.extras {
            Some(extras) => format!("{url}\n{}", serde_json::to_string(extras).unwrap_or_default()),
            None => url.to_owned(),
        }
    }

    pub fn encode_metadata(&self) -> String {
        serde_json::to_string(&self.metadata).unwrap_or_default()
    }

    pub fn link(&self) -> LinkId {
        LinkId(self.metadata.number)
    }

    pub fn has(&self, flag: u32) -> bool {
        self.metadata.flags & flag != 0
    }

    pub fn takes_tail(&self) -> bool {
        self.has(flag::FORWARDS_PATH)
    }

    pub fn is_deleted(&self) -> bool {
        self.metadata.standing == Standing::Deleted
    }

    /// Whether a link's record has the destination that its standing calls for. A domain, which has
    /// no number, needs none.
    pub fn is_whole(&self) -> bool {
        let redirects = matches!(self.metadata.standing, Standing::Active | Standing::Gated);
        !redirects || self.url.is_some() || self.metadata.number == 0
    }

    /// A domain that changed hands keeps its last owner's tombstones, which then mean nothing.
    pub fn belongs_on(&self, domain: &Self) -> bool {
        self.metadata.tenant == domain.metadata.tenant
    }

    /// Where a domain sends a path that is no link of its own.
    pub fn without_link(&self, path: &str) -> Option<&Destination> {
        if path.is_empty() {
            self.url.as_ref().or(self.fallback_url())
        } else {
            self.fallback_url()
        }
    }

    /// Roughly what the record holds on the heap.
    pub fn heap_bytes(&self) -> usize {
        let extras = self.extras.as_deref().map_or(0, |extras| {
            let text = serde_json::to_string(extras).map_or(0, |text| text.len());
            size_of::<Extras>() + extras.rules.len() * size_of::<Rule>() + 4 * text
        });
        self.url.as_ref().map_or(0, |url| url.as_str().len()) + extras
    }

    pub fn variant_number(&self, index: usize) -> Option<u8> {
        Some(number_at(&self.extras.as_ref()?.variant_numbers, index))
    }

    pub fn fallback_url(&self) -> Option<&Destination> {
        self.extras.as_ref()?.fallback_url.as_ref()
    }

    /// Everywhere that a link can send a visitor.
    pub fn destinations(&self) -> impl Iterator<Item = &Destination> {
        let more = self.extras.iter().flat_map(|extras| {
            let rules = extras.rules.iter().map(|rule| &rule.url);
            rules
                .chain(extras.variants.iter().map(|variant| &variant.url))
                .chain(&extras.fallback_url)
        });
        self.url.iter().chain(more)
    }
}
