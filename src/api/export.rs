//! `/v1/export`: a tenant's links as a file.

use super::frame::output::{CSV, NDJSON, download};
use super::frame::{Access, Call, Output, Query, Route, route};
use super::imports::client;
use crate::accounts::keys::Scope;
use crate::http::{Body, Response};
use crate::problem::Problem;
use crate::transfer::export::{ExportQuery, Format};
use crate::transfer::order::Order;

pub const ROUTES: &[Route] = &[
    route!(Get "/v1/export", Access::Scope(Scope::LinksRead), export_links,
    "Export links, newest first
     One request gives up to 250,000 links, or 45,000 on the Free plan, and never more than an
     import takes. For more, send `limit`: the
     file's last line then has the `cursor` of the next part. Only an `admin` key gets password hashes."),
];

struct Exported(Format, Body);

impl Output for Exported {
    fn respond(self) -> Result<Response, Problem> {
        Ok(match self.0 {
            Format::Csv => download(CSV, "links.csv", self.1),
            Format::Ndjson => download(NDJSON, "links.ndjson", self.1),
        })
    }

    #[cfg(test)]
    fn describe(operation: &mut super::frame::operation::Operation<'_>) {
        operation.answer(200, &["text/csv", NDJSON]);
        operation.failures(&[413]);
    }
}

async fn export_links(
    call: &Call<'_>,
    Query(query): Query<ExportQuery>,
) -> Result<Exported, Problem> {
    query.check_fits(call.caller()?.tenant.link_count as usize, call.settings.plan)?;
    let (format, with_hashes) = (query.format, call.caller()?.may(Scope::Admin));
    let order = Order::Export { client: client(call)?, query, with_hashes };
    Ok(Exported(format, order.send(call.app, None).await?))
}
