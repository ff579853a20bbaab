//! Sends a request to the API or down the redirect path.

use crate::http::{Request, Response};
use crate::isolate::App;
use crate::model::host::UrlParts;
use crate::model::slug::{Reserved, first_segment};
use crate::{api, redirect};

pub async fn answer(app: &App, request: &dyn Request) -> Response {
    let Some(url) = UrlParts::of(request.url()) else { return Response::empty(400) };
    match Reserved::of(first_segment(url.path)) {
        // Boxed, so that a redirect's future does not grow with the API's.
        Some(Reserved::Api) => Box::pin(api::answer(app, request, url)).await,
        _ => redirect::answer(app, request, url).await,
    }
}
