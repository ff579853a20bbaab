//! The hot path: find the record, decide, answer.
//!
//! It builds no router, parses no URL, and copies from the request only what it reads.

mod count;
mod decide;
mod elsewhere;
pub mod explain;
mod follow;
mod gate;
pub mod locate;
mod pages;
pub mod rehearsal;
pub mod visit;

use crate::http::{Request, Response};
use crate::isolate::App;
use crate::model::host::{UrlParts, is_built_in};
use crate::model::record::Standing;
use crate::model::site::Site;
use crate::model::slug::SlugPath;
use crate::projection::read::Unsure;
#[cfg(test)]
pub use count::Arrival;
use visit::Visit;

pub async fn answer(app: &App, request: &dyn Request, url: UrlParts<'_>) -> Response {
    let visit = Visit::new(request, url, app.now());
    serve(app, &visit).await.unwrap_or_else(|unsure| pages::unsure(&unsure))
}

async fn serve(app: &App, visit: &Visit<'_>) -> Result<Response, Unsure> {
    let path = SlugPath::parse(visit.url.path);
    if path.is_none()
        && let Some(response) = elsewhere::without_storage(visit.url.path)
    {
        return Ok(response);
    }
    let site =
        if is_built_in(visit.url.host) { Site::Default } else { locate::site(app, visit).await? };
    let domain = match &site {
        Site::Default => None,
        Site::Registered(domain) if domain.metadata.standing == Standing::Active => Some(&**domain),
        Site::Registered(_) => return Ok(pages::gone()),
        Site::Nowhere => return Ok(pages::not_found()),
    };
    let found = match &path {
        Some(path) => locate::link(app, visit, domain, path).await?,
        None => None,
    };
    let response = match found {
        Some((record, tail)) => follow::follow(app, visit, &record, tail).await,
        None => None,
    };
    Ok(response.unwrap_or_else(|| elsewhere::without_link(visit, domain)))
}
