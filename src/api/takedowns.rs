//! `/v1/admin/links` and `/v1/admin/takedowns`: any tenant's link, by its short URL.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::frame::{Access, Call, Json, Query, Route, route};
use super::links::view;
use crate::accounts::tenants::{self, Tenant};
use crate::links::find;
use crate::links::intent::{Edit, Intent};
use crate::links::link::Takedown;
use crate::links::view::LinkView;
use crate::links::write::Writer;
use crate::model::label::Description;
use crate::problem::Problem;

pub const ROUTES: &[Route] = &[
    route!(Get "/v1/admin/links", Access::Operator, find_link, "Find any tenant's link by its short URL"),
    route!(Post "/v1/admin/takedowns", Access::Operator, take_down_link, "Take a link down
        It answers 410. Its tenant can neither change it nor use its slugs again."),
    route!(Delete "/v1/admin/takedowns", Access::Operator, reinstate_link, "Lift a takedown"),
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ShortUrl {
    /// The short URL as it was reported.
    url: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewTakedown {
    /// The short URL as it was reported.
    url: String,
    /// The tenant can read it.
    reason: Option<Description>,
}

#[derive(Serialize, JsonSchema)]
struct FoundLink {
    tenant: Tenant,
    link: LinkView,
}

async fn reach(
    call: &Call<'_>,
    short_url: &str,
    edit: Option<Edit>,
) -> Result<Json<FoundLink>, Problem> {
    let (tenant, id) = find::by_short_url(call.app, call.settings, short_url).await?;
    let tenant = tenants::get(call.app, &tenant).await?;
    let link = match edit {
        Some(edit) => {
            Writer { tenant: &tenant, ..call.writer()? }
                .write_one(Intent::edit(id, edit))
                .await?
                .link
        }
        None => find::one(call.app, &tenant.id, id).await?,
    };
    Ok(Json(FoundLink { link: view(call, &tenant.id, link).await?, tenant }))
}

async fn find_link(
    call: &Call<'_>,
    Query(query): Query<ShortUrl>,
) -> Result<Json<FoundLink>, Problem> {
    reach(call, &query.url, None).await
}

async fn take_down_link(
    call: &Call<'_>,
    Json(new): Json<NewTakedown>,
) -> Result<Json<FoundLink>, Problem> {
    reach(call, &new.url, Some(Edit::TakeDown(Some(Takedown { reason: new.reason })))).await
}

async fn reinstate_link(
    call: &Call<'_>,
    Query(query): Query<ShortUrl>,
) -> Result<Json<FoundLink>, Problem> {
    reach(call, &query.url, Some(Edit::TakeDown(None))).await
}
