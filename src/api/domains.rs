//! `/v1/domains`.

use super::frame::input::Paging;
use super::frame::{Access, Call, Created, Json, NoContent, Path, Query, Route, route};
use crate::accounts::keys::Scope;
use crate::domains::{self, Domain, DomainPatch, NewDomain};
use crate::limits::links::DOMAIN_PAGE_ITEMS;
use crate::model::host::Host;
use crate::model::page::Page;
use crate::problem::Problem;

pub const ROUTES: &[Route] = &[
    route!(Post "/v1/domains", Access::Operator, create_domain, "Give a host to a tenant
        The tenant is the one in `X-Tenant`."),
    route!(Get "/v1/domains", Access::Scope(Scope::LinksRead), list_domains, "List the tenant's domains"),
    route!(Get "/v1/domains/{host}", Access::Scope(Scope::LinksRead), get_domain, "Get a domain"),
    route!(Patch "/v1/domains/{host}", Access::Scope(Scope::Admin), update_domain, "Change a domain's settings"),
    route!(Delete "/v1/domains/{host}", Access::Operator, delete_domain, "Take a host back
        Its links must be deleted first."),
];

async fn create_domain(
    call: &Call<'_>,
    Json(new): Json<NewDomain>,
) -> Result<Created<Domain>, Problem> {
    domains::register(call.app, call.settings, &call.caller()?.tenant, new).await.map(Created)
}

async fn list_domains(
    call: &Call<'_>,
    Query(page): Query<Paging>,
) -> Result<Json<Page<Domain>>, Problem> {
    domains::list(
        call.app,
        call.tenant()?,
        &page.cursor,
        page.limit.on(call.settings.plan).min(DOMAIN_PAGE_ITEMS),
    )
    .await
    .map(Json)
}

async fn get_domain(call: &Call<'_>, Path(host): Path<Host>) -> Result<Json<Domain>, Problem> {
    domains::get(call.app, call.tenant()?, &host).await.map(Json)
}

async fn update_domain(
    call: &Call<'_>,
    (Path(host), Json(patch)): (Path<Host>, Json<DomainPatch>),
) -> Result<Json<Domain>, Problem> {
    domains::update(call.app, call.settings, &call.caller()?.tenant, &host, patch).await.map(Json)
}

async fn delete_domain(call: &Call<'_>, Path(host): Path<Host>) -> Result<NoContent, Problem> {
    domains::remove(call.app, &call.caller()?.tenant, &host).await.map(|()| NoContent)
}
