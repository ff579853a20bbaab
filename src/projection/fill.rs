//! Writes to KV the records that it has never held, without reading it first.

use super::records::{spare_fits, spend};
use super::state::{self, State, select_state};
use super::writes::{puts, write};
use crate::isolate::App;
use crate::limits::projection::{SPARE_WRITES, WRITES_PER_RUN};
use crate::ports::{Fault, sql};

/// As every writer does, it stamps first and writes the rows as they then stand.
const TAKE: &str = concat!(
    "UPDATE records SET dirty_at = max(dirty_at, ?2), lane = 2 WHERE key IN (
       SELECT key FROM records WHERE dirty_at IS NOT NULL AND lane = 4 ORDER BY dirty_at LIMIT ?1
     ) AND ",
    spare_fits!(),
    " RETURNING *"
);

/// One invocation's share. Says whether to go on: what is left otherwise is the reconciler's.
pub async fn next(app: &App) -> Result<bool, Fault> {
    #[derive(Default, serde::Deserialize)]
    struct Missing {
        count: usize,
    }
    let (plan, most) = (app.plan(), WRITES_PER_RUN.on(app.plan()));
    let count = "SELECT count(*) AS count FROM
                 (SELECT 1 FROM records WHERE dirty_at IS NOT NULL AND lane = 4 LIMIT ?1)";
    let mut rows = app.platform.batch(&[select_state(), sql!(count, most)]).await?.into_iter();
    let state = State::from_rows(&mut rows)?;
    let missing: Missing = rows.next().unwrap_or_default().first()?.unwrap_or_default();

    let (now, budget) = (app.now(), SPARE_WRITES.on(plan));
    let count = missing.count.min(state.spare_left(plan, now).unwrap_or(most));
    if count == 0 || state.is_capped(now) {
        return Ok(false);
    }
    let mut statements = vec![sql!(TAKE, count, now, budget, count)];
    statements.extend(spend(budget, now, count));
    let taken = app.platform.batch(&statements).await?.into_iter().next().unwrap_or_default();
    let tally = write(app, puts(taken.all()?), now).await;
    if tally.is_capped() {
        return state::note_cap(app).await.map(|()| false);
    }
    Ok(count == most && tally.done > 0)
}
