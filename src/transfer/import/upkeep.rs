//! The cron's part: wakes jobs whose alarm was lost, and removes old ones.

use serde::Deserialize;

use super::job::{Status, wake};
use crate::isolate::App;
use crate::limits::transfer::{JOBS_PER_RUN, KEPT_MILLIS, STALL_MILLIS};
use crate::model::time::Timestamp;
use crate::ports::{Rows, Statement, sql};

/// Jobs that have stood still, and ended ones that are due to go. [`attend`] takes its rows.
pub fn select_overdue(now: Timestamp) -> Statement {
    let text = "SELECT id, status FROM imports
                WHERE status = 'running' AND updated_at < ?1 AND coalesce(paused_until, 0) < ?1
                   OR status IN ('done', 'failed', 'cancelled') AND updated_at < ?2 LIMIT ?3";
    sql!(text, now.plus(-STALL_MILLIS), now.plus(-KEPT_MILLIS), JOBS_PER_RUN)
}

pub async fn attend(app: &App, overdue: &Rows) {
    #[derive(Deserialize)]
    struct Overdue {
        id: String,
        status: Status,
    }
    let mut removals = Vec::new();
    for Overdue { id, status } in overdue.all().unwrap_or_default() {
        if status == Status::Running {
            wake(app, id).await;
            continue;
        }
        removals.push(sql!("DELETE FROM import_failures WHERE import = ?1", id.as_str()));
        removals.push(sql!("DELETE FROM imports WHERE id = ?1", id));
    }
    if !removals.is_empty()
        && let Err(fault) = app.platform.batch(&removals).await
    {
        app.platform.log("imports_not_removed", &fault.to_string());
    }
}
