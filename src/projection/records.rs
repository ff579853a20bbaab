//! The `records` table: each KV entry ready-made, and whether KV is known to hold it.

use std::rc::Rc;

use serde::{Deserialize, Deserializer};

use crate::limits::Plan;
use crate::limits::projection::SPARE_WRITES;
use crate::model::key::Key;
use crate::model::record::{Record, flag};
use crate::model::time::Timestamp;
use crate::ports::{Entry, Fault, Param, Statement, sql};

/// The order in which dirty records are attended to. SQL spells these numbers out.
pub mod lane {
    /// KV holds an older entry, and visitors get it. Never held back.
    pub const EDIT: u8 = 0;
    /// Edits of many keys at once: in bulk, by an import or a suspension, or new ones below a link
    /// that forwards paths. They must not keep single edits waiting.
    pub const MASS_EDIT: u8 = 1;
    /// A write from the day's spare budget was tried. Clean records rest here too.
    pub const WRITTEN: u8 = 2;
    /// KV holds something else, or the entry was withdrawn, and the repair waits for the budget.
    pub const WRONG: u8 = 3;
    /// KV holds nothing. The link works meanwhile, through D1.
    pub const MISSING: u8 = 4;
}

#[derive(Debug, Deserialize)]
pub struct Row {
    pub key: Key,
    pub revision: i64,
    pub dirty_at: Option<i64>,
    pub lane: u8,
    pub metadata: String,
    #[serde(deserialize_with = "from_column")]
    pub value: String,
}

/// The column holds a tab in place of the value's newline. `wrangler d1 export` writes a newline as
/// `\n` and reads every `\n` in that text back as one, which would damage a URL or JSON beside it.
fn to_column(value: &str) -> String {
    value.replacen('\n', "\t", 1)
}

pub fn from_column<'de, D: Deserializer<'de>>(column: D) -> Result<String, D::Error> {
    String::deserialize(column).map(|value| value.replacen('\t', "\n", 1))
}

impl Row {
    pub fn record(&self) -> Result<Rc<Record>, Fault> {
        let record = Record::decode(&self.value, &self.metadata);
        record.map(Rc::new).ok_or_else(Fault::malformed)
    }

    pub fn into_entry(self) -> (Key, Entry) {
        (self.key, Entry { value: self.value, metadata: self.metadata })
    }
}

/// A record on its way into a batch.
pub struct Staged {
    pub key: Key,
    pub record: Record,
    /// Whether its KV write is paid from the spare budget: a link under a key that had no record.
    pub is_new: bool,
}

/// Whether `?4` more writes fit a daily budget of `?3` at the time `?2`.
macro_rules! spare_fits {
    () => {
        "(?3 IS NULL OR ?4 = 0 OR (SELECT iif(spare_day < CAST(?2 AS INTEGER) / 86400000, 0, spare_writes)
                                + ?4 <= ?3 FROM projection))"
    };
}
pub(super) use spare_fits;

/// Takes `count` writes from the day's budget if all of them fit. It goes after the statement
/// that acts on the same test.
pub(super) fn spend(budget: Option<usize>, now: Timestamp, count: usize) -> Option<Statement> {
    let budget = budget.filter(|_| count > 0)?;
    let text = concat!(
        "UPDATE projection SET spare_writes = iif(spare_day < ?1, 0, spare_writes) + ?4,
                               spare_day = max(spare_day, ?1) WHERE ",
        spare_fits!()
    );
    Some(sql!(text, now.day(), now, budget, count))
}

pub fn select<'a>(keys: impl IntoIterator<Item = &'a Key>) -> Statement {
    let keys: Vec<&Key> = keys.into_iter().collect();
    sql!("SELECT * FROM records WHERE key IN (SELECT value FROM json_each(?1))", Param::json(&keys))
}

/// What [`stage`] returns for each record.
#[derive(Deserialize)]
pub struct Stamp {
    pub key: Key,
    pub revision: i64,
    pub lane: u8,
}

/// When new keys are written to KV. Until then they work through D1.
#[derive(Clone, Copy)]
pub enum Fill {
    Now,
    /// By [`super::fill`] or the reconciler.
    Later,
}

/// How soon the records of one write go to KV.
#[derive(Clone, Copy)]
pub struct Pace {
    /// The daily budget that the new keys must fit to be written now.
    budget: Option<usize>,
    edit_lane: u8,
}

impl Pace {
    /// For a write of so many links or domains.
    pub fn of(items: usize, fill: Fill, plan: Plan) -> Self {
        let budget = match fill {
            Fill::Now => SPARE_WRITES.on(plan),
            Fill::Later => Some(0),
        };
        Self { budget, edit_lane: if items > 1 { lane::MASS_EDIT } else { lane::EDIT } }
    }
}

/// Statements that write the records, raise their revisions and stamp them dirty.
///
/// A new key can wait for the spare budget because a visit finds it in D1. Below a link that
/// forwards paths a visit does not look there, so such a key waits for nothing, whichever came first.
pub fn stage(staged: &mut [Staged], pace: Pace, now: Timestamp) -> Vec<Statement> {
    const UPSERT: &str = concat!(
        "INSERT INTO records (key, revision, dirty_at, lane, metadata, value)
         SELECT staged.value ->> 0, ?2, ?2, CASE
           WHEN NOT staged.value ->> 3 THEN ?5
           WHEN (SELECT metadata ->> 'f' & ?6 FROM records WHERE key = staged.value ->> 4) THEN 1
           WHEN ",
        spare_fits!(),
        " THEN 2 ELSE 4 END, staged.value ->> 1, staged.value ->> 2
         FROM json_each(?1) AS staged WHERE true
         ON CONFLICT (key) DO UPDATE SET
           revision = max(revision + 1, excluded.revision),
           dirty_at = max(coalesce(dirty_at, 0), excluded.dirty_at),
           lane = min(lane, ?5),
           metadata = json_set(excluded.metadata, '$.r', max(revision + 1, excluded.revision)),
           value = excluded.value
         RETURNING key, revision, lane"
    );
    const HURRY_BELOW: &str = "
        UPDATE records SET lane = 1 FROM json_each(?1) AS above
        WHERE records.key > above.value || '/' AND records.key < above.value || '0'
          AND +dirty_at IS NOT NULL AND +lane > 1";
    let forwarders = staged.iter().filter(|staged| staged.record.takes_tail());
    let forwarders = Param::json_chunks(forwarders.map(|staged| &staged.key));
    let new = staged.iter().filter(|staged| staged.is_new).count();
    let rows = staged.iter_mut().map(|staged| {
        staged.record.metadata.revision = now.millis();
        let Staged { key, record, is_new } = &*staged;
        (key, record.encode_metadata(), to_column(&record.encode_value()), is_new, key.above())
    });
    let Pace { budget, edit_lane } = pace;
    let upsert =
        |rows| sql!(UPSERT, rows, now, budget, new, u32::from(edit_lane), flag::FORWARDS_PATH);
    let hurry = forwarders.into_iter().map(|keys| sql!(HURRY_BELOW, keys));
    let upserts = Param::json_chunks(rows).into_iter().map(upsert);
    upserts.chain(hurry).chain(spend(budget, now, new)).collect()
}
