//! The API under `/v1`. Each file holds one resource's routes; its handlers parse, call and answer.

mod bulk;
mod click_filters;
mod clicks;
mod domains;
mod dry_run;
mod export;
mod frame;
mod imports;
mod keyed;
mod keys;
mod links;
#[cfg(test)]
mod openapi;
mod projection;
mod qr;
mod service;
mod session;
mod stats;
mod tags;
mod takedowns;
mod tenants;

#[cfg(test)]
pub use frame::access::cookie;
use frame::output::problem_response;
use frame::{Call, Route, access};

use crate::http::{Method, Request, Response};
use crate::isolate::App;
use crate::isolate::settings::Settings;
use crate::model::host::{UrlParts, is_built_in};
use crate::model::site::Site;
use crate::problem::{Code, Problem};
use crate::redirect::locate;
use crate::redirect::visit::Visit;

/// Of two paths that fit, the earlier wins: `/v1/links/bulk` stands before `/v1/links/{id}`.
const RESOURCES: &[&[Route]] = &[
    bulk::ROUTES,
    links::ROUTES,
    dry_run::ROUTES,
    qr::ROUTES,
    stats::ROUTES,
    clicks::ROUTES,
    tags::ROUTES,
    imports::ROUTES,
    export::ROUTES,
    domains::ROUTES,
    keys::ROUTES,
    session::ROUTES,
    tenants::ROUTES,
    takedowns::ROUTES,
    projection::ROUTES,
    service::ROUTES,
];

fn routes() -> impl Iterator<Item = &'static Route> {
    RESOURCES.iter().copied().flatten()
}

/// Any page may call with a bearer key. Credentials are not allowed, so no page can use the cookie.
pub async fn answer(app: &App, request: &dyn Request, url: UrlParts<'_>) -> Response {
    let response = match request.method() {
        Method::Options => preflight(),
        _ => dispatch(app, request, url).await.unwrap_or_else(|problem| refuse(app, problem)),
    };
    let bookmark = app.platform.bookmark();
    bookmark
        .into_iter()
        .fold(response, |response, bookmark| response.with("x-d1-bookmark", bookmark))
        .with("access-control-allow-origin", "*")
        .with("access-control-expose-headers", "*")
}

fn preflight() -> Response {
    Response::empty(204)
        .with("access-control-allow-methods", "GET, POST, PATCH, DELETE")
        .with(
            "access-control-allow-headers",
            "authorization, content-type, idempotency-key, if-match, x-tenant",
        )
        .with("access-control-max-age", "86400")
}

fn refuse(app: &App, problem: Problem) -> Response {
    if let Some(cause) = &problem.cause {
        app.platform.log("request_failed", &cause.to_string());
    }
    problem_response(problem).with("x-request-id", app.platform.request_id())
}

async fn dispatch(
    app: &App,
    request: &dyn Request,
    url: UrlParts<'_>,
) -> Result<Response, Problem> {
    let settings = &Settings::read(&*app.platform, url.origin)?;
    let (path, path_parameter) = routes()
        .find_map(|route| Some((route.path, route.fit(url.path)?)))
        .ok_or_else(|| Problem::not_found("route"))?;
    let method = if request.method() == Method::Head { Method::Get } else { request.method() };
    let here = || routes().filter(|route| route.path == path);
    let Some(route) = here().find(|route| route.method == method) else {
        let allowed = here().map(|route| route.method.name()).collect::<Vec<_>>().join(", ");
        let problem = Problem::new(Code::MethodNotAllowed, format!("This route takes {allowed}."));
        return Ok(refuse(app, problem).with("allow", allowed));
    };
    let caller = access::admit(app, settings, request, route.access).await?;
    if caller.is_some() && settings.default_host.is_none() && !is_built_in(url.host) {
        require_default_domain(app, request, url).await?;
    }
    (route.run)(&Call { app, settings, request, url, path_parameter, caller }).await
}

/// With no `DEFAULT_HOST`, short URLs are made from the address of the request. On a registered
/// domain they would come out wrong.
async fn require_default_domain(
    app: &App,
    request: &dyn Request,
    url: UrlParts<'_>,
) -> Result<(), Problem> {
    match locate::site(app, &Visit::new(request, url, app.now())).await {
        Ok(Site::Default) => Ok(()),
        Ok(_) => Err(Problem::new(
            Code::NotFound,
            "The API is on the default domain. With DEFAULT_HOST set it is on this one too.",
        )),
        Err(_) => Err(Problem::new(Code::Unavailable, "Storage failed. Try again.").retry_after(1)),
    }
}
