//! Makes edits show when KV takes no more writes today. Deletes have an allowance of their own, and
//! a visit that finds no entry asks D1. The records stay dirty until they can be written.

use serde::Deserialize;

use super::state;
use super::writes::write;
use crate::isolate::App;
use crate::limits::projection::DAILY_WITHDRAWALS;
use crate::model::key::Key;
use crate::model::record::flag;
use crate::model::time::Timestamp;
use crate::ports::{Fault, Param, sql};

/// Takedowns, and then as many other edits as the day's budget has room for. Two kinds are left:
/// - A live domain's, since visits to all its links would come to depend on D1.
/// - One below a link that forwards paths, or may still do so in KV. Its visits would be forwarded.
const CHOOSE: &str = "
    WITH edit AS (
      SELECT own.key, own.lane, own.metadata ->> 's' AS standing, stale.value ->> 1 AS above
      FROM json_each(?1) AS stale CROSS JOIN records AS own ON own.key = stale.value ->> 0
      WHERE +own.lane < 2)
    SELECT key FROM edit WHERE standing = 'blocked' UNION ALL SELECT key FROM (
      SELECT key FROM edit WHERE standing <> 'blocked'
        AND (standing = 'deleted' OR instr(key, 'domain:') <> 1)
        AND NOT EXISTS (SELECT 1 FROM records WHERE key = above AND (metadata ->> 'f' & ?2 OR lane < 2))
      ORDER BY lane
      LIMIT (SELECT max(0, CAST(?4 AS INTEGER) - iif(withdrawn_day < ?3, 0, withdrawn)) FROM projection))";

const SPEND: &str = "
    UPDATE projection SET withdrawn = iif(withdrawn_day < ?1, 0, withdrawn) + ?2,
                          withdrawn_day = max(withdrawn_day, ?1)";

/// `stale` are keys whose writes KV has refused, and whose records were stamped at `stamped`.
pub(super) async fn withdraw(app: &App, stale: &[Key], stamped: Timestamp) -> Result<(), Fault> {
    #[derive(Deserialize)]
    struct Chosen {
        key: Key,
    }
    if stale.is_empty() {
        return state::note_cap(app).await;
    }
    let stale = Param::json(&stale.iter().map(|key| (key, key.above())).collect::<Vec<_>>());
    let choose = sql!(CHOOSE, stale, flag::FORWARDS_PATH, app.now().day(), DAILY_WITHDRAWALS);
    let chosen: Vec<Chosen> = app.platform.query(choose).await?.all()?;
    let tally = write(app, chosen.into_iter().map(|it| (it.key, None)).collect(), stamped).await;
    // The next run of the cron makes up for a delete that failed, so it must not be paused.
    let is_owed = !tally.failed.is_empty() && !tally.is_capped();
    let pause = if is_owed { state::resume() } else { state::pause(app.now()) };
    app.send(&[sql!(SPEND, app.now().day(), tally.done), pause]).await.result.map(drop)
}
