//! Finds a record for a visit: in the isolate, then in KV, then in D1. A visit never writes KV.

use std::cell::RefCell;
use std::rc::Rc;

use super::records::{self, Row};
use crate::isolate::App;
use crate::isolate::budget::FruitlessBudget;
use crate::isolate::cache::{Known, Source};
use crate::limits::redirect::READ_THROUGH_MILLIS;
use crate::model::key::Key;
use crate::model::record::Record;
use crate::model::time::Timestamp;
use crate::ports::Fault;

/// Why it cannot be said whether a record exists. Neither may be answered as "not found".
#[derive(Debug, PartialEq, Eq)]
pub enum Unsure {
    Throttled { retry_after_seconds: u32 },
    Unavailable,
}

pub enum Probe {
    Known(Known),
    /// Only D1 can say whether there is a record: KV's misses can be stale.
    NotInKv,
    KvFailed,
}

/// The isolate cache, and failing that one KV read.
pub async fn probe(app: &App, key: &Key, now: Timestamp) -> Probe {
    if let Some(known) = app.isolate.cache.borrow().get(key, now) {
        return Probe::Known(known);
    }
    if app.isolate.cache.borrow().is_not_in_kv(key, now) {
        return Probe::NotInKv;
    }
    let found = match app.platform.get(key.as_str()).await {
        Ok(Some(entry)) => match Record::decode(&entry.value, &entry.metadata) {
            Some(record) if record.is_whole() => Some(Rc::new(record)),
            _ => return Probe::KvFailed,
        },
        Ok(None) if app.isolate.cache.borrow().own_write(key, now).is_some() => None,
        Ok(None) => return Probe::NotInKv,
        Err(_) => return Probe::KvFailed,
    };
    let source = if found.is_some() { Source::Kv } else { Source::Elsewhere };
    Probe::Known(app.isolate.cache.borrow_mut().learn(key, found, source, now))
}

async fn select(app: &App, keys: &[&Key]) -> Result<Vec<Known>, Fault> {
    let asked = app.now();
    app.platform.return_to_primary();
    let read = records::select(keys.iter().copied());
    let rows: Vec<Row> = app.platform.query_within(read, READ_THROUGH_MILLIS).await?.all()?;
    let learn = |key: &&Key| {
        let found = rows.iter().find(|row| row.key == **key).map(Row::record).transpose()?;
        Ok(app.isolate.cache.borrow_mut().learn(key, found, Source::Elsewhere, asked))
    };
    keys.iter().map(learn).collect()
}

/// Asks D1 for the keys in one query. With a `client`, finding nothing draws on `budget`.
pub async fn read_through(
    app: &App,
    keys: &[&Key],
    budget: &RefCell<FruitlessBudget>,
    client: Option<String>,
) -> Result<Vec<Known>, Unsure> {
    if let Some(client) = &client {
        let admitted = budget.borrow_mut().admit(client, app.now());
        admitted.map_err(|retry_after_seconds| Unsure::Throttled { retry_after_seconds })?;
    }
    let found = select(app, keys).await;
    if let Some(client) = client {
        let mut budget = budget.borrow_mut();
        match &found {
            Ok(found) if found.iter().all(Option::is_none) => budget.charge(client),
            _ => budget.refund(),
        }
    }
    found.map_err(|fault| {
        app.platform.log("read_through_failed", &fault.to_string());
        Unsure::Unavailable
    })
}

/// Turns a probe into an answer, asking D1 if it must.
pub async fn confirm(
    app: &App,
    key: &Key,
    probe: Probe,
    client: Option<String>,
) -> Result<Known, Unsure> {
    let kv_failed = match probe {
        Probe::Known(known) => return Ok(known),
        Probe::NotInKv => false,
        Probe::KvFailed => true,
    };
    match read_through(app, &[key], &app.isolate.budget, client).await {
        Ok(mut found) => Ok(found.pop().flatten()),
        Err(_) if kv_failed => Err(Unsure::Unavailable),
        Err(unsure) => Err(unsure),
    }
}
