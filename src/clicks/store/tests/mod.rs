//! The store on plain SQLite, with a clock that tests move and statements that they make fail.

mod delivery;
mod history;
mod questions;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use async_trait::async_trait;
use futures_util::{FutureExt, TryStreamExt};
use rusqlite::Connection;
use rusqlite::types::Value as Sqlite;
use serde::de::DeserializeOwned;

use super::{Host, Row, Store, Value};
use crate::clicks::click::Click;
use crate::clicks::protocol::{Call, Ticket};
use crate::clicks::query::{Interval, Selection, Stats, StatsQuery, Zone};
use crate::clicks::samples::{NOON, block_of, link};
use crate::http::Body;
use crate::model::time::{DAY, MINUTE, Timestamp};
use crate::ports::{Entropy, Fault};
use crate::problem::Problem;

/// What outlives an eviction.
struct Object {
    database: Connection,
    now: Cell<Timestamp>,
    alarm: Cell<Option<Timestamp>>,
    retention: Cell<Option<&'static str>>,
    /// The statement after this many more fails.
    fail_after: Cell<Option<u32>>,
    rng: RefCell<fastrand::Rng>,
    events: RefCell<Vec<&'static str>>,
}

impl Entropy for Rc<Object> {
    fn fill(&self, bytes: &mut [u8]) -> Result<(), Fault> {
        self.rng.borrow_mut().fill(bytes);
        Ok(())
    }
}

#[async_trait(?Send)]
impl Host for Rc<Object> {
    fn now(&self) -> Timestamp {
        self.now.get()
    }

    fn entropy(&self) -> &dyn Entropy {
        self
    }

    fn log(&self, event: &'static str, _: &str) {
        self.events.borrow_mut().push(event);
    }

    fn run(&self, sql: &'static str, params: &[Value<'_>]) -> Result<Vec<Row>, Fault> {
        if self.fail_after.replace(self.fail_after.get().and_then(|n| n.checked_sub(1))) == Some(0)
        {
            return Err(Fault::Other("injected".into()));
        }
        if sql.contains(';') {
            self.database.execute_batch(sql).unwrap();
            return Ok(Vec::new());
        }
        let params = params.iter().map(|param| match param {
            Value::Null => Sqlite::Null,
            // As JavaScript binds them.
            Value::Number(number) => Sqlite::Real(*number as f64),
            Value::Bytes(bytes) => Sqlite::Blob(bytes.to_vec()),
        });
        let mut statement = self.database.prepare_cached(sql).unwrap();
        let columns = statement.column_count();
        let rows = statement.query_map(rusqlite::params_from_iter(params), |row| {
            let values = (0..columns).map(|column| match row.get_unwrap(column) {
                Sqlite::Integer(number) => Value::Number(number),
                Sqlite::Blob(bytes) => Value::Bytes(bytes.into()),
                _ => Value::Null,
            });
            Ok(Row(values.collect()))
        });
        Ok(rows.unwrap().map(Result::unwrap).collect())
    }

    fn atomically(&self, work: &mut dyn FnMut() -> Result<(), Fault>) -> Result<(), Fault> {
        let transaction = self.database.unchecked_transaction().unwrap();
        work().map(|()| transaction.commit().unwrap())
    }

    async fn alarm(&self) -> Result<Option<Timestamp>, Fault> {
        Ok(self.alarm.get())
    }

    async fn set_alarm(&self, at: Timestamp) -> Result<(), Fault> {
        self.alarm.set(Some(at));
        Ok(())
    }

    /// Zones are named by their offset in minutes.
    fn zone(&self, name: &str) -> Option<Zone> {
        let minutes: i64 = name.parse().ok()?;
        Some(Box::new(move |_| minutes * MINUTE))
    }

    fn retention(&self) -> Option<String> {
        self.retention.get().map(str::to_owned)
    }
}

pub struct Rig {
    object: Rc<Object>,
    store: Rc<Store>,
}

impl Rig {
    pub fn new(seed: u64) -> Self {
        let object = Rc::new(Object {
            database: Connection::open_in_memory().unwrap(),
            now: Cell::new(NOON),
            alarm: Cell::default(),
            retention: Cell::default(),
            fail_after: Cell::default(),
            rng: RefCell::new(fastrand::Rng::with_seed(seed)),
            events: RefCell::default(),
        });
        Self { store: Store::new(Box::new(Rc::clone(&object))), object }
    }

    fn evict(&mut self) {
        self.store = Store::new(Box::new(Rc::clone(&self.object)));
    }

    fn now(&self) -> Timestamp {
        self.object.now.get()
    }

    /// Moves the clock, firing the alarm whenever it is due.
    fn pass(&self, millis: i64) {
        let end = self.now().plus(millis);
        while let Some(alarm) = self.object.alarm.get().filter(|alarm| *alarm <= end) {
            self.object.now.set(alarm.max(self.now()));
            self.object.alarm.take();
            self.store.wake().now_or_never().unwrap().unwrap();
        }
        self.object.now.set(end);
    }

    pub fn body(&self, call: Call, payload: &[u8]) -> Vec<u8> {
        match self.store.answer(&call.message(payload)).now_or_never().unwrap() {
            Body::Bytes(bytes) => bytes,
            Body::Stream(pieces) => pieces.try_concat().now_or_never().unwrap().unwrap(),
            _ => panic!("a store answers with bytes or a stream"),
        }
    }

    pub fn call<T: DeserializeOwned>(&self, call: Call, payload: &[u8]) -> Result<T, Problem> {
        serde_json::from_slice(&self.body(call, payload)).unwrap()
    }

    fn ticket(&self) -> Ticket {
        Ticket::new(&self.object, self.now()).unwrap()
    }

    pub fn send(&self, clicks: &[Click]) {
        self.call::<()>(Call::Ingest(self.ticket()), &block_of(clicks)).unwrap();
    }

    fn ask(&self, selection: Selection, interval: Interval, tz: &str) -> Stats {
        let query = StatsQuery { selection, interval, tz: tz.to_owned(), top_values: 5 };
        self.call(Call::Stats(query), &[]).unwrap()
    }

    /// Of the year either side of `NOON`.
    pub fn stats(&self) -> Stats {
        let (from, to) = (NOON.plus(-365 * DAY), NOON.plus(365 * DAY));
        self.ask(Selection { from, to, ..Selection::everything() }, Interval::Day, "0")
    }

    fn totals(&self, links: std::ops::Range<u64>) -> Vec<u64> {
        self.call(Call::Totals(links.map(link).collect()), &[]).unwrap()
    }

    fn rows(&self, table: &str) -> u64 {
        let sql = format!("SELECT count(*) FROM {table}");
        self.object.database.query_row(&sql, [], |row| row.get(0)).unwrap()
    }
}
