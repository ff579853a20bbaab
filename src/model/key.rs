//! The keys of KV and of D1's `records`.

use std::borrow::Borrow;

use serde::{Deserialize, Serialize};

use super::host::Host;
use super::slug::{Slug, first_segment};

/// `link:{slug}`, `link@{host}:{slug}` or `domain:{host}`. A host has no colon and a slug has no
/// `@` or colon, so no slug can spell another domain's key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(String);

impl Key {
    /// The key of a slug in its canonical form. `None` is the default domain.
    pub fn link(domain: Option<&str>, canonical_slug: &str) -> Self {
        Self(match domain {
            None => ["link:", canonical_slug].concat(),
            Some(host) => ["link@", host, ":", canonical_slug].concat(),
        })
    }

    pub fn of_slug(domain: Option<&Host>, case_sensitive: bool, slug: &Slug) -> Self {
        Self::link(domain.map(Host::as_str), &slug.canonical(case_sensitive))
    }

    pub fn domain(host: &str) -> Self {
        Self(["domain:", host].concat())
    }

    pub fn is_of_domain(&self) -> bool {
        self.0.starts_with("domain:")
    }

    /// Takes a key that KV listed, unless something else put it in the namespace.
    pub fn from_listing(name: String) -> Option<Self> {
        ["link:", "link@", "domain:"]
            .iter()
            .any(|prefix| name.starts_with(prefix))
            .then_some(Self(name))
    }

    /// The key of this link's first segment.
    pub fn first_segment(&self) -> Self {
        Self(first_segment(&self.0).to_owned())
    }

    /// The same, unless that is the whole slug.
    pub fn above(&self) -> Option<Self> {
        self.0.contains('/').then(|| self.first_segment())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Key {
    fn borrow(&self) -> &str {
        &self.0
    }
}
