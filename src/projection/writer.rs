//! Writes committed records to KV, under a deadline.

use std::cell::RefCell;
use std::rc::Rc;

use futures_util::future::join_all;

use super::records::{self, Row, Staged, Stamp, lane};
use super::state;
use crate::isolate::App;
use crate::limits::projection::{
    CONCURRENT_WRITES, FILL_GROUP, FILL_PAUSE_MILLIS, REWRITE_PAUSE_MILLIS, WRITE_ROUNDS,
    WRITER_DEADLINE_MILLIS, WRITES_PER_INVOCATION,
};
use crate::model::key::Key;
use crate::model::record::{Record, Standing};
use crate::model::time::Timestamp;
use crate::model::{Map, Set};
use crate::ports::{Entry, Fault, Rows};

/// What to make of a key in KV: this entry, or nothing.
pub(super) type Write = (Key, Option<Entry>);

#[derive(Default)]
pub(super) struct Tally {
    pub done: usize,
    pub failed: Vec<Key>,
    pub last_fault: Option<Fault>,
}

impl Tally {
    pub fn is_capped(&self) -> bool {
        matches!(self.last_fault, Some(Fault::DailyCap(_)))
    }
}

/// Makes the writes in order, a few at a time, starting none after the deadline for `stamped`.
pub(super) async fn write(app: &App, writes: Vec<Write>, stamped: Timestamp) -> Tally {
    let lanes = writes.len().min(CONCURRENT_WRITES);
    let queue = RefCell::new(writes.into_iter());
    let tally = RefCell::new(Tally::default());
    let next = || queue.borrow_mut().next();
    let work = async |_| {
        while let Some((key, entry)) = next() {
            if tally.borrow().is_capped() || app.now() > stamped.plus(WRITER_DEADLINE_MILLIS) {
                tally.borrow_mut().failed.push(key);
                continue;
            }
            let result = match &entry {
                Some(entry) => app.platform.put(key.as_str(), entry).await,
                None => app.platform.delete(key.as_str()).await,
            };
            let mut tally = tally.borrow_mut();
            match result {
                Ok(()) => tally.done += 1,
                Err(fault) => {
                    tally.failed.push(key);
                    if !tally.is_capped() {
                        tally.last_fault = Some(fault);
                    }
                }
            }
        }
    };
    join_all((0..lanes).map(work)).await;
    let tally = tally.into_inner();
    if let Some(fault) = &tally.last_fault {
        app.platform.log("kv_write_failed", &format!("{} left to do: {fault}", tally.failed.len()));
    }
    tally
}

pub(super) fn puts(rows: Vec<Row>) -> Vec<Write> {
    rows.into_iter().map(Row::into_entry).map(|(key, entry)| (key, Some(entry))).collect()
}

/// Whether visits get the record from D1 once KV has no entry for it. Below a link that forwards
/// paths they are forwarded instead, which only a takedown prefers to the entry that it replaces.
pub(super) fn can_withdraw(key: &Key, lane: u8, record: &Record) -> bool {
    lane == lane::EDIT
        && (!key.as_str().contains('/') || record.metadata.standing == Standing::Blocked)
}

/// KV takes no more writes today. Deletes have an allowance of their own, so the `stale` entries
/// are removed, and their edits show all the same. The records stay dirty until they are written.
pub(super) async fn withdraw(
    app: &App,
    stale: impl Iterator<Item = Key>,
    stamped: Timestamp,
) -> Result<(), Fault> {
    write(app, stale.map(|key| (key, None)).collect(), stamped).await;
    state::note_cap(app).await
}

/// Writes new keys in groups, with a pause between them in which the isolate takes other requests.
/// It stops at a group that fails whole, and gives the tally of the last one.
async fn fill(app: &App, mut fills: Vec<Write>, stamped: Timestamp) -> Tally {
    loop {
        let group = fills.drain(..fills.len().min(FILL_GROUP)).collect();
        let tally = write(app, group, stamped).await;
        if fills.is_empty() || tally.done == 0 || tally.is_capped() {
            return tally;
        }
        app.platform.sleep(FILL_PAUSE_MILLIS).await;
    }
}

/// Writes, and tries the edits again with their rows read afresh, since a refusal often means that
/// a newer write came in between. New keys already work through D1, and wait for the reconciler.
async fn deliver(
    app: &App,
    edits: Vec<Write>,
    fills: Vec<Write>,
    withdrawable: Set<Key>,
    stamped: Timestamp,
) -> Result<(), Fault> {
    let mut allowance = WRITES_PER_INVOCATION;
    let (mut edits, mut fills) = (edits, fills);
    for round in 1..=WRITE_ROUNDS {
        for writes in [&mut edits, &mut fills] {
            writes.truncate(allowance);
            allowance -= writes.len();
        }
        let tally = write(app, std::mem::take(&mut edits), stamped).await;
        if tally.is_capped() || fill(app, std::mem::take(&mut fills), stamped).await.is_capped() {
            let stale = tally.failed.into_iter().filter(|key| withdrawable.contains(key));
            return withdraw(app, stale, stamped).await;
        }
        let failed = tally.failed;
        if failed.is_empty() || round == WRITE_ROUNDS {
            break;
        }
        app.platform.sleep(REWRITE_PAUSE_MILLIS + (app.random()? % 400) as i64).await;
        edits = puts(app.platform.query(records::select(&failed)).await?.all()?);
    }
    Ok(())
}

/// Shows committed records in this isolate at once, and writes them to KV after the response.
fn announce(app: &App, records: Vec<(Key, u8, Rc<Record>)>, stamped: Timestamp) {
    let now = app.now();
    let (mut edits, mut fills, mut withdrawable) = (Vec::new(), Vec::new(), Set::default());
    for (key, lane, record) in records {
        let entry = Entry { value: record.encode_value(), metadata: record.encode_metadata() };
        withdrawable.extend(can_withdraw(&key, lane, &record).then(|| key.clone()));
        app.isolate.cache.borrow_mut().wrote(&key, record, now);
        match lane {
            lane::EDIT | lane::MASS_EDIT => edits.push((key, Some(entry))),
            lane::WRITTEN => fills.push((key, Some(entry))),
            _ => {}
        }
    }
    if edits.is_empty() && fills.is_empty() {
        return;
    }
    let (task, pending) = (app.clone(), fills.len());
    app.isolate.fills.begin(pending, stamped.plus(WRITER_DEADLINE_MILLIS));
    app.platform.wait_until(Box::pin(async move {
        if let Err(fault) = deliver(&task, edits, fills, withdrawable, stamped).await {
            task.platform.log("kv_write_abandoned", &fault.to_string());
        }
        task.isolate.fills.end(pending);
    }));
}

/// Publishes what [`records::stage`] committed, given the rows that its statements returned.
pub fn publish(
    app: &App,
    staged: Vec<Staged>,
    returned: &[Rows],
    stamped: Timestamp,
) -> Result<(), Fault> {
    let mut stamps = Map::default();
    for rows in returned {
        stamps.extend(
            rows.all::<Stamp>()?.into_iter().map(|stamp| (stamp.key, (stamp.revision, stamp.lane))),
        );
    }
    let committed = staged.into_iter().filter_map(|Staged { key, mut record, .. }| {
        let (revision, lane) = *stamps.get(&key)?;
        record.metadata.revision = revision;
        Some((key, lane, Rc::new(record)))
    });
    announce(app, committed.collect(), stamped);
    Ok(())
}

/// Publishes whole rows that were stamped dirty at `stamped` or later.
pub fn publish_rows(app: &App, rows: Vec<Row>, stamped: Timestamp) -> Result<(), Fault> {
    let committed =
        rows.into_iter().map(|row| row.record().map(|record| (row.key, row.lane, record)));
    announce(app, committed.collect::<Result<_, _>>()?, stamped);
    Ok(())
}
