//! Carries a tenant's suspension, or its end, into the records of its links and domains, a slice
//! at a time. A visit can then tell from its one KV read.

use serde::Deserialize;

use crate::isolate::App;
use crate::limits::links::{RESTAMP_LINKS_AT_ONCE, RESTAMP_LINKS_PER_RUN};
use crate::model::ids::TenantId;
use crate::model::time::Timestamp;
use crate::ports::{Fault, Rows, Statement, sql};
use crate::projection::writer::publish_rows;

/// The status is read in the statement itself, so a slice is right whenever it runs.
macro_rules! restamp {
    ($returning:literal) => {
        concat!(
            "UPDATE records SET
               revision = max(revision + 1, ?3),
               dirty_at = max(coalesce(dirty_at, 0), ?3),
               lane = min(lane, 1),
               metadata = json_set(metadata, '$.r', CAST(max(revision + 1, ?3) AS INTEGER), '$.s', CASE
                 WHEN metadata ->> 's' <> 'suspended' THEN 'suspended'
                 WHEN metadata ->> 'f' & 1 THEN 'gated' ELSE 'active' END)
             WHERE key IN (
                 SELECT 'domain:' || host FROM domains WHERE tenant = ?1 UNION ALL
                 SELECT own.value FROM (
                   SELECT keys FROM links WHERE tenant = ?1
                   AND number < (SELECT restamp_below FROM tenants WHERE id = ?1)
                   ORDER BY number DESC LIMIT ?2), json_each(keys) AS own)
               AND metadata ->> 't' = ?1
               AND iif((SELECT suspended FROM tenants WHERE id = ?1),
                       metadata ->> 's' IN ('active', 'gated'), metadata ->> 's' = 'suspended') ",
            $returning
        )
    };
}

fn slice(text: &'static str, tenant: &TenantId, links: usize, now: Timestamp) -> [Statement; 2] {
    let advance = "UPDATE tenants SET restamp_below = (
                     SELECT number FROM links WHERE tenant = ?1 AND number < restamp_below
                     ORDER BY number DESC LIMIT 1 OFFSET ?2 - 1)
                   WHERE id = ?1";
    [sql!(text, tenant.as_str(), links, now), sql!(advance, tenant.as_str(), links)]
}

/// The first slice, which is all of most tenants. It takes effect as an edit does.
pub async fn begin(app: &App, tenant: &TenantId) -> Result<(), Fault> {
    let now = app.now();
    let statements =
        slice(restamp!("RETURNING *"), tenant, RESTAMP_LINKS_AT_ONCE.on(app.plan()), now);
    let rows = app.platform.batch(&statements).await?.into_iter().next().unwrap_or_default();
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
    let statements = slice(restamp!(""), &id, RESTAMP_LINKS_PER_RUN.on(app.plan()), app.now());
    app.platform.batch(&statements).await.map(drop)
}
