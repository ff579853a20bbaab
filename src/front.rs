//! Sends a request to the API or down the redirect path.

use crate::cold::apart;
use crate::http::{Request, Response};
use crate::isolate::App;
use crate::model::host::UrlParts;
use crate::model::slug::{Reserved, first_segment};
use crate::{api, redirect};

pub async fn answer(app: &App, request: &dyn Request) -> Response {
    let Some(mut url) = UrlParts::of(request.url()) else { return Response::empty(400) };
    // The runtime passes the host on as it was sent, capitals and all.
    let (host, origin);
    if url.host.bytes().any(|byte| byte.is_ascii_uppercase()) {
        (host, origin) = (url.host.to_ascii_lowercase(), url.origin.to_ascii_lowercase());
        (url.host, url.origin) = (&host, &origin);
    }
    match Reserved::of(first_segment(url.path)) {
        Some(Reserved::Api) => apart(api::answer(app, request, url)).await,
        _ => redirect::answer(app, request, url).await,
    }
}
