//! `/v1/keys`.

use super::frame::input::Paging;
use super::frame::{Access, Call, Created, Json, NoContent, Path, Query, Route, route};
use crate::accounts::keys::{self, ApiKey, IssuedKey, NewKey, Scope};
use crate::model::page::Page;
use crate::problem::Problem;

const ADMIN: Access = Access::Scope(Scope::Admin);

pub const ROUTES: &[Route] = &[
    route!(Post "/v1/keys", ADMIN, create_key, "Create a key"),
    route!(Get "/v1/keys", ADMIN, list_keys, "List the tenant's keys"),
    route!(Delete "/v1/keys/{id}", ADMIN, revoke_key, "Revoke a key
        It fails from the next request on, as do the sign-ins made with it."),
];

async fn create_key(
    call: &Call<'_>,
    Json(new): Json<NewKey>,
) -> Result<Created<IssuedKey>, Problem> {
    keys::create(call.app, call.tenant()?, new).await.map(Created)
}

async fn list_keys(
    call: &Call<'_>,
    Query(page): Query<Paging>,
) -> Result<Json<Page<ApiKey>>, Problem> {
    keys::list(call.app, call.tenant()?, &page.cursor, page.limit.on(call.settings.plan))
        .await
        .map(Json)
}

async fn revoke_key(call: &Call<'_>, Path(id): Path<String>) -> Result<NoContent, Problem> {
    keys::revoke(call.app, call.tenant()?, &id).await.map(|()| NoContent)
}
