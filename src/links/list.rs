//! Lists a tenant's links, newest first. A page examines a bounded window of them, however few
//! match, so it costs the same in a large tenant as in a small one.

use serde::Deserialize;

use super::find;
use super::link::{Link, Status};
use super::store::{link_columns, links_within};
use crate::isolate::App;
use crate::isolate::settings::Settings;
use crate::limits::links::SEARCH_WINDOW;
use crate::model::destination::Policy;
use crate::model::host::{Host, UrlParts};
use crate::model::ids::{LinkId, TenantId};
use crate::model::key::Key;
use crate::model::label::Tag;
use crate::model::page::Page;
use crate::model::slug::{Slug, SlugPath};
use crate::model::text::{folded, name_of};
use crate::ports::{Fault, Param, sql};

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub q: Option<String>,
    pub tag: Option<Tag>,
    /// `None` is every status but `deleted`.
    pub status: Option<Status>,
    pub domain: Option<Host>,
    pub slug: Option<Slug>,
}

/// The page, and then, only if it is not full, the last link of the window that it examined.
/// `$source` yields `links` by `$number`; `$numbers` is the same without the join.
#[rustfmt::skip]
macro_rules! page_query {
    ($source:expr, $number:literal, $numbers:expr) => { concat!(
        "WITH page AS MATERIALIZED (
           SELECT number FROM (
             SELECT ", $number, " AS number, state, domain, starts_at, expires_at, search, keys
             FROM ", $source, " AND ", $number, " < ?2 ORDER BY ", $number, " DESC LIMIT ?3)
           WHERE (?5 IS NULL OR instr(search, ?5) OR instr(search, ?6)
                  OR (?7 IS NOT NULL AND (instr(keys, ?7) OR instr(keys, ?14))))
             AND iif(?8 IS NULL, state <> 'deleted', ?8 = CASE
                   WHEN state <> 'active' THEN state
                   WHEN expires_at <= ?9 THEN 'expired'
                   WHEN starts_at > ?9 THEN 'scheduled' ELSE 'active' END)
             AND (?10 IS NULL OR coalesce(domain, '') = ?10)
           LIMIT ?4 + 1)
         SELECT ", link_columns!(within "?13"), ", (
           SELECT number FROM ", $numbers, " AND number < ?2 ORDER BY number DESC
           LIMIT iif((SELECT count(*) FROM page) > ?4, 0, 1) OFFSET ?3 - 1) AS edge
         FROM (SELECT 1) LEFT JOIN page ON true
         LEFT JOIN links ON links.tenant = ?1 AND links.number = page.number
         ORDER BY links.number DESC"
    ) };
}

const ALL: &str = page_query!(
    "links WHERE tenant = ?1 AND ?11 IS NULL AND ?12 IS NULL",
    "number",
    "links WHERE tenant = ?1"
);
const TAGGED: &str = page_query!(
    "link_tags CROSS JOIN links USING (tenant, number) WHERE tenant = ?1 AND tag = ?11 AND ?12 IS NULL",
    "link_tags.number",
    "link_tags WHERE tenant = ?1 AND tag = ?11"
);
const CHOSEN: &str = page_query!(
    "links WHERE tenant = ?1 AND number IN (SELECT value FROM json_each(?12))
       AND (?11 IS NULL OR EXISTS (SELECT 1 FROM json_each(doc, '$.tags') WHERE value = ?11))",
    "number",
    "links WHERE false"
);

/// The forms in which a search text may stand in a link: as it is, as a destination is stored,
/// and, for a pasted short URL, as a key in JSON with its letter case folded and kept.
fn search_terms(settings: &Settings, text: &str) -> [Option<String>; 4] {
    let url = Policy::default().parse(text).ok();
    let key = |case_sensitive| {
        let url = UrlParts::of(url.as_ref()?.as_str())?;
        let domain = (!settings.is_default_domain(&url)).then_some(url.host);
        let key = Key::link(domain, &SlugPath::parse(url.path)?.whole(case_sensitive)?);
        serde_json::to_string(&key).ok()
    };
    let as_url = url.as_ref().map(|url| folded(url.as_str()).into_owned());
    [Some(folded(text).into_owned()), as_url, key(false), key(true)]
}

pub async fn list(
    app: &App,
    settings: &Settings,
    tenant: &TenantId,
    filter: &Filter,
    before: Option<LinkId>,
    limit: usize,
    max_bytes: usize,
) -> Result<Page<Link>, Fault> {
    let chosen = match &filter.slug {
        Some(slug) => Param::json(
            &find::by_slug(app, tenant, slug).await?.iter().map(|id| id.0).collect::<Vec<_>>(),
        ),
        None => Param::Null,
    };
    let text = match (&filter.slug, &filter.tag) {
        (Some(_), _) => CHOSEN,
        (None, Some(_)) => TAGGED,
        (None, None) => ALL,
    };
    let q = filter.q.as_deref().map(str::trim).filter(|q| !q.is_empty());
    let [as_typed, as_url, as_key, as_cased_key] =
        q.map(|q| search_terms(settings, q)).unwrap_or_default();
    let domain = filter
        .domain
        .as_ref()
        .map(|host| if settings.is_default_host(host) { "" } else { host.as_str() });
    let select = sql!(
        text,
        tenant.as_str(),
        before.unwrap_or(LinkId::END).0,
        SEARCH_WINDOW.on(settings.plan),
        limit,
        as_typed,
        as_url,
        as_key,
        filter.status.map(|status| name_of(&status)),
        app.now(),
        domain,
        filter.tag.as_ref().map(Tag::as_str),
        chosen,
        max_bytes,
        as_cased_key,
    );
    let rows = app.platform.query(select).await?;

    // An empty page is one row that has only the edge.
    #[derive(Default, Deserialize)]
    struct Extent {
        number: Option<u64>,
        edge: Option<u64>,
    }
    let Extent { number, edge } = rows.first()?.unwrap_or_default();
    let (links, is_cut) = if number.is_some() { links_within(&rows)? } else { Default::default() };
    let end = if is_cut { links.last().map(|link| link.id) } else { edge.map(LinkId) };
    let mut page = Page::of(links, limit, |link| link.id.to_string());
    page.next_cursor = page.next_cursor.or(end.map(|end| end.to_string()));
    if let Some(slug) = &filter.slug {
        // The record of an alias that was removed still names its link.
        page.data.retain(|link| link.doc.keys().contains(&link.doc.key_of(slug)));
    }
    Ok(page)
}
