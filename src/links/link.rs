//! A link as it is stored, and the record that it makes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::destination::Destination;
use crate::model::host::Host;
use crate::model::ids::{LinkId, TenantId};
use crate::model::key::Key;
use crate::model::label::{Description, Tag, Title};
use crate::model::record::{
    Card, Extras, Metadata, Record, RedirectStatus, Standing, flag, is_default,
};
use crate::model::rule::Rule;
use crate::model::secret::PasswordHash;
use crate::model::slug::Slug;
use crate::model::split::{Numbering, Variant};
use crate::model::time::Timestamp;

#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub id: LinkId,
    pub version: u32,
    pub doc: Doc,
    pub password: Option<PasswordHash>,
    /// Whether any of its records is dirty.
    pub propagating: bool,
}

/// The JSON in `links.doc`, which history copies. Every field but the first few is left out at its
/// default, and is named so that the default is false or empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Doc {
    pub slug: Slug,
    pub url: Destination,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    #[serde(default, skip_serializing_if = "is_default")]
    pub aliases: Vec<Slug>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub domain: Option<Host>,
    /// The domain's setting, which cannot change while this link is on it and not deleted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub case_sensitive: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub title: Option<Title>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tags: Vec<Tag>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub disabled: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub deleted: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub takedown: Option<Takedown>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub redirect_status: RedirectStatus,
    #[serde(default, skip_serializing_if = "is_default")]
    pub starts_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub expires_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fallback_url: Option<Destination>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub drops_query: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub forward_path: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rules: Vec<Rule>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub variants: Vec<Variant>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub numbering: Numbering,
    /// The version that set the password, so that history can show a change without the hash.
    #[serde(default, skip_serializing_if = "is_default")]
    pub password_version: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub max_clicks: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub card: Option<Card>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub untracked: bool,
    /// Clicks that the link had in another shortener.
    #[serde(default, skip_serializing_if = "is_default")]
    pub imported_clicks: u64,
    /// What it had used of its cap there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub used_clicks: u32,
}

/// The operator's decision that a link must not redirect. Its tenant cannot undo it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Takedown {
    pub reason: Option<Description>,
}

/// `scheduled` is before `starts_at`; `blocked` is taken down by the operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "LinkStatus")]
pub enum Status {
    Active,
    Scheduled,
    Expired,
    Disabled,
    Blocked,
    Deleted,
}

impl Doc {
    pub fn new(slug: Slug, now: Timestamp) -> Self {
        Self {
            slug,
            url: Destination::default(),
            created_at: now,
            updated_at: now,
            aliases: Vec::new(),
            domain: None,
            case_sensitive: false,
            title: None,
            tags: Vec::new(),
            disabled: false,
            deleted: false,
            takedown: None,
            redirect_status: RedirectStatus::default(),
            starts_at: None,
            expires_at: None,
            fallback_url: None,
            drops_query: false,
            forward_path: false,
            rules: Vec::new(),
            variants: Vec::new(),
            numbering: Numbering::default(),
            password_version: None,
            max_clicks: None,
            card: None,
            untracked: false,
            imported_clicks: 0,
            used_clicks: 0,
        }
    }

    /// The status, leaving the clock aside. It is the column `links.state`.
    pub fn state(&self) -> Status {
        match self {
            Self { deleted: true, .. } => Status::Deleted,
            Self { takedown: Some(_), .. } => Status::Blocked,
            Self { disabled: true, .. } => Status::Disabled,
            _ => Status::Active,
        }
    }

    pub fn status(&self, now: Timestamp) -> Status {
        match self.state() {
            Status::Active if self.expires_at.is_some_and(|expiry| now >= expiry) => {
                Status::Expired
            }
            Status::Active if self.starts_at.is_some_and(|start| now < start) => Status::Scheduled,
            state => state,
        }
    }

    /// The slug, then the aliases.
    pub fn slugs(&self) -> impl Iterator<Item = &Slug> {
        std::iter::once(&self.slug).chain(&self.aliases)
    }

    pub fn key_of(&self, slug: &Slug) -> Key {
        Key::of_slug(self.domain.as_ref(), self.case_sensitive, slug)
    }

    pub fn keys(&self) -> Vec<Key> {
        self.slugs().map(|slug| self.key_of(slug)).collect()
    }

    /// Everywhere that the link can send a visitor, each with the name of its field.
    pub fn destinations(&self) -> Vec<(String, &Destination)> {
        let rules = self
            .rules
            .iter()
            .enumerate()
            .map(|(index, rule)| (format!("rules[{index}].url"), &rule.url));
        let variants = self
            .variants
            .iter()
            .enumerate()
            .map(|(index, variant)| (format!("variants[{index}].url"), &variant.url));
        let fallback = self.fallback_url.iter().map(|url| ("fallback_url".to_owned(), url));
        std::iter::once(("url".to_owned(), &self.url))
            .chain(rules)
            .chain(variants)
            .chain(fallback)
            .collect()
    }
}

impl Link {
    /// What each of the link's keys holds. It depends on what is stored, and never on the clock.
    pub fn record(&self, tenant: &TenantId, suspended: bool) -> Record {
        let doc = &self.doc;
        let tombstone = |standing| {
            // The paths below a forwarding link are gone with it, and not unknown.
            let mut record = Record::tombstone(tenant, self.id.0, standing);
            record.metadata.flags = if doc.forward_path { flag::FORWARDS_PATH } else { 0 };
            record
        };
        match doc.state() {
            // Deleting a link that was taken down must not free its slug.
            _ if doc.takedown.is_some() => return tombstone(Standing::Blocked),
            Status::Deleted => return tombstone(Standing::Deleted),
            Status::Disabled => return tombstone(Standing::Disabled),
            _ => {}
        }
        let flags = [
            (doc.drops_query, flag::DROPS_QUERY),
            (doc.forward_path, flag::FORWARDS_PATH),
            (doc.untracked, flag::UNTRACKED),
        ];
        let metadata = Metadata {
            tenant: tenant.clone(),
            expires_at_millis: doc.expires_at.map(Timestamp::millis),
            number: self.id.0,
            flags: flags.into_iter().filter(|(set, _)| *set).map(|(_, flag)| flag).sum(),
            redirect_status: doc.redirect_status,
            ..Metadata::default()
        };
        let extras = Extras {
            rules: doc.rules.clone(),
            variants: doc.variants.clone(),
            variant_numbers: doc.numbering.numbers.clone(),
            password: self.password.clone(),
            max_clicks: doc.max_clicks,
            used_clicks: doc.used_clicks,
            starts_at: doc.starts_at,
            fallback_url: doc.fallback_url.clone(),
            card: doc.card.clone(),
            ..Extras::default()
        };
        Record::live(metadata, Some(doc.url.clone()), extras, suspended)
    }
}
