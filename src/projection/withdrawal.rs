//! Makes edits show when KV takes no more writes today. Deletes have an allowance of their own, and
//! a visit that finds no entry asks D1. The records stay dirty until they can be written.

use serde::Deserialize;

use super::state::{self, State};
use super::writes::write;
use crate::isolate::App;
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
    SELECT own.key, own.metadata ->> 's' AS standing,
           (SELECT key FROM records WHERE key = refused.value ->> 1
              AND (metadata ->> 'f' & ?2 OR lane < 2)) AS forwarder
    FROM json_each(?1) AS refused CROSS JOIN records AS own ON own.key = refused.value ->> 0
    WHERE +own.lane < 2 ORDER BY standing <> 'blocked', own.lane";

/// A forwarder may be clean, and has to be written again once KV allows.
const STAMP: &str = "
    UPDATE records SET dirty_at = max(coalesce(dirty_at, 0), ?2)
    WHERE key IN (SELECT value FROM json_each(?1))";

const SPEND: &str = "
    UPDATE projection SET withdrawn = iif(withdrawn_day < ?1, 0, withdrawn) + ?2,
                          withdrawn_day = max(withdrawn_day, ?1)";

impl Edit {
    /// Whether its old entry does less harm than none.
    fn keeps_entry(&self) -> bool {
        match self.standing {
            Standing::Blocked => false,
            // Where the forwarder is still cached, its visits would be forwarded for a while.
            _ if self.forwarder.is_some() => true,
            // Visits to all of a live domain's links would come to depend on D1.
            standing => self.key.is_of_domain() && standing != Standing::Deleted,
        }
    }
}

/// The entries to delete: all for takedowns, and others up to `budget`. A forwarder's goes since,
/// while KV holds it, a visit to a slug below it that KV lacks does not ask D1.
fn choose(edits: &[Edit], missing: &Set<Key>, budget: usize) -> Vec<Key> {
    let (mut chosen, mut seen) = (Vec::new(), Set::default());
    for edit in edits {
        let own = Some(&edit.key).filter(|key| !edit.keeps_entry() && !missing.contains(*key));
        for key in edit.forwarder.iter().chain(own) {
            if (edit.standing == Standing::Blocked || chosen.len() < budget) && seen.insert(key) {
                chosen.push(key.clone());
            }
        }
    }
    chosen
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
    if edits.iter().any(|edit| edit.forwarder.is_some()) {
        app.platform.query(sql!(STAMP, Param::json(&chosen), app.now())).await?;
    }
    let tally = write(app, chosen.into_iter().map(|key| (key, None)).collect(), stamped).await;
    // The next run of the cron makes up for a delete that failed, so it must not be paused.
    let is_owed = !tally.failed.is_empty() && !tally.is_capped();
    let pause = if is_owed { state::resume() } else { state::pause(app.now()) };
    app.send(&[sql!(SPEND, app.now().day(), tally.done), pause]).await.result.map(drop)
}
