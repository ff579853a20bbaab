//! Answers for paths that are no link: a domain's root, its files, and junk.

use super::pages;
use super::visit::Visit;
use crate::http::Response;
use crate::model::forwarding::forward;
use crate::model::record::{Extras, Record};
use crate::model::slug::Reserved;
use crate::model::visitor::Visitor;

/// Preview bots obey this file, so it must let them reach the links.
const ROBOTS: &str = "User-agent: *\nDisallow: /v1/\nDisallow: /app/\n";
/// Served as static assets, so it never reaches the Worker.
const DASHBOARD: &str = "/app/";

/// Picks one of a domain's app files.
type AppFile = fn(&Extras) -> &Option<String>;

fn app_file(path: &str) -> Option<AppFile> {
    let name = path.strip_prefix(".well-known/");
    if Reserved::of(name.unwrap_or(path)) == Some(Reserved::AppleAppFile) {
        Some(|extras| &extras.apple_app_file)
    } else if name == Some("assetlinks.json") {
        Some(|extras| &extras.android_app_file)
    } else {
        None
    }
}

/// The answer to a path that cannot be a slug, unless it depends on the domain.
pub fn without_storage(path: &str) -> Option<Response> {
    if Reserved::of(path) == Some(Reserved::Robots) {
        return Some(
            Response::bytes(200, "text/plain; charset=utf-8", ROBOTS)
                .cached("public, max-age=86400"),
        );
    }
    (!path.is_empty() && app_file(path).is_none()).then(pages::not_found)
}

pub fn without_link(visit: &Visit<'_>, domain: Option<&Record>) -> Response {
    let path = visit.url.path;
    let Some(domain) = domain else {
        return if path.is_empty() {
            Response::redirect(302, DASHBOARD.into())
        } else {
            pages::not_found()
        };
    };
    let response = match app_file(path) {
        Some(pick) => {
            domain.extras.as_deref().and_then(|extras| pick(extras).as_deref()).map(|file| {
                Response::bytes(200, "application/json", file).cached("public, max-age=300")
            })
        }
        None => domain
            .without_link(path)
            .map(|url| Response::redirect(302, forward(url, "", visit.query()))),
    };
    response.unwrap_or_else(pages::not_found)
}
