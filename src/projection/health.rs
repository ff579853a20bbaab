//! The projection as the operator sees it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::state::{State, select_state};
use super::sweep::{Sweep, SweepView};
use crate::isolate::App;
use crate::model::time::{SECOND, Timestamp};
use crate::ports::{Fault, sql};

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Projection")]
pub struct Health {
    /// Records that KV has not yet been seen to hold. Each stays here for about three minutes.
    pub backlog: u64,
    /// Those of them for which visitors may still get an older answer.
    pub edits: u64,
    /// Those of them that wait for a KV write.
    pub waiting: u64,
    /// How long ago the oldest of those that do not wait was last attended to.
    pub oldest_age_seconds: Option<i64>,
    /// KV writes left today for new links and repairs. Null on the Paid plan.
    pub spare_writes_left: Option<usize>,
    /// Set while KV refuses writes because of its daily cap.
    pub paused_until: Option<Timestamp>,
    pub sweep: SweepView,
}

pub async fn health(app: &App) -> Result<Health, Fault> {
    #[derive(Default, Deserialize)]
    struct Counts {
        backlog: u64,
        edits: u64,
        waiting: u64,
        oldest: Option<i64>,
    }
    let counts = sql!(
        "SELECT count(*) AS backlog, count(*) FILTER (WHERE lane < 2) AS edits,
                count(*) FILTER (WHERE lane > 2) AS waiting,
                min(dirty_at) FILTER (WHERE lane <= 2) AS oldest
         FROM records WHERE dirty_at IS NOT NULL"
    );
    let mut rows = app.platform.batch(&[select_state(), counts]).await?.into_iter();
    let state = State::from_rows(&mut rows)?;
    let counts: Counts = rows.next().unwrap_or_default().first()?.unwrap_or_default();
    let now = app.now();
    Ok(Health {
        backlog: counts.backlog,
        edits: counts.edits,
        waiting: counts.waiting,
        oldest_age_seconds: counts.oldest.map(|oldest| (now.millis() - oldest).max(0) / SECOND),
        spare_writes_left: state.spare_left(app.plan(), now),
        paused_until: state.is_capped(now).then_some(Timestamp::from_millis(state.capped_until)),
        sweep: Sweep::decode(&state.sweep).view(),
    })
}
