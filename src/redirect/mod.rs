//! The hot path: find the record, decide, answer.
//!
//! It builds no router, parses no URL, and copies from the request only what it reads.

mod count;
mod decide;
pub mod explain;
mod follow;
mod gate;
mod locate;
mod pages;
pub mod rehearsal;
mod site;
pub mod visit;

use crate::http::{Request, Response};
use crate::isolate::App;
use crate::model::host::{UrlParts, is_built_in};
use crate::model::record::Standing;
use crate::model::slug::SlugPath;
use crate::projection::read::Unsure;
#[cfg(test)]
pub use count::with_click;
pub use locate::{Place, place};
use visit::Visit;

pub async fn answer(app: &App, request: &dyn Request, url: UrlParts<'_>) -> Response {
    let visit = Visit::new(request, url, app.now());
    serve(app, &visit).await.unwrap_or_else(|unsure| pages::unsure(&unsure))
}

async fn serve(app: &App, visit: &Visit<'_>) -> Result<Response, Unsure> {
    let path = SlugPath::parse(visit.url.path);
    if path.is_none()
        && let Some(response) = site::without_storage(visit.url.path)
    {
        return Ok(response);
    }
    let place =
        if is_built_in(visit.url.host) { Place::Default } else { place(app, visit).await? };
    let domain = match &place {
        Place::Default => None,
        Place::Registered(domain) if domain.metadata.standing == Standing::Active => {
            Some(&**domain)
        }
        Place::Registered(_) => return Ok(pages::gone()),
        Place::Nowhere => return Ok(pages::not_found()),
    };
    let found = match &path {
        Some(path) => locate::link(app, visit, domain, path).await?,
        None => None,
    };
    let response = match found {
        Some((record, tail)) => follow::follow(app, visit, &record, tail).await,
        None => None,
    };
    Ok(response.unwrap_or_else(|| site::without_link(visit, domain)))
}
