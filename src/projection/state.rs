//! Where the projection stands: its backlog and the day's budgets.

use serde::Deserialize;

use super::records::lane;
use crate::isolate::App;
use crate::limits::Plan;
use crate::limits::projection::{
    CAP_PAUSE_MILLIS, DAILY_WITHDRAWALS, RECONCILE_KEYS, SPARE_WRITES,
};
use crate::model::key::Key;
use crate::model::time::{DAY, Timestamp};
use crate::ports::{Fault, Rows, Statement, sql};

#[derive(Clone, Debug, Default, Deserialize)]
pub struct State {
    spare_day: i64,
    spare_writes: usize,
    withdrawn_day: i64,
    withdrawn: usize,
    pub(super) capped_until: i64,
    pub(super) sweep: String,
}

impl State {
    /// Takes the rows of [`select_state`].
    pub(super) fn from_rows(rows: &mut impl Iterator<Item = Rows>) -> Result<Self, Fault> {
        Ok(rows.next().unwrap_or_default().first()?.unwrap_or_default())
    }

    /// Writes left today for anything but edits, where the plan has a cap.
    pub(super) fn spare_left(&self, plan: Plan, now: Timestamp) -> Option<usize> {
        let spent = if self.spare_day < now.day() { 0 } else { self.spare_writes };
        SPARE_WRITES.on(plan).map(|budget| budget.saturating_sub(spent))
    }

    /// Entries that may still be deleted today for anything but a takedown.
    pub(super) fn withdrawals_left(&self, now: Timestamp) -> usize {
        let spent = if self.withdrawn_day < now.day() { 0 } else { self.withdrawn };
        DAILY_WITHDRAWALS.saturating_sub(spent)
    }

    pub(super) fn is_capped(&self, now: Timestamp) -> bool {
        now.millis() < self.capped_until
    }
}

pub(super) fn select_state() -> Statement {
    sql!("SELECT * FROM projection")
}

/// KV refused a write for the day. Runs pause, and try again now and then in case the plan changed.
pub(super) fn pause(now: Timestamp) -> Statement {
    // Just after midnight the refusal may be yesterday's, so no pause is longer than the day is old.
    let pause = CAP_PAUSE_MILLIS.min(now.millis().rem_euclid(DAY));
    let until = now.next_midnight().min(now.plus(pause));
    sql!("UPDATE projection SET capped_until = ?1 WHERE capped_until <= ?2", until, now)
}

pub(super) fn resume() -> Statement {
    sql!("UPDATE projection SET capped_until = 0")
}

pub(super) async fn note_cap(app: &App) -> Result<(), Fault> {
    app.send(&[pause(app.now())]).await.result.map(drop)
}

#[derive(Debug, Deserialize)]
pub(super) struct Dirty {
    pub key: Key,
    pub lane: u8,
}

/// The head of the queue of dirty records.
#[derive(Debug)]
pub struct Backlog {
    pub(super) state: State,
    pub(super) dirty: Vec<Dirty>,
}

impl Backlog {
    fn select(plan: Plan, from_lane: u8) -> [Statement; 2] {
        let text = "SELECT key, lane FROM records WHERE dirty_at IS NOT NULL AND lane >= ?1
                    ORDER BY lane, dirty_at LIMIT ?2";
        [select_state(), sql!(text, u32::from(from_lane), RECONCILE_KEYS.on(plan))]
    }

    /// For a caller that has more to ask in the same round trip.
    pub fn statements(plan: Plan) -> [Statement; 2] {
        Self::select(plan, lane::EDIT)
    }

    pub fn from_rows(rows: &mut impl Iterator<Item = Rows>) -> Result<Self, Fault> {
        let state = State::from_rows(rows)?;
        Ok(Self { state, dirty: rows.next().unwrap_or_default().all()? })
    }

    /// Only the records that nobody has tried to write yet.
    pub(super) async fn waiting(app: &App) -> Result<Self, Fault> {
        let rows = app.platform.batch(&Self::select(app.plan(), lane::WRONG)).await?;
        Self::from_rows(&mut rows.into_iter())
    }
}
