//! A link as its owner sees it, with what has been counted for it.

use schemars::JsonSchema;
use serde::Serialize;

use super::link::{Link, Status, Takedown};
use crate::clicks::ClickStore;
use crate::isolate::settings::Settings;
use crate::model::destination::Destination;
use crate::model::host::Host;
use crate::model::ids::LinkId;
use crate::model::label::{Tag, Title};
use crate::model::record::{Card, RedirectStatus};
use crate::model::rule::Rule;
use crate::model::slug::Slug;
use crate::model::split::Variant;
use crate::model::time::Timestamp;
use crate::ports::Fault;

/// What this instance has counted for a link. A new link has the default.
#[derive(Clone, Copy, Default)]
pub struct Counted {
    clicks: u64,
    slots: u64,
}

impl Counted {
    /// In the order of `links`. Caps are asked about only if one of the links has one.
    pub async fn of_each(store: ClickStore<'_>, links: &[Link]) -> Result<Vec<Self>, Fault> {
        let all: Vec<LinkId> = links.iter().map(|link| link.id).collect();
        let capped = links.iter().filter_map(|link| link.doc.max_clicks.map(|_| link.id));
        let capped: Vec<LinkId> = capped.collect();
        let totals = if all.is_empty() { Vec::new() } else { store.totals(all).await? };
        let slots = if capped.is_empty() { Vec::new() } else { store.slots_taken(capped).await? };
        let mut slots = slots.into_iter();
        let counted = |(link, clicks): (&Link, u64)| Self {
            clicks,
            slots: link.doc.max_clicks.and_then(|_| slots.next()).unwrap_or(0),
        };
        Ok(links.iter().zip(totals).map(counted).collect())
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Link")]
pub struct LinkView {
    pub id: LinkId,
    pub slug: Slug,
    pub aliases: Vec<Slug>,
    /// Null for the default domain.
    pub domain: Option<Host>,
    pub short_url: String,
    pub url: Destination,
    pub title: Option<Title>,
    pub tags: Vec<Tag>,
    pub status: Status,
    pub takedown: Option<Takedown>,
    pub redirect_status: RedirectStatus,
    pub starts_at: Option<Timestamp>,
    pub expires_at: Option<Timestamp>,
    pub fallback_url: Option<Destination>,
    pub forward_query: bool,
    pub forward_path: bool,
    pub rules: Vec<Rule>,
    pub variants: Vec<Variant>,
    /// The number by which figures name each of `variants`. Absent while that is its index.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variant_numbers: Vec<u8>,
    pub has_password: bool,
    pub max_clicks: Option<u32>,
    /// How much of `max_clicks` is gone. It need not be `clicks`: a cap counts from when it is set.
    /// Null without a cap, and while the click store cannot be reached.
    pub used_clicks: Option<u64>,
    pub card: Option<Card>,
    pub track: bool,
    /// Clicks by people, ever. Null while the click store cannot be reached.
    pub clicks: Option<u64>,
    /// Rises with each change. Send it as `If-Match` to change only the link that you saw.
    pub version: u32,
    /// True until KV has been seen to hold the link as it is now, which takes about three minutes.
    pub propagating: bool,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl LinkView {
    /// `counted` is `None` if the click store was not asked, or did not answer.
    pub fn new(link: Link, counted: Option<Counted>, settings: &Settings, now: Timestamp) -> Self {
        let doc = link.doc;
        Self {
            id: link.id,
            short_url: settings.short_url(doc.domain.as_ref(), &doc.slug),
            status: doc.status(now),
            slug: doc.slug,
            aliases: doc.aliases,
            domain: doc.domain,
            url: doc.url,
            title: doc.title,
            tags: doc.tags,
            takedown: doc.takedown,
            redirect_status: doc.redirect_status,
            starts_at: doc.starts_at,
            expires_at: doc.expires_at,
            fallback_url: doc.fallback_url,
            forward_query: !doc.drops_query,
            forward_path: doc.forward_path,
            rules: doc.rules,
            variants: doc.variants,
            variant_numbers: doc.numbering.numbers,
            has_password: doc.password_version.is_some(),
            max_clicks: doc.max_clicks,
            used_clicks: doc
                .max_clicks
                .and(counted)
                .map(|counted| counted.slots.saturating_add(doc.used_clicks.into())),
            card: doc.card,
            track: !doc.untracked,
            clicks: counted.map(|counted| counted.clicks.saturating_add(doc.imported_clicks)),
            version: link.version,
            propagating: link.propagating,
            created_at: doc.created_at,
            updated_at: doc.updated_at,
        }
    }
}
