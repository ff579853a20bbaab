//! Keeps KV equal to D1's `records`, and reads through to D1 where it is not yet.
//!
//! A slow writer can land an old value after a newer one, so no writer marks a record clean. Every
//! writer stamps `dirty_at` before it sets out and stops at a deadline, and the reconciler clears
//! the stamp only after it has seen the right entry later than all of them can have landed.

mod compare;
pub mod fill;
pub mod health;
mod progress;
pub mod read;
pub mod reconcile;
pub mod records;
pub mod state;
pub mod sweep;
mod withdrawal;
pub mod writer;
mod writes;

use crate::isolate::App;
use crate::ports::Fault;
pub use progress::Run;

/// One slice of reconciling and sweeping. `eager` does not wait for the sweep's rest to end.
pub async fn run(app: &App, backlog: state::Backlog, eager: bool) -> Result<Run, Fault> {
    let mut run = Run::default();
    let state = backlog.state.clone();
    if state.is_capped(app.now()) && !eager {
        return Ok(run);
    }
    // Edits go first, so that nothing in the sweep can hold them up.
    reconcile::reconcile(app, backlog, &mut run).await?;
    if run.writes_left(app) > 0 {
        sweep::sweep(app, &state, eager, &mut run).await?;
    }
    if run.drifted > 0 && run.writes_left(app) > 0 {
        reconcile::reconcile(app, state::Backlog::waiting(app).await?, &mut run).await?;
    }
    Ok(run)
}
