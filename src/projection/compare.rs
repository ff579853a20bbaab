//! Compares rows of `records` with what KV holds.

use super::records::{Row, lane};
use crate::isolate::App;
use crate::model::key::Key;
use crate::model::time::Timestamp;
use crate::ports::{Fault, Param, Statement, sql};

pub struct Comparison {
    /// When the read began. What it saw is no older than this, less KV's staleness.
    pub seen_at: Timestamp,
    pub same: Vec<Row>,
    /// Each with the lane in which it would wait: `WRONG` or `MISSING`.
    pub different: Vec<(Row, u8)>,
}

/// One bulk read, so at most 100 rows.
pub async fn compare(app: &App, rows: Vec<Row>) -> Result<Comparison, Fault> {
    let mut comparison = Comparison { seen_at: app.now(), same: Vec::new(), different: Vec::new() };
    if rows.is_empty() {
        return Ok(comparison);
    }
    let keys: Vec<&str> = rows.iter().map(|row| row.key.as_str()).collect();
    let entries = app.platform.get_many(&keys).await?;
    for (row, entry) in rows.into_iter().zip(entries) {
        match entry {
            Some(entry) if entry.value == row.value && entry.metadata == row.metadata => {
                comparison.same.push(row);
            }
            Some(_) => comparison.different.push((row, lane::WRONG)),
            None => comparison.different.push((row, lane::MISSING)),
        }
    }
    Ok(comparison)
}

/// Makes records dirty and moves them to the given lanes, unless an edit has claimed them since.
pub fn assign_lanes(moves: &[(Key, u8)], now: Timestamp) -> Option<Statement> {
    let text = "UPDATE records SET dirty_at = coalesce(dirty_at, ?2), lane = move.value ->> 1
                FROM json_each(?1) AS move WHERE records.key = move.value ->> 0 AND lane >= 2";
    (!moves.is_empty()).then(|| sql!(text, Param::json(moves), now))
}
