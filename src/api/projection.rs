//! `/v1/admin/projection`.

use schemars::JsonSchema;
use serde::Serialize;

use super::frame::{Access, Call, Json, Route, route};
use crate::cron;
use crate::problem::Problem;
use crate::projection::health::{Health, health};
use crate::projection::{Run, sweep};

pub const ROUTES: &[Route] = &[
    route!(Get "/v1/admin/projection", Access::Operator, get_projection, "See how far KV is behind D1"),
    route!(Post "/v1/admin/projection/run", Access::Operator, run_projection, "Run one slice now
        It does what the cron does each minute, without waiting for the sweep's next pass."),
    route!(Post "/v1/admin/projection/rebuild", Access::Operator, rebuild_projection, "Rebuild KV from D1
        It starts a pass that rewrites what is missing or wrong and removes strays, and runs the
        first slice. The cron goes on with it."),
];

#[derive(Serialize, JsonSchema)]
struct ProjectionProgress {
    run: Run,
    projection: Health,
}

async fn get_projection(call: &Call<'_>, (): ()) -> Result<Json<Health>, Problem> {
    Ok(Json(health(call.app).await?))
}

async fn run_projection(call: &Call<'_>, (): ()) -> Result<Json<ProjectionProgress>, Problem> {
    let run = cron::run(call.app, true).await?;
    Ok(Json(ProjectionProgress { run, projection: health(call.app).await? }))
}

async fn rebuild_projection(call: &Call<'_>, (): ()) -> Result<Json<ProjectionProgress>, Problem> {
    sweep::rebuild(call.app).await?;
    run_projection(call, ()).await
}
