//! Makes KV writes and deletes, under a deadline.

use std::cell::RefCell;

use futures_util::future::join_all;

use super::records::Row;
use crate::isolate::App;
use crate::limits::projection::{CONCURRENT_WRITES, WRITER_DEADLINE_MILLIS};
use crate::model::key::Key;
use crate::model::time::Timestamp;
use crate::ports::{Entry, Fault};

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

/// The most urgent first, since the day's cap or the deadline may come partway through.
pub(super) fn puts(mut rows: Vec<Row>) -> Vec<Write> {
    rows.sort_unstable_by_key(|row| row.lane);
    rows.into_iter().map(Row::into_entry).map(|(key, entry)| (key, Some(entry))).collect()
}
