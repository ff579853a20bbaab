//! Publishes committed records: in this isolate at once, and in KV after the response.

use std::rc::Rc;

use super::records::{self, Row, Staged, Stamp, lane};
use super::withdrawal::withdraw;
use super::writes::{Tally, Write, puts, write};
use crate::isolate::App;
use crate::limits::projection::{
    FILL_GROUP, FILL_PAUSE_MILLIS, REWRITE_PAUSE_MILLIS, WRITE_ROUNDS, WRITER_DEADLINE_MILLIS,
    WRITES_PER_INVOCATION,
};
use crate::model::key::Key;
use crate::model::record::Record;
use crate::model::time::Timestamp;
use crate::model::{Map, Set};
use crate::ports::{Entry, Fault, Rows};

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
    new_edits: &Set<Key>,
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
            return withdraw(app, &tally.failed, new_edits, stamped).await;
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
/// `new_edits` are new keys that are as urgent as edits.
fn announce(
    app: &App,
    records: Vec<(Key, u8, Rc<Record>)>,
    new_edits: Set<Key>,
    stamped: Timestamp,
) {
    let now = app.now();
    let (mut edits, mut fills) = (Vec::new(), Vec::new());
    for (key, lane, record) in records {
        let entry = Entry { value: record.encode_value(), metadata: record.encode_metadata() };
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
        if let Err(fault) = deliver(&task, edits, fills, &new_edits, stamped).await {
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
    let mut new_edits = Set::default();
    let committed = staged.into_iter().filter_map(|Staged { key, mut record, is_new }| {
        let (revision, lane) = *stamps.get(&key)?;
        new_edits.extend((is_new && lane < lane::WRITTEN).then(|| key.clone()));
        record.metadata.revision = revision;
        Some((key, lane, Rc::new(record)))
    });
    announce(app, committed.collect(), new_edits, stamped);
    Ok(())
}

/// Publishes whole rows that were stamped dirty at `stamped` or later.
pub fn publish_rows(app: &App, rows: Vec<Row>, stamped: Timestamp) -> Result<(), Fault> {
    let committed =
        rows.into_iter().map(|row| row.record().map(|record| (row.key, row.lane, record)));
    announce(app, committed.collect::<Result<_, _>>()?, Set::default(), stamped);
    Ok(())
}
