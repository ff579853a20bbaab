//! Finds links by id, by slug and by short URL.

use serde::Deserialize;

use super::link::Link;
use super::store::{self, link_columns};
use crate::isolate::App;
use crate::isolate::settings::Settings;
use crate::model::host::{Host, UrlParts};
use crate::model::ids::{LinkId, TenantId};
use crate::model::key::Key;
use crate::model::record::flag;
use crate::model::site::Site;
use crate::model::slug::Slug;
use crate::ports::{Fault, Param, sql};
use crate::problem::Problem;
use crate::routing::chain::resolve;
use crate::routing::survey::Survey;

/// The tenant's links among `ids`, in no particular order.
pub async fn many(app: &App, tenant: &TenantId, ids: &[LinkId]) -> Result<Vec<Link>, Problem> {
    store::links_from(&app.platform.query(store::select(tenant, ids)).await?)
}

pub async fn one(app: &App, tenant: &TenantId, id: LinkId) -> Result<Link, Problem> {
    many(app, tenant, &[id]).await?.pop().ok_or_else(|| Problem::not_found("link"))
}

/// What a link's short URL is made of.
#[derive(Deserialize)]
pub struct Address {
    pub number: u64,
    pub domain: Option<Host>,
    pub slug: Slug,
}

/// Unlike [`many`], this fetches little, however large the links are.
pub async fn addresses(
    app: &App,
    tenant: &TenantId,
    ids: &[LinkId],
) -> Result<Vec<Address>, Fault> {
    let text = "SELECT number, domain, doc ->> 'slug' AS slug FROM links
        WHERE tenant = ?1 AND number IN (SELECT value FROM json_each(?2))";
    let numbers: Vec<u64> = ids.iter().map(|id| id.0).collect();
    app.platform.query(sql!(text, tenant.as_str(), Param::json(&numbers))).await?.all()
}

/// The tenant's links that last held any of `keys`, and those among `ids`.
pub async fn by_keys(
    app: &App,
    tenant: &TenantId,
    keys: &[Key],
    ids: &[LinkId],
) -> Result<Vec<Link>, Fault> {
    let text = concat!(
        "SELECT ",
        link_columns!(),
        " FROM links WHERE tenant = ?1 AND number IN (
            SELECT value FROM json_each(?3) UNION ALL
            SELECT metadata ->> 'n' FROM json_each(?2) AS wanted
            CROSS JOIN records ON records.key = wanted.value WHERE metadata ->> 't' = ?1)"
    );
    let numbers: Vec<u64> = ids.iter().map(|id| id.0).collect();
    let select = sql!(text, tenant.as_str(), Param::json(keys), Param::json(&numbers));
    Ok(store::links_within(&app.platform.query(select).await?)?.0)
}

/// The tenant's links that last held `slug` on any of its domains.
pub(super) async fn by_slug(
    app: &App,
    tenant: &TenantId,
    slug: &Slug,
) -> Result<Vec<LinkId>, Fault> {
    #[derive(Deserialize)]
    struct Holder {
        number: u64,
    }
    let select = sql!(
        "SELECT metadata ->> 'n' AS number FROM records WHERE metadata ->> 't' = ?1 AND key IN (
           SELECT ?2 UNION ALL
           SELECT 'link@' || host || ':' || iif(site.metadata ->> 'f' & ?5, ?3, ?4)
           FROM domains CROSS JOIN records AS site ON site.key = 'domain:' || host WHERE tenant = ?1)",
        tenant.as_str(),
        Key::link(None, &slug.canonical(false)).as_str(),
        &*slug.canonical(true),
        &*slug.canonical(false),
        flag::CASE_SENSITIVE,
    );
    let holders: Vec<Holder> = app.platform.query(select).await?.all()?;
    Ok(holders.into_iter().map(|holder| LinkId(holder.number)).collect())
}

/// The link that a visit to `short_url` would reach, whoever's it is. For the operator alone.
pub async fn by_short_url(
    app: &App,
    settings: &Settings,
    short_url: &str,
) -> Result<(TenantId, LinkId), Problem> {
    let text = short_url.trim();
    let text = if text.contains("://") { text.to_owned() } else { format!("https://{text}") };
    let url = url::Url::parse(&text).map(String::from).unwrap_or_default();
    let url = UrlParts::of(&url).ok_or_else(|| Problem::invalid("url", "must be a short URL"))?;
    let find = |survey: &mut Survey| {
        let default_host = settings.default_host.as_ref();
        let record = Site::needs_record(default_host, url.host)
            .then(|| survey.record(&Key::domain(url.host)))
            .flatten();
        match Site::of(default_host, url.host, record) {
            Site::Default => resolve(survey, None, url.path),
            Site::Registered(domain) => resolve(survey, Some((url.host, &domain)), url.path),
            Site::Nowhere => None,
        }
    };
    let (record, _) =
        Survey::default().settle(app, find).await?.ok_or_else(|| Problem::not_found("link"))?;
    Ok((record.metadata.tenant.clone(), record.link()))
}
