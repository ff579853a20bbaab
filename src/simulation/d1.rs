//! Production D1 on SQLite: a primary, a replica that lags, and batches whose fate is unclear.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use async_trait::async_trait;
use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Connection, Row, params_from_iter};

use super::invocation::{Invocation, fault};
use super::world::{Broken, Meter, World};
use crate::limits::Plan;
use crate::model::time::SECOND;
use crate::ports::{Fault, Param, Rows, Sql, Statement};

/// The longest that a batch takes.
const BATCH_MILLIS: i64 = 30 * SECOND;

/// It serves one schedule after another, so that each statement is compiled once.
pub struct Database {
    primary: Connection,
    replica: Connection,
    /// The batches that changed something. A bookmark is a length of this log.
    log: RefCell<Vec<Vec<Statement>>>,
    replicated: Cell<usize>,
    /// The text of every statement that the product has sent.
    pub seen: RefCell<BTreeSet<&'static str>>,
}

pub fn migrated() -> Connection {
    let connection = Connection::open_in_memory().unwrap();
    connection.set_prepared_statement_cache_capacity(256);
    connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY").unwrap();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("migrations");
    let files: BTreeSet<_> = folder.read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    for file in files {
        connection.execute_batch(&std::fs::read_to_string(file).unwrap()).unwrap();
    }
    connection.execute_batch("UPDATE tenants SET created_at = 0; BEGIN").unwrap();
    connection
}

fn execute(connection: &Connection, statement: &Statement) -> rusqlite::Result<Rows> {
    let mut prepared = connection.prepare_cached(statement.sql)?;
    let params = statement.params.iter().map(|param| {
        ToSqlOutput::Borrowed(match param {
            Param::Null => ValueRef::Null,
            Param::Number(number) => ValueRef::Real(*number),
            Param::Text(text) => text.as_str().into(),
        })
    });
    let mut rows = prepared.query(params_from_iter(params))?;
    let mut objects = Vec::new();
    while let Some(row) = rows.next()? {
        let member = |index| {
            // As in JavaScript, every number is a double, and a whole one prints with no point.
            let value = match row.get_ref_unwrap(index) {
                ValueRef::Null => "null".to_owned(),
                ValueRef::Integer(number) => (number as f64).to_string(),
                ValueRef::Real(number) => number.to_string(),
                text => serde_json::to_string(text.as_str().unwrap()).unwrap(),
            };
            ["\"", row.as_ref().column_name(index).unwrap(), "\":", &value].concat()
        };
        let members: Vec<_> = (0..row.as_ref().column_count()).map(member).collect();
        objects.push(["{", &members.join(","), "}"].concat());
    }
    Ok(Rows(["[", &objects.join(","), "]"].concat()))
}

fn transact(connection: &Connection, statements: &[Statement]) -> rusqlite::Result<Vec<Rows>> {
    let run = |text| connection.prepare_cached(text)?.execute([]);
    run("SAVEPOINT batch")?;
    let rows: Result<_, _> = statements.iter().map(|each| execute(connection, each)).collect();
    if rows.is_err() {
        run("ROLLBACK TO batch")?;
    }
    run("RELEASE batch")?;
    rows
}

impl Database {
    pub fn new() -> Self {
        Self {
            primary: migrated(),
            replica: migrated(),
            log: RefCell::default(),
            replicated: Cell::default(),
            seen: RefCell::default(),
        }
    }

    pub fn bookmark(&self) -> usize {
        self.log.borrow().len()
    }

    /// Goes back to a bookmark, as Time Travel does. 0 is the database as it was migrated.
    pub fn restore(&self, bookmark: usize) {
        for connection in [&self.primary, &self.replica] {
            connection.execute_batch("ROLLBACK; BEGIN").unwrap();
        }
        self.replicated.set(0);
        self.log.borrow_mut().truncate(bookmark);
        for batch in self.log.borrow().iter() {
            transact(&self.primary, batch).unwrap();
        }
    }

    /// Reads the primary for a check, outside the schedule.
    pub fn select<T>(
        &self,
        text: &str,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Vec<T> {
        let mut prepared = self.primary.prepare_cached(text).unwrap();
        prepared.query_map([], read).unwrap().map(Result::unwrap).collect()
    }

    /// Runs a batch on the primary for the invocation `by`.
    pub fn commit(
        &self,
        world: &World,
        statements: &[Statement],
        by: u64,
    ) -> Result<Vec<Rows>, Fault> {
        let before = self.primary.total_changes();
        let rows = transact(&self.primary, statements).map_err(|error| {
            let fault = fault(&format!("D1_ERROR: {error}"));
            match fault {
                Fault::Conflict(_) => world.count("d1: a guard undoes a batch"),
                _ => world.report(Broken::PlatformLimit, fault.to_string()),
            }
            fault
        })?;
        let changes = self.primary.total_changes() - before;
        if changes > 0 {
            world.draw(Meter::RowsWritten, changes as usize);
            self.log.borrow_mut().push(statements.to_vec());
            world.ledger.borrow_mut().observe(world, by);
        }
        Ok(rows)
    }

    /// Reads from the replica, once it has caught up with the session's bookmark.
    fn read_replica(&self, world: &World, statements: &[Statement], session: usize) -> Vec<Rows> {
        let log = self.log.borrow();
        let from = self.replicated.get();
        let to = session.clamp(from, log.len());
        for batch in &log[from..to] {
            transact(&self.replica, batch).unwrap();
        }
        self.replicated.set(to);
        if to < log.len() {
            world.count("d1: a replica lags");
        }
        transact(&self.replica, statements).unwrap()
    }
}

/// A batch's result, and the bookmark that comes with it.
type Reply = Result<(Vec<Rows>, usize), Fault>;

fn serve(world: &World, statements: &[Statement], session: Option<usize>, by: u64) -> Reply {
    let d1 = &world.d1;
    let only_reads = statements
        .iter()
        .all(|each| d1.primary.prepare_cached(each.sql).is_ok_and(|s| s.readonly()));
    if !only_reads && world.is_spent(Meter::RowsWritten) {
        world.count("d1: daily cap on writes");
        return Err(fault("D1_ERROR: exceeded D1's free tier daily row write limit"));
    }
    match session.filter(|_| only_reads && world.chance(world.weather.get().replica_answers)) {
        Some(session) => Ok((d1.read_replica(world, statements, session), d1.replicated.get())),
        None => Ok((d1.commit(world, statements, by)?, d1.bookmark())),
    }
}

impl Invocation {
    fn begin_query(&self, statements: &[Statement]) {
        self.queries.set(self.queries.get() + 1);
        let most = if self.world.plan == Plan::Free { 50 } else { 1000 };
        self.require(self.queries.get() <= most, "an invocation's D1 queries");
        self.require(!statements.is_empty(), "a batch's one statement or more");
        for Statement { sql, params } in statements {
            let fits = |param: &Param| match param {
                Param::Null => true,
                Param::Number(number) => number.abs() <= 2f64.powi(53),
                Param::Text(text) => text.len() <= 2_000_000,
            };
            self.require(sql.len() <= 100_000, "100 KB of SQL");
            self.require(params.len() <= 100 && params.iter().all(fits), "D1's parameters");
            self.world.d1.seen.borrow_mut().insert(sql);
        }
    }

    async fn round_trip(&self, statements: &[Statement]) -> Reply {
        let (world, weather) = (&self.world, self.world.weather.get());
        let leg = || match world.chance(weather.d1_is_slow) {
            true => world.up_to(BATCH_MILLIS / 2),
            false => world.within(1..=60),
        };
        let (there, back) = (leg(), leg());
        let failure = world.chance(weather.d1_fails).then(|| {
            world.pick(&["Network connection lost.", "Network connection lost.", "internal error"])
        });
        if let Some(failure) = failure.filter(|_| world.chance(400)) {
            world.count("d1: batch fails");
            self.wait(back).await;
            return Err(fault(world.pick(&[failure, "D1 DB is overloaded."])));
        }
        let reply = Rc::new(Cell::new(None));
        let (slot, server, sent) = (reply.clone(), world.clone(), statements.to_vec());
        let (session, by) = (self.session.get(), self.id);
        world.executor.after(there, move || slot.set(Some(serve(&server, &sent, session, by))));
        let Some(failure) = failure else {
            self.wait(there + back).await;
            return reply.take().unwrap();
        };
        // The connection may break while the batch is still on its way.
        world.count("d1: batch lands and reports failure");
        self.wait(if world.chance(300) { back } else { there + back }).await;
        Err(fault(failure))
    }
}

#[async_trait(?Send)]
impl Sql for Invocation {
    async fn batch(&self, statements: &[Statement]) -> Result<Vec<Rows>, Fault> {
        self.begin_query(statements);
        let reply = self.round_trip(statements).await;
        self.session.set(reply.as_ref().ok().map(|(_, bookmark)| *bookmark));
        self.met_d1_fault.set(self.met_d1_fault.get() || reply.is_err());
        reply.map(|(rows, _)| rows)
    }

    fn bookmark(&self) -> Option<String> {
        self.session.get().map(|bookmark| bookmark.to_string())
    }

    fn return_to_primary(&self) {
        self.session.set(None);
    }
}
