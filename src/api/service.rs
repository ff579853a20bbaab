//! `/v1/health` and `/v1/openapi.json`.

use schemars::JsonSchema;
use serde::Serialize;

use super::frame::{Access, Call, Json, Output, Route, route};
use crate::clicks::store::retention_days;
use crate::http::Response;
use crate::ports::sql;
use crate::problem::{Code, Problem};

pub const ROUTES: &[Route] = &[
    route!(Get "/v1/health", Access::Public, get_health, "Check the set-up
        A 503 names the setting, binding or migration that is missing."),
    route!(Get "/v1/openapi.json", Access::Public, get_openapi, "Get this document"),
];

const BINDINGS: &[&str] =
    &["LINKS", "DB", "CLICKS", "TRANSFERS", "API_CALLS", "FAILED_SIGN_INS", "PASSWORD_GUESSES"];

/// Each migration, with the last table that it makes.
const MIGRATIONS: &[(&str, &str)] =
    &[("0001_links.sql", "projection"), ("0002_imports.sql", "import_budget")];

#[derive(Serialize, JsonSchema)]
struct Health {
    /// Always `ok`.
    status: &'static str,
    version: &'static str,
}

async fn get_health(call: &Call<'_>, (): ()) -> Result<Json<Health>, Problem> {
    let platform = &call.app.platform;
    let missing = |detail: String| Err(Problem::new(Code::NotConfigured, detail));
    let unbound: Vec<&str> =
        BINDINGS.iter().copied().filter(|name| !platform.is_bound(name)).collect();
    if !unbound.is_empty() {
        return missing(format!(
            "These bindings are missing from wrangler.toml: {}.",
            unbound.join(", ")
        ));
    }
    if let Err(advice) = retention_days(platform.var("CLICK_RETENTION_DAYS")) {
        return missing(advice.to_owned());
    }
    // This reads no row, so polling it costs none of D1's allowance.
    let tables = MIGRATIONS
        .iter()
        .map(|(_, table)| sql!("SELECT 1 AS found FROM pragma_table_info(?1) LIMIT 1", *table));
    let found = platform.batch(&tables.collect::<Vec<_>>()).await?;
    if let Some(((file, _), _)) = MIGRATIONS.iter().zip(found).find(|(_, rows)| rows.is_empty()) {
        return missing(format!(
            "The migration {file} has not been applied: run `wrangler d1 migrations apply DB`."
        ));
    }
    Ok(Json(Health { status: "ok", version: env!("CARGO_PKG_VERSION") }))
}

struct Document;

impl Output for Document {
    fn respond(self) -> Result<Response, Problem> {
        Ok(Response::bytes(200, "application/json", include_str!("../../docs/openapi.json")))
    }

    #[cfg(test)]
    fn describe(operation: &mut super::frame::operation::Operation<'_>) {
        operation.json_answer::<serde_json::Map<String, serde_json::Value>>(200);
    }
}

async fn get_openapi(_: &Call<'_>, (): ()) -> Result<Document, Problem> {
    Ok(Document)
}
