//! Carries a tenant's suspension, or its end, into the records of its links and domains, a slice
//! at a time. A visit can then tell from its one KV read.

use serde::Deserialize;

use crate::isolate::App;
use crate::limits::links::{READ_BYTES, RESTAMP_LINKS_AT_ONCE, RESTAMP_LINKS_PER_RUN};
use crate::limits::projection::WRITES_PER_INVOCATION;
use crate::model::ids::TenantId;
use crate::model::record::flag;
use crate::model::time::Timestamp;
use crate::ports::{Fault, Rows, Statement, sql};
use crate::projection::writer::publish_rows;

/// The status is read in the statement itself, so a slice is right whenever it runs.
const RESTAMP: &str = "
    UPDATE records SET
      revision = max(revision + 1, ?3),
      dirty_at = max(coalesce(dirty_at, 0), ?3),
      lane = min(lane, 1),
      metadata = json_set(metadata, '$.r', CAST(max(revision + 1, ?3) AS INTEGER), '$.s', CASE
        WHEN metadata ->> 's' <> 'suspended' THEN 'suspended'
        WHEN metadata ->> 'f' & ?4 THEN 'gated' ELSE 'active' END)
    WHERE key IN (
        SELECT 'domain:' || host FROM domains WHERE tenant = ?1 UNION ALL
        SELECT own.value FROM (
          SELECT keys FROM links WHERE tenant = ?1
          AND number < (SELECT restamp_below FROM tenants WHERE id = ?1)
          ORDER BY number DESC LIMIT ?2), json_each(keys) AS own)
      AND metadata ->> 't' = ?1
      AND iif((SELECT suspended FROM tenants WHERE id = ?1),
              metadata ->> 's' IN ('active', 'gated'), metadata ->> 's' = 'suspended')";

const ADVANCE: &str = "
    UPDATE tenants SET restamp_below = (
      SELECT number FROM links WHERE tenant = ?1 AND number < restamp_below
      ORDER BY number DESC LIMIT 1 OFFSET ?2 - 1)
    WHERE id = ?1";

/// As many of the records just stamped as one request can write and hold, domains first. Their
/// sizes are the choice of the tenant who is being suspended.
const STAMPED: &str = "
    SELECT * FROM records WHERE key IN (
      SELECT key FROM (
        SELECT key, sum(octet_length(value)) OVER (ORDER BY key) AS bytes FROM records
        WHERE lane IN (0, 1) AND dirty_at >= ?2 AND metadata ->> 't' = ?1)
      WHERE bytes <= ?3 LIMIT ?4)";

fn slice(tenant: &TenantId, links: usize, now: Timestamp) -> Vec<Statement> {
    let tenant = tenant.as_str();
    vec![sql!(RESTAMP, tenant, links, now, flag::GATED), sql!(ADVANCE, tenant, links)]
}

/// The first slice, which is all of most tenants. It takes effect as an edit does.
pub async fn begin(app: &App, tenant: &TenantId) -> Result<(), Fault> {
    let (now, plan) = (app.now(), app.plan());
    let mut statements = slice(tenant, RESTAMP_LINKS_AT_ONCE.on(plan), now);
    statements.push(sql!(STAMPED, tenant.as_str(), now, READ_BYTES, WRITES_PER_INVOCATION));
    let rows = app.platform.batch(&statements).await?.pop().unwrap_or_default();
    publish_rows(app, rows.all()?, now)
}

/// Selects a tenant with slices left. The rows go to [`resume`].
pub fn select_unfinished() -> Statement {
    sql!("SELECT id FROM tenants WHERE restamp_below IS NOT NULL LIMIT 1")
}

/// One more slice, left for the reconciler to write to KV.
pub async fn resume(app: &App, unfinished: &Rows) -> Result<(), Fault> {
    #[derive(Deserialize)]
    struct Unfinished {
        id: TenantId,
    }
    let Some(Unfinished { id }) = unfinished.first()? else { return Ok(()) };
    let statements = slice(&id, RESTAMP_LINKS_PER_RUN.on(app.plan()), app.now());
    app.platform.batch(&statements).await.map(drop)
}
