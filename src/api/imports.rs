//! `/v1/imports`: files of links, as jobs that run in the background.

use super::frame::input::Paging;
#[cfg(test)]
use super::frame::operation::Operation;
use super::frame::output::{CSV, download};
use super::frame::{Access, Call, Input, Json, Output, Path, Query, Route, route};
use crate::accounts::keys::Scope;
use crate::accounts::new_id;
use crate::http::{Body, Response};
use crate::limits::transfer::PAGE_IMPORTS;
use crate::model::page::Page;
use crate::problem::Problem;
use crate::transfer::check_size;
use crate::transfer::client::Client;
use crate::transfer::import::job::{self, Import};
use crate::transfer::import::options::Options;
use crate::transfer::order::Order;

const WRITE: Access = Access::Scope(Scope::LinksWrite);

pub const ROUTES: &[Route] = &[
    route!(Post "/v1/imports", WRITE, start_import, "Import a file of links
        The body is the file: CSV, TSV, a list of URLs, JSON or NDJSON, of up to 100 MB and 250,000
        links. The job goes on in the background, and so does a dry run: poll it until it has ended.
        A dry run whose columns need a `mapping` starts as `failed`, and shows them."),
    route!(Get "/v1/imports", WRITE, list_imports, "List imports, newest first
        They are kept for a week after they end."),
    route!(Get "/v1/imports/{id}", WRITE, get_import, "Get an import's progress"),
    route!(Post "/v1/imports/{id}/cancel", WRITE, cancel_import, "Cancel an import
        The links that are in stay. An import that has ended is left as it is."),
    route!(Get "/v1/imports/{id}/failed-rows", WRITE, get_failed_rows, "Download an import's failed rows
        A CSV with each row's line and cause, to mend and import again."),
];

pub(super) fn client(call: &Call<'_>) -> Result<Client, Problem> {
    let (tenant, actor) = (call.tenant()?.clone(), call.caller()?.actor());
    Ok(Client { tenant, actor, origin: call.settings.origin.clone() })
}

/// The body, which is not read here.
struct File;

impl Input for File {
    async fn read(call: &Call<'_>) -> Result<Self, Problem> {
        let length = call.request.header("content-length");
        check_size(length.map_or(0, |length| length.parse().unwrap_or(usize::MAX))).map(|()| Self)
    }

    #[cfg(test)]
    fn describe(operation: &mut Operation<'_>) {
        operation.file_body(true);
    }
}

struct Started {
    id: String,
    json: Body,
}

impl Output for Started {
    fn respond(self) -> Result<Response, Problem> {
        Ok(Response::new(202, "application/json", self.json)
            .with("location", format!("/v1/imports/{}", self.id)))
    }

    #[cfg(test)]
    fn describe(operation: &mut Operation<'_>) {
        operation.json_answer::<crate::transfer::import::upload::StartedImport>(202);
    }
}

struct FailedRows(Body);

impl Output for FailedRows {
    fn respond(self) -> Result<Response, Problem> {
        Ok(download(CSV, "failed-rows.csv", self.0))
    }

    #[cfg(test)]
    fn describe(operation: &mut Operation<'_>) {
        operation.answer(200, &["text/csv"]);
    }
}

async fn start_import(
    call: &Call<'_>,
    (Query(options), File): (Query<Options>, File),
) -> Result<Started, Problem> {
    let id = new_id(call.app, "imp")?;
    let order = Order::Import { id: id.clone(), client: client(call)?, options };
    Ok(Started { id, json: order.send(call.app, Some(call.request)).await? })
}

async fn list_imports(
    call: &Call<'_>,
    Query(page): Query<Paging>,
) -> Result<Json<Page<Import>>, Problem> {
    let limit = page.limit.on(call.settings.plan).min(PAGE_IMPORTS);
    Ok(Json(job::list(call.app, call.tenant()?, &page.cursor, limit).await?))
}

async fn get_import(call: &Call<'_>, Path(id): Path<String>) -> Result<Json<Import>, Problem> {
    Ok(Json(job::get(call.app, call.tenant()?, &id).await?.view()))
}

async fn cancel_import(call: &Call<'_>, Path(id): Path<String>) -> Result<Json<Import>, Problem> {
    Ok(Json(job::cancel(call.app, call.tenant()?, &id).await?.view()))
}

async fn get_failed_rows(call: &Call<'_>, Path(id): Path<String>) -> Result<FailedRows, Problem> {
    let order = Order::FailedRows { id, tenant: call.tenant()?.clone() };
    order.send(call.app, None).await.map(FailedRows)
}
