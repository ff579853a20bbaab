//! `/v1/links/{id}/qr`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::frame::{Access, Call, Output, Path, Query, Route, route};
use crate::accounts::keys::Scope;
use crate::http::Response;
use crate::limits::links::{DEFAULT_QR_PIXELS, MAX_QR_PIXELS, QR_CONTRAST};
use crate::links::find;
use crate::model::forwarding::QR_MARK;
use crate::model::ids::LinkId;
use crate::model::qr::{Colour, Qr};
use crate::ports::Fault;
use crate::problem::Problem;

pub const ROUTES: &[Route] =
    &[route!(Get "/v1/links/{id}/qr", Access::Scope(Scope::LinksRead), get_link_qr,
    "Get a link's QR code
     It holds the short URL with `?qr=1`, so that scans show in the figures.")];

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Format {
    #[default]
    Svg,
    Png,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct QrQuery {
    /// `svg` by default.
    format: Format,
    /// The side in pixels, 512 by default. It needs two for each module of the code.
    #[schemars(range(min = 58, max = MAX_QR_PIXELS))]
    size: Option<u32>,
    /// Black by default. It must be clearly darker than the background.
    foreground: Option<Colour>,
    /// White by default.
    background: Option<Colour>,
}

struct Image(Format, Qr);

impl Output for Image {
    fn respond(self) -> Result<Response, Problem> {
        Ok(match self.0 {
            Format::Svg => Response::bytes(200, "image/svg+xml", self.1.svg()),
            Format::Png => {
                Response::bytes(200, "image/png", self.1.png().ok_or_else(Fault::malformed)?)
            }
        })
    }

    #[cfg(test)]
    fn describe(operation: &mut super::frame::operation::Operation<'_>) {
        operation.answer(200, &["image/svg+xml", "image/png"]);
    }
}

async fn get_link_qr(
    call: &Call<'_>,
    (Path(id), Query(query)): (Path<LinkId>, Query<QrQuery>),
) -> Result<Image, Problem> {
    let (foreground, background) =
        (query.foreground.unwrap_or(Colour::BLACK), query.background.unwrap_or(Colour::WHITE));
    if foreground.brightness() + QR_CONTRAST > background.brightness() {
        return Err(Problem::invalid(
            "foreground",
            "must be clearly darker than background, or scanners will not read the code",
        ));
    }
    let doc = find::one(call.app, call.tenant()?, id).await?.doc;
    let text = format!("{}?{QR_MARK}", call.settings.short_url(doc.domain.as_ref(), &doc.slug));
    let pixels = query.size.unwrap_or(DEFAULT_QR_PIXELS);
    let qr = Qr::new(&text, pixels, foreground, background).ok_or_else(Fault::malformed)?;
    let least = 2 * qr.modules();
    if !(least..=MAX_QR_PIXELS).contains(&pixels) {
        return Err(Problem::invalid(
            "size",
            format!("must be from {least} to {MAX_QR_PIXELS} for this link"),
        ));
    }
    Ok(Image(query.format, qr))
}
