//! Which domain and which link a visit is for.

use std::rc::Rc;

use super::visit::Visit;
use crate::cold::apart;
use crate::isolate::App;
use crate::isolate::cache::Known;
use crate::isolate::settings::default_host;
use crate::model::key::Key;
use crate::model::record::{Record, flag};
use crate::model::site::Site;
use crate::model::slug::SlugPath;
use crate::projection::read::{Probe, Unsure, confirm, probe, read_through};

/// For a host that is not built in.
pub async fn site(app: &App, visit: &Visit<'_>) -> Result<Site, Unsure> {
    let host = visit.url.host;
    // A mistyped DEFAULT_HOST closes the API, which says so. Printed links keep working.
    let default_host = default_host(&*app.platform).ok().flatten();
    let default_host = default_host.as_ref();
    if !Site::needs_record(default_host, host) {
        return Ok(Site::of(default_host, host, None));
    }
    let key = Key::domain(host);
    let known = match probe(app, &key, visit.now).await {
        Probe::Known(known) => known,
        // Where no record means the default domain, finding none is not fruitless.
        probe => apart(confirm(app, &key, probe, default_host.map(|_| visit.client()))).await?,
    };
    Ok(Site::of(default_host, host, known))
}

/// The link's record, and the part of the path that it forwards.
pub async fn link<'a>(
    app: &App,
    visit: &Visit<'_>,
    domain: Option<&Record>,
    path: &SlugPath<'a>,
) -> Result<Option<(Rc<Record>, &'a str)>, Unsure> {
    let case_sensitive = domain.is_some_and(|domain| domain.has(flag::CASE_SENSITIVE));
    let key = |slug: &str| Key::link(domain.map(|_| visit.url.host), slug);
    let here =
        |known: Known| known.filter(|record| domain.is_none_or(|domain| record.belongs_on(domain)));

    let mut unsure = Vec::new();
    if let Some(whole) = path.whole(case_sensitive).map(|slug| key(&slug)) {
        match probe(app, &whole, visit.now).await {
            Probe::Known(known) => {
                if let Some(record) = here(known) {
                    return Ok(Some((record, "")));
                }
            }
            probe => unsure.push(Candidate {
                key: whole,
                tail: "",
                kv_failed: matches!(probe, Probe::KvFailed),
            }),
        }
    }
    let (mut forwarder, mut is_in_kv) = (None, false);
    if let Some((first, tail)) = path.forward(case_sensitive).map(|(slug, tail)| (key(&slug), tail))
    {
        match probe(app, &first, visit.now).await {
            Probe::Known(known) => {
                forwarder =
                    here(known).filter(|record| record.takes_tail()).map(|record| (record, tail));
                is_in_kv = app.isolate.cache.borrow().is_from_kv(&first, visit.now);
            }
            probe => unsure.push(Candidate {
                key: first,
                tail,
                kv_failed: matches!(probe, Probe::KvFailed),
            }),
        }
    }
    let kv_failed = unsure.iter().any(|candidate| candidate.kv_failed);
    // KV's word that the whole path is no slug is taken here, or each forwarded visit would ask D1.
    // It holds only while KV has the forwarder, which is withdrawn if a slug below cannot be written.
    if unsure.is_empty() || (forwarder.is_some() && is_in_kv && !kv_failed) {
        for candidate in unsure {
            app.isolate.cache.borrow_mut().note_not_in_kv(&candidate.key, visit.now);
        }
        return Ok(forwarder);
    }

    let keys: Vec<&Key> = unsure.iter().map(|candidate| &candidate.key).collect();
    // Most such paths are no slug, so the visit is forwarded if D1 cannot be asked.
    let can_forward = forwarder.is_some() && !kv_failed;
    let budget = if can_forward { &app.isolate.below_budget } else { &app.isolate.budget };
    let found = match apart(read_through(app, &keys, budget, Some(visit.client()))).await {
        Ok(found) => found,
        Err(_) if can_forward => return Ok(forwarder),
        Err(_) if kv_failed => return Err(Unsure::Unavailable),
        Err(unsure) => return Err(unsure),
    };
    let mut links = found
        .into_iter()
        .zip(&unsure)
        .filter_map(|(known, candidate)| Some((here(known)?, candidate.tail)));
    Ok(links.find(|(record, tail)| tail.is_empty() || record.takes_tail()).or(forwarder))
}

/// A key that only D1 can settle.
struct Candidate<'a> {
    key: Key,
    tail: &'a str,
    kv_failed: bool,
}
