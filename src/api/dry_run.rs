//! `/v1/links/{id}/dry-run`: where a described visitor would go, and why.

use super::frame::{Access, Call, Json, Path, Route, route};
use crate::accounts::keys::Scope;
use crate::links::find;
use crate::model::ids::LinkId;
use crate::problem::Problem;
use crate::redirect::explain::{DescribedVisit, Explanation, explain};

pub const ROUTES: &[Route] =
    &[route!(Post "/v1/links/{id}/dry-run", Access::Scope(Scope::LinksRead), dry_run_link,
    "See where a visitor would go
     Nothing is counted and no click of a cap is used.")];

async fn dry_run_link(
    call: &Call<'_>,
    (Path(id), Json(visit)): (Path<LinkId>, Json<DescribedVisit>),
) -> Result<Json<Explanation>, Problem> {
    let tenant = &call.caller()?.tenant;
    let record =
        find::one(call.app, &tenant.id, id).await?.record(&tenant.id, tenant.is_suspended());
    explain(call.app, &record, &visit).await.map(Json)
}
