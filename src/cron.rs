//! The work of each minute. When there is none, it costs one query.

use crate::accounts::sign_ins;
use crate::isolate::App;
use crate::links::{idempotency, restamp};
use crate::ports::Fault;
use crate::projection::state::Backlog;
use crate::projection::{self, Run};
use crate::transfer::import::upkeep;

/// `eager` is for an operator who asks for a run now.
pub async fn run(app: &App, eager: bool) -> Result<Run, Fault> {
    let (plan, now) = (app.plan(), app.now());
    let mut statements = Vec::from(Backlog::statements(plan));
    statements.extend([restamp::select_unfinished(), upkeep::select_overdue(now)]);
    statements
        .extend([sign_ins::remove_expired(plan, now), idempotency::remove_expired(plan, now)]);
    // If D1 takes no writes, the run ends here: no KV write can be stamped, so reading KV is waste.
    let mut rows = app.platform.batch(&statements).await?.into_iter();
    let backlog = Backlog::from_rows(&mut rows)?;
    restamp::resume(app, &rows.next().unwrap_or_default()).await?;
    let run = projection::run(app, backlog, eager).await;
    upkeep::attend(app, &rows.next().unwrap_or_default()).await;
    run
}
