//! Follows destinations through our own links, as a visitor would, to find cycles.

use std::rc::Rc;

use super::survey::Survey;
use crate::isolate::cache::Known;
use crate::isolate::settings::Settings;
use crate::limits::links::{CHAIN_HOPS, CHAIN_WIDTH};
use crate::model::Set;
use crate::model::destination::Destination;
use crate::model::forwarding::forward;
use crate::model::host::{UrlParts, is_domain_name};
use crate::model::key::Key;
use crate::model::record::{Record, flag};
use crate::model::slug::SlugPath;
use crate::problem::{Code, Problem};

/// The link that `path` names on a domain, and the tail that it forwards. `None` is the default.
pub fn resolve<'a>(
    survey: &mut Survey,
    domain: Option<(&str, &Record)>,
    path: &'a str,
) -> Option<(Rc<Record>, &'a str)> {
    let path = SlugPath::parse(path)?;
    let case_sensitive = domain.is_some_and(|(_, record)| record.has(flag::CASE_SENSITIVE));
    let mut find = |slug: &str| -> Known {
        let record = survey.record(&Key::link(domain.map(|(host, _)| host), slug));
        record.filter(|record| domain.is_none_or(|(_, domain)| record.belongs_on(domain)))
    };
    if let Some(record) = path.whole(case_sensitive).and_then(|slug| find(&slug)) {
        return Some((record, ""));
    }
    let (first, tail) = path.forward(case_sensitive)?;
    Some((find(&first).filter(|record| record.takes_tail())?, tail))
}

/// Where this instance could send a visitor of `url`.
fn next_hops(survey: &mut Survey, settings: &Settings, url: &str) -> Vec<Rc<str>> {
    let Some(url) = UrlParts::of(url) else { return Vec::new() };
    let domain = if settings.is_default_domain(&url) {
        None
    } else if let Some(domain) = is_domain_name(url.host).then(|| survey.domain(url.host)).flatten()
    {
        Some(domain)
    } else {
        return Vec::new();
    };
    match (resolve(survey, domain.as_deref().map(|domain| (url.host, domain)), url.path), &domain) {
        (Some((link, tail)), _) => link.destinations().map(|to| forward(to, tail, "")).collect(),
        (None, Some(domain)) => {
            domain.without_link(url.path).map(Destination::shared).into_iter().collect()
        }
        (None, None) => Vec::new(),
    }
}

/// Refuses a destination from which a visitor might never get out, given the survey's plan.
pub fn check(
    survey: &mut Survey,
    settings: &Settings,
    field: &str,
    start: &Destination,
) -> Result<(), Problem> {
    let mut urls = Set::from_iter([start.shared()]);
    for _ in 0..CHAIN_HOPS {
        urls = urls.iter().flat_map(|url| next_hops(survey, settings, url)).collect();
        if urls.is_empty() {
            return Ok(());
        }
        if urls.len() > CHAIN_WIDTH {
            let cause =
                format!("leads through short links that branch to more than {CHAIN_WIDTH} places");
            return Err(Problem::of_field(Code::Cycle, field, cause));
        }
    }
    let cause =
        format!("leads round a cycle of short links, or through more than {CHAIN_HOPS} in a row");
    Err(Problem::of_field(Code::Cycle, field, cause))
}

/// Refuses a destination on this instance for a link that forwards paths. Each tail leads to
/// another place, so [`check`] could not tell whether one of them comes back.
pub fn check_forwarding(
    survey: &mut Survey,
    settings: &Settings,
    field: &str,
    start: &Destination,
) -> Result<(), Problem> {
    let is_own = UrlParts::of(start.as_str()).is_some_and(|url| {
        settings.is_default_domain(&url)
            || is_domain_name(url.host) && survey.domain(url.host).is_some()
    });
    let cause = "cannot be on one of this instance's domains while forward_path is on, since a \
                 forwarded path could lead round a cycle";
    if is_own { Err(Problem::of_field(Code::Cycle, field, cause)) } else { Ok(()) }
}

/// Paths that a link no longer forwards go to its domain's `not_found_url`, which may be one of them.
pub fn check_not_found(
    survey: &mut Survey,
    settings: &Settings,
    host: &str,
) -> Result<(), Problem> {
    let domain = survey.domain(host);
    let Some(url) = domain.as_deref().and_then(Record::fallback_url) else { return Ok(()) };
    check(survey, settings, "not_found_url", url).map_err(|_| {
        let detail =
            format!("The not_found_url of {host} would lead round a cycle. Change it first.");
        Problem::new(Code::Cycle, detail)
    })
}
