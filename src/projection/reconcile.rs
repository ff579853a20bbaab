//! Repairs dirty records in KV, and marks clean the ones that are safely there.

use super::compare::{Comparison, assign_lanes, compare};
use super::progress::Run;
use super::records::{self, lane, spare_fits, spend};
use super::state::Backlog;
use super::withdrawal::{missing_above, withdraw};
use super::writes::{puts, write};
use crate::isolate::App;
use crate::limits::projection::{BULK_READ_KEYS, SETTLE_MILLIS, SPARE_WRITES};
use crate::model::Set;
use crate::model::key::Key;
use crate::ports::{Fault, Param, sql};

/// Only at the revision that was compared, and only if no writer has set out since.
const SETTLE: &str = "
    UPDATE records SET dirty_at = NULL, lane = 2
    WHERE (key, revision) IN (SELECT value ->> 0, value ->> 1 FROM json_each(?1)) AND dirty_at <= ?2";

/// The reconciler is a writer too, so it stamps first and writes the row as it then stands.
/// A record that an overlapping run has settled is left alone, since no budget paid for its write.
const REARM: &str = concat!(
    "UPDATE records SET dirty_at = max(coalesce(dirty_at, 0), ?2), lane = min(lane, 2)
     WHERE key IN (SELECT value FROM json_each(?1)) AND +dirty_at IS NOT NULL
       AND (lane < 2 OR ",
    spare_fits!(),
    ") RETURNING *"
);

/// What to do about one comparison.
#[derive(Default)]
struct Orders {
    settle: Vec<(Key, i64)>,
    rewrite: Vec<Key>,
    /// How many of `rewrite` the spare budget pays for.
    spare: usize,
    /// Those of `rewrite` for which KV holds nothing.
    missing: Set<Key>,
    moves: Vec<(Key, u8)>,
}

fn orders(comparison: Comparison, writes_left: usize, spare_left: usize) -> Orders {
    let mut orders = Orders::default();
    let settled_by = comparison.seen_at.millis() - SETTLE_MILLIS;
    for row in comparison.same {
        if row.dirty_at.is_some_and(|stamp| stamp <= settled_by) {
            orders.settle.push((row.key, row.revision));
        } else if row.lane > lane::WRITTEN {
            orders.moves.push((row.key, lane::WRITTEN));
        }
    }
    let mut different = comparison.different;
    // Edits first, should the run's writes not stretch to all.
    for urgent in [true, false] {
        for (row, waiting_lane) in
            different.extract_if(.., |(row, _)| (row.lane < lane::WRITTEN) == urgent)
        {
            if orders.rewrite.len() < writes_left && (urgent || orders.spare < spare_left) {
                orders.spare += usize::from(!urgent);
                orders.missing.extend((waiting_lane == lane::MISSING).then(|| row.key.clone()));
                orders.rewrite.push(row.key);
            } else if row.lane == lane::WRITTEN {
                orders.moves.push((row.key, waiting_lane));
            }
        }
    }
    orders
}

/// Works through the backlog in its order, committing after each bulk read.
pub async fn reconcile(app: &App, backlog: Backlog, run: &mut Run) -> Result<(), Fault> {
    let plan = app.plan();
    let mut spare_left = backlog.state.spare_left(plan, app.now()).unwrap_or(usize::MAX);
    for chunk in backlog.dirty.chunks(BULK_READ_KEYS) {
        // KV reads are rationed too, so a record that cannot be written today is not read.
        let readable = spare_left.min(run.writes_left(app));
        let (waiting, tried): (Vec<_>, Vec<_>) =
            chunk.iter().partition(|dirty| dirty.lane > lane::WRITTEN);
        let keys: Vec<&Key> =
            tried.iter().chain(waiting.iter().take(readable)).map(|dirty| &dirty.key).collect();
        if keys.is_empty() {
            break;
        }
        let rows = app.platform.query(records::select(keys)).await?.all()?;
        run.compared += rows.len();
        let comparison = compare(app, rows).await?;
        let settled_by = comparison.seen_at.plus(-SETTLE_MILLIS);
        let Orders { settle, rewrite, spare, mut missing, moves } =
            orders(comparison, run.writes_left(app), spare_left);
        spare_left -= spare;

        let now = app.now();
        let rearm = sql!(REARM, Param::json(&rewrite), now, SPARE_WRITES.on(plan), spare);
        let mut statements = vec![rearm, sql!(SETTLE, Param::json(&settle), settled_by)];
        statements.extend(
            spend(SPARE_WRITES.on(plan), now, spare).into_iter().chain(assign_lanes(&moves, now)),
        );
        if settle.is_empty() && rewrite.is_empty() && moves.is_empty() {
            continue;
        }
        let rearmed = app.platform.batch(&statements).await?.into_iter().next().unwrap_or_default();
        run.settled += settle.len();

        let tally = write(app, puts(rearmed.all()?), now).await;
        run.written += tally.done;
        run.failed += tally.failed.len();
        if tally.is_capped() {
            missing.extend(missing_above(app, &tally.failed).await.unwrap_or_default());
            return withdraw(app, &tally.failed, &missing, now).await;
        }
    }
    Ok(())
}
