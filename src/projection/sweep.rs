//! A slow pass over everything, for faults that no write of ours caused: a wiped or edited KV, or
//! a D1 restored to an earlier day.
//!
//! It reads every record's entry, since a list shows no values, and then lists KV for strays.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::compare::{assign_lanes, compare};
use super::progress::Run;
use super::records::Row;
use super::state::State;
use super::writes::write;
use crate::isolate::App;
use crate::limits::Plan;
use crate::limits::projection::{
    BULK_READ_KEYS, READS_PER_LIST, SWEEP_DAILY_READS, SWEEP_KEYS, SWEEP_LIST_KEYS,
    SWEEP_REST_MILLIS,
};
use crate::model::key::Key;
use crate::model::time::Timestamp;
use crate::ports::{Fault, Param, Statement, sql};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    #[default]
    Resting,
    /// The last key compared.
    Records(String),
    /// KV's cursor.
    Strays(Option<String>),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sweep {
    phase: Phase,
    /// When the operator asked for the pass under way. It is not held to Paid's daily budget.
    rebuild: Option<Timestamp>,
    finished_at: Option<Timestamp>,
    day: i64,
    reads: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Sweep")]
pub struct SweepView {
    /// Whether a pass is under way.
    pub running: bool,
    /// Whether that pass is a rebuild.
    pub rebuilding: bool,
    /// When the last whole pass ended.
    pub finished_at: Option<Timestamp>,
}

impl Sweep {
    /// State that cannot be read only costs a fresh pass.
    pub fn decode(stored: &str) -> Self {
        serde_json::from_str(stored).unwrap_or_default()
    }

    pub fn view(&self) -> SweepView {
        let running = self.phase != Phase::Resting;
        SweepView { running, rebuilding: self.rebuild.is_some(), finished_at: self.finished_at }
    }
}

/// Starts a pass from the beginning.
pub async fn rebuild(app: &App) -> Result<(), Fault> {
    let text = "UPDATE projection SET capped_until = 0,
                  sweep = json_set(sweep, '$.phase', json(?1), '$.rebuild', ?2, '$.reads', 0)";
    let start = Param::json(&Phase::Records(String::new()));
    app.send(&[sql!(text, start, app.now().to_string())]).await.result.map(drop)
}

/// Compares the next records with KV. Dirty ones are the reconciler's business.
async fn check_records(
    app: &App,
    sweep: &mut Sweep,
    after: &str,
    limit: usize,
    run: &mut Run,
) -> Result<Option<Statement>, Fault> {
    let select = sql!("SELECT * FROM records WHERE key > ?1 ORDER BY key LIMIT ?2", after, limit);
    let mut rows: Vec<Row> = app.platform.query(select).await?.all()?;
    sweep.phase = match rows.last() {
        Some(last) if rows.len() == limit => Phase::Records(last.key.as_str().to_owned()),
        _ => Phase::Strays(None),
    };
    sweep.reads += rows.len();
    rows.retain(|row| row.dirty_at.is_none());
    run.compared += rows.len();
    let different = compare(app, rows).await?.different;
    let moves: Vec<_> = different.into_iter().map(|(row, lane)| (row.key, lane)).collect();
    run.drifted += moves.len();
    Ok(assign_lanes(&moves, app.now()))
}

/// Removes the strays of one page, and moves on only when none is left.
async fn remove_strays(
    app: &App,
    sweep: &mut Sweep,
    cursor: Option<&str>,
    run: &mut Run,
) -> Result<(), Fault> {
    sweep.reads += READS_PER_LIST.on(app.plan());
    let page = match app.platform.list(cursor, SWEEP_LIST_KEYS.on(app.plan())).await {
        Err(Fault::Other(message)) if cursor.is_some() && message.contains("cursor") => {
            sweep.phase = Phase::Strays(None);
            return Ok(());
        }
        page => page?,
    };
    let listed: Vec<Key> = page.keys.into_iter().filter_map(Key::from_listing).collect();
    // A delete is a write with no stamp. A record made after this read is stamped later, and so
    // stays dirty until the delete has landed and been repaired.
    let asked = app.now();
    app.platform.return_to_primary();
    let text = "SELECT value AS key FROM json_each(?1) AS listed
                WHERE NOT EXISTS (SELECT 1 FROM records WHERE records.key = listed.value)";
    #[derive(Deserialize)]
    struct Stray {
        key: Key,
    }
    let strays: Vec<Stray> = app.platform.query(sql!(text, Param::json(&listed))).await?.all()?;
    let found = strays.len();
    let deletes = strays.into_iter().take(run.writes_left(app)).map(|stray| (stray.key, None));
    let tally = write(app, deletes.collect(), asked).await;
    run.strays += tally.done;
    run.failed += tally.failed.len();
    if tally.done == found {
        match page.cursor {
            Some(cursor) => sweep.phase = Phase::Strays(Some(cursor)),
            None => {
                let finished_at = Some(app.now());
                *sweep = Sweep { phase: Phase::Resting, rebuild: None, finished_at, ..*sweep };
            }
        }
    }
    Ok(())
}

/// Takes the pass one slice further, within the day's budget.
pub(super) async fn sweep(
    app: &App,
    state: &State,
    eager: bool,
    run: &mut Run,
) -> Result<(), Fault> {
    let (plan, now) = (app.plan(), app.now());
    let mut stored = state.sweep.clone();
    let mut sweep = Sweep::decode(&stored);
    if sweep.day < now.day() {
        (sweep.day, sweep.reads) = (now.day(), 0);
    }
    let unbudgeted = eager || (sweep.rebuild.is_some() && plan == Plan::Paid);
    let rested = sweep.finished_at.is_none_or(|end| now >= end.plus(SWEEP_REST_MILLIS));
    if sweep.phase == Phase::Resting && (eager || rested) {
        sweep.phase = Phase::Records(String::new());
    }
    let mut keys_left = SWEEP_KEYS.on(plan);
    while keys_left > 0 && (unbudgeted || sweep.reads < SWEEP_DAILY_READS.on(plan)) {
        let mut statements = Vec::new();
        match sweep.phase.clone() {
            Phase::Resting => break,
            Phase::Records(after) => {
                let limit = keys_left.min(BULK_READ_KEYS);
                statements.extend(check_records(app, &mut sweep, &after, limit, run).await?);
                if matches!(sweep.phase, Phase::Records(_)) {
                    keys_left -= limit;
                }
            }
            Phase::Strays(cursor) => {
                remove_strays(app, &mut sweep, cursor.as_deref(), run).await?;
                keys_left = keys_left.saturating_sub(SWEEP_LIST_KEYS.on(plan));
            }
        }
        // If another run or a rebuild has moved the cursor, that one goes on and this one stops.
        let next = serde_json::to_string(&sweep)?;
        let save = "UPDATE projection SET sweep = ?1 WHERE sweep = ?2 RETURNING id";
        statements.push(sql!(save, next.as_str(), stored));
        if app.platform.batch(&statements).await?.pop().unwrap_or_default().is_empty() {
            break;
        }
        stored = next;
    }
    Ok(())
}
