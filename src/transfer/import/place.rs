//! Where a row's link belongs: its domain, and the slugs that lead to it.

use serde::{Deserialize, Serialize};

use super::field::Field;
use super::row::{Row, refusal};
use crate::isolate::settings::Settings;
use crate::model::Map;
use crate::model::destination::Destination;
use crate::model::host::Host;
use crate::model::key::Key;
use crate::model::secret::{digest, encode};
use crate::model::slug::Slug;
use crate::model::text::Invalid;
use crate::problem::Problem;
use crate::transfer::spelling::{items, list};

/// The domains that links can go to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Domains {
    /// The tenant's, each with whether it is case-sensitive.
    pub own: Map<String, bool>,
    /// The one that the sender chose for every link.
    pub chosen: Option<Host>,
    /// Whether a row for some other domain fails. If not, it goes to the default domain.
    pub is_strict: bool,
}

pub struct Place {
    pub domain: Option<Host>,
    pub case_sensitive: bool,
    /// The slug, then the aliases. With none, a slug is generated.
    pub slugs: Vec<Slug>,
    pub url: Destination,
    /// The host that the row names, if the link will not be on it.
    pub left: Option<Host>,
}

/// `https://host/slug`, `host/slug`, `/slug` or `slug`.
fn short_url(text: &str) -> Result<(Option<Host>, Slug), Invalid> {
    let (has_scheme, rest) = text.split_once("://").map_or((false, text), |(_, rest)| (true, rest));
    let (first, path) = rest.split_once('/').unwrap_or((rest, ""));
    let (host, path) = match has_scheme || first.contains(['.', ':']) {
        true => (first.split(':').next().and_then(|host| host.parse().ok()), path),
        false => (None, rest),
    };
    match path.trim_matches('/') {
        "" => Err(Invalid::new("has no slug. A domain's own address is set as its root_url")),
        path => Ok((host, path.parse()?)),
    }
}

/// A slug's cell may hold a path or a whole short URL too.
fn slug(text: &str) -> Result<(Option<Host>, Slug), Invalid> {
    match text.contains("://") {
        true => short_url(text),
        false => Ok((None, text.strip_prefix('/').unwrap_or(text).parse()?)),
    }
}

impl Place {
    pub fn of(row: &Row, domains: &Domains, settings: &Settings) -> Result<Self, Problem> {
        if row.get(Field::ExtraCells).is_some() {
            let cause = "are left over: the row has more cells than there are columns. Put quotes round any cell that contains the delimiter";
            return Err(refusal(Field::ExtraCells, Invalid::new(cause)));
        }
        let url = row.read(Field::Url, |text| match text.contains(['\n', '\r', '\t']) {
            // The URL parser would drop them, and join two URLs into one.
            true => Err(Invalid::new("must be one URL on one line")),
            false => settings.policy.parse(text),
        });
        let url = url?.ok_or_else(|| Problem::invalid("url", "is required"))?;

        let customs =
            |cell: &str| items(cell, &[',', ';', '|', ' ', '\n']).map(short_url).collect();
        let mut named: Vec<_> = row.read(Field::Slug, slug)?.into_iter().collect();
        let has_slug = !named.is_empty();
        named.extend(row.read::<Vec<_>>(Field::CustomUrl, customs)?.unwrap_or_default());
        let short = row.read(Field::ShortUrl, short_url);
        // Beside a slug, the short URL only tells the domain.
        let short = if has_slug { short.unwrap_or_default() } else { short? };
        let host = named.iter().chain(&short).find_map(|(host, _)| host.clone());
        named.extend(short.filter(|_| !has_slug));
        let mut slugs: Vec<Slug> = named.into_iter().map(|(_, slug)| slug).collect();
        let aliases = |cell: &str| list(cell)?.iter().map(|alias| alias.parse()).collect();
        slugs.extend(row.read::<Vec<Slug>>(Field::Aliases, aliases)?.unwrap_or_default());

        let domain =
            |cell: &str| cell.rsplit("://").next().unwrap_or(cell).trim_end_matches('/').parse();
        // Shlink's word for its default domain.
        let host = row
            .read(Field::Domain, domain)?
            .filter(|host: &Host| host.as_str() != "default")
            .or(host);
        let wanted = domains
            .chosen
            .as_ref()
            .or(host.as_ref())
            .filter(|host| !settings.is_default_host(host));
        let case_sensitive = wanted.and_then(|host| domains.own.get(host.as_str())).copied();
        let domain = wanted.filter(|_| case_sensitive.is_some()).cloned();
        let left = wanted.filter(|_| domain.is_none()).cloned();
        if let Some(host) = left.as_ref().filter(|_| domains.is_strict) {
            let cause = format!(
                "{host} is not one of this tenant's domains: register it, or choose another with domain="
            );
            return Err(Problem::invalid("domain", cause));
        }
        Ok(Self { domain, case_sensitive: case_sensitive == Some(true), slugs, url, left })
    }

    pub fn key_of(&self, slug: &Slug) -> Key {
        Key::of_slug(self.domain.as_ref(), self.case_sensitive, slug)
    }

    /// What a row with no slug is known by, from one import to the next.
    pub fn fingerprint(&self) -> Option<String> {
        let domain = self.domain.as_ref().map_or("", Host::as_str);
        let hash = || digest(&[domain.as_bytes(), self.url.as_str().as_bytes()]);
        self.slugs.is_empty().then(|| encode(hash().get(..15).unwrap_or_default()))
    }
}
