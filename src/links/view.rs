//! A link as its owner sees it.

use schemars::JsonSchema;
use serde::Serialize;

use super::link::{Link, Status, Takedown};
use crate::isolate::settings::Settings;
use crate::model::destination::Destination;
use crate::model::host::Host;
use crate::model::ids::LinkId;
use crate::model::label::{Tag, Title};
use crate::model::record::{Card, RedirectStatus};
use crate::model::rule::{Rule, Variant};
use crate::model::slug::Slug;
use crate::model::time::Timestamp;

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
    #[schemars(with = "Vec<Rule<String>>")]
    pub rules: Vec<Rule>,
    #[schemars(with = "Vec<Variant<String>>")]
    pub variants: Vec<Variant>,
    pub has_password: bool,
    pub max_clicks: Option<u32>,
    #[schemars(with = "Option<Card<String>>")]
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
    /// `counted` is the number of clicks that this instance has counted, if it is known.
    pub fn new(link: Link, counted: Option<u64>, settings: &Settings, now: Timestamp) -> Self {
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
            has_password: doc.password_version.is_some(),
            max_clicks: doc.max_clicks,
            card: doc.card,
            track: !doc.untracked,
            clicks: counted.map(|counted| counted.saturating_add(doc.imported_clicks)),
            version: link.version,
            propagating: link.propagating,
            created_at: doc.created_at,
            updated_at: doc.updated_at,
        }
    }
}
