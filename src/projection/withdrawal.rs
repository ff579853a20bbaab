//! Makes edits show when KV takes no more writes today. Deletes have an allowance of their own, and
//! a visit that finds no entry asks D1. The records stay dirty until they can be written.

use serde::Deserialize;

use super::records::Stamp;
use super::state::{self, State};
use super::writes::{Tally, write};
use crate::isolate::App;
use crate::limits::projection::{REWRITE_PAUSE_MILLIS, WRITE_ROUNDS};
use crate::model::Set;
use crate::model::key::Key;
use crate::model::record::{Standing, flag};
use crate::model::time::Timestamp;
use crate::ports::{Fault, Param, sql};

/// An edit whose write KV has refused.
#[derive(Deserialize)]
struct Edit {
    key: Key,
    standing: Standing,
    /// The link above it, if that forwards paths or may still do so in KV.
    forwarder: Option<Key>,
}

/// Takedowns first.
const EDITS: &str = "
    SELECT own.key, own.metadata ->> 's' AS standing, above.key AS forwarder
    FROM json_each(?1) AS refused CROSS JOIN records AS own ON own.key = refused.value ->> 0
    LEFT JOIN records AS above
      ON above.key = refused.value ->> 1 AND (above.metadata ->> 'f' & ?2 OR +above.lane < 2)
    WHERE +own.lane < 2 ORDER BY standing <> 'blocked', own.lane";

/// A forwarder may be clean, and has to be written again once KV allows.
const STAMP: &str = "
    UPDATE records SET dirty_at = max(coalesce(dirty_at, 0), ?2)
    WHERE key IN (SELECT value FROM json_each(?1)) RETURNING key, revision, lane";

/// A record with no entry is no longer urgent. It makes way for edits that are, and a forwarder so
/// comes back after the slugs below it, yet before imports. Those slugs, and takedowns, keep their place.
const REQUEUE: &str = "
    UPDATE records SET lane = 3
    WHERE (key, revision) IN (SELECT value ->> 0, value ->> 1 FROM json_each(?1))
      AND +dirty_at IS NOT NULL AND metadata ->> 's' <> 'blocked'";

const SPEND: &str = "
    UPDATE projection SET withdrawn = iif(withdrawn_day < ?1, 0, withdrawn) + ?2,
                          withdrawn_day = max(withdrawn_day, ?1)";

impl Edit {
    /// Whether its old entry does less harm than none.
    fn keeps_entry(&self) -> bool {
        match self.standing {
            Standing::Blocked => false,
            // Visits to all of a live domain's links would come to depend on D1.
            standing if self.key.is_of_domain() => standing != Standing::Deleted,
            Standing::Suspended => false,
            // Where the forwarder is still cached, its visits would be forwarded for a while.
            _ => self.forwarder.is_some(),
        }
    }
}

/// The entries to delete: all for takedowns, and others up to `budget`.
fn choose(edits: &[Edit], missing: &Set<Key>, budget: usize) -> Vec<Key> {
    let (mut chosen, mut seen) = (Vec::new(), Set::default());
    for edit in edits.iter().filter(|edit| missing.contains(&edit.key) || !edit.keeps_entry()) {
        // While KV holds the forwarder, a visit to a slug below it that KV lacks does not ask D1.
        for key in edit.forwarder.iter().chain([&edit.key]).filter(|key| !missing.contains(*key)) {
            if (edit.standing == Standing::Blocked || chosen.len() < budget) && seen.insert(key) {
                chosen.push(key.clone());
            }
        }
    }
    chosen
}

/// The tally's `failed` are those that failed in every round.
async fn delete(app: &App, keys: Vec<Key>, stamped: Timestamp) -> Tally {
    let deletes = |keys: Vec<Key>| keys.into_iter().map(|key| (key, None)).collect();
    let mut tally = write(app, deletes(keys), stamped).await;
    for _ in 1..WRITE_ROUNDS {
        if tally.failed.is_empty() || tally.is_capped() {
            break;
        }
        app.platform.sleep(REWRITE_PAUSE_MILLIS).await;
        let again = write(app, deletes(tally.failed), stamped).await;
        tally = Tally { done: tally.done + again.done, ..again };
    }
    tally
}

/// Those of the links above `keys` that KV lacks, so that a run does not delete them once more.
pub(super) async fn missing_above(app: &App, keys: &[Key]) -> Result<Vec<Key>, Fault> {
    let above: Set<Key> = keys.iter().filter_map(Key::above).collect();
    if above.is_empty() {
        return Ok(Vec::new());
    }
    let entries = app.platform.get_many(&above.iter().map(Key::as_str).collect::<Vec<_>>()).await?;
    Ok(above.into_iter().zip(entries).filter(|(_, entry)| entry.is_none()).map(|it| it.0).collect())
}

/// `refused` were stamped at `stamped`. KV is known to hold nothing for those that are `missing`.
pub(super) async fn withdraw(
    app: &App,
    refused: &[Key],
    missing: &Set<Key>,
    stamped: Timestamp,
) -> Result<(), Fault> {
    if refused.is_empty() {
        return state::note_cap(app).await;
    }
    let refused = Param::json(&refused.iter().map(|key| (key, key.above())).collect::<Vec<_>>());
    let reads = [state::select_state(), sql!(EDITS, refused, flag::FORWARDS_PATH)];
    let mut rows = app.platform.batch(&reads).await?.into_iter();
    let state = State::from_rows(&mut rows)?;
    let edits: Vec<Edit> = rows.next().unwrap_or_default().all()?;
    let chosen = choose(&edits, missing, state.withdrawals_left(app.now()));
    // A takedown does not wait for this. The sweep would find a forwarder that went unstamped.
    let stamps = app.send_for_rows(&[sql!(STAMP, Param::json(&chosen), app.now())]).await;
    let stamps: Vec<Stamp> = stamps.and_then(|rows| rows.all()).unwrap_or_default();

    let tally = delete(app, chosen, stamped).await;
    let failed: Set<&Key> = tally.failed.iter().collect();
    let gone = stamps.iter().filter(|it| !failed.contains(&it.key) && it.key.above().is_none());
    let gone = Param::json(&gone.map(|it| (&it.key, it.revision)).collect::<Vec<_>>());
    // The next run of the cron makes up for a delete that failed, so it must not be paused.
    let is_owed = !tally.failed.is_empty() && !tally.is_capped();
    let pause = if is_owed { state::resume() } else { state::pause(app.now()) };
    let spend = sql!(SPEND, app.now().day(), tally.done);
    app.send(&[sql!(REQUEUE, gone), spend, pause]).await.result.map(drop)
}
