//! `/v1/tenants`.

use super::frame::input::ByName;
use super::frame::{Access, Call, Created, Json, Path, Query, Route, route};
use crate::accounts::tenants::{self, NewTenant, Tenant, TenantPatch};
use crate::links::restamp;
use crate::model::ids::TenantId;
use crate::model::page::Page;
use crate::problem::Problem;

pub const ROUTES: &[Route] = &[
    route!(Post "/v1/tenants", Access::Operator, create_tenant, "Create a tenant"),
    route!(Get "/v1/tenants", Access::Operator, list_tenants, "List tenants"),
    route!(Get "/v1/tenants/{id}", Access::Operator, get_tenant, "Get a tenant"),
    route!(Patch "/v1/tenants/{id}", Access::Operator, update_tenant, "Rename, limit, suspend or resume a tenant"),
];

async fn create_tenant(
    call: &Call<'_>,
    Json(new): Json<NewTenant>,
) -> Result<Created<Tenant>, Problem> {
    tenants::create(call.app, new).await.map(Created)
}

async fn list_tenants(
    call: &Call<'_>,
    Query(page): Query<ByName>,
) -> Result<Json<Page<Tenant>>, Problem> {
    tenants::list(call.app, &page.prefix, &page.cursor, page.limit.on(call.settings.plan))
        .await
        .map(Json)
}

async fn get_tenant(call: &Call<'_>, Path(id): Path<TenantId>) -> Result<Json<Tenant>, Problem> {
    tenants::get(call.app, &id).await.map(Json)
}

async fn update_tenant(
    call: &Call<'_>,
    (Path(id), Json(patch)): (Path<TenantId>, Json<TenantPatch>),
) -> Result<Json<Tenant>, Problem> {
    let tenant = tenants::update(call.app, &id, patch).await?;
    if !tenant.propagating {
        return Ok(Json(tenant));
    }
    restamp::begin(call.app, &id).await?;
    tenants::get(call.app, &id).await.map(Json)
}
