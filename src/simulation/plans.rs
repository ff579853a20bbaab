//! Asks SQLite how it would run each statement that the schedules sent. D1 bills every row scanned.
//!
//! D1's SQLite is another build than this one, and may plan differently.

use std::rc::Rc;

use rusqlite::Connection;

use super::d1::{Database, migrated};
use super::schedule::play;
use super::world::World;

/// Scans that are bounded: the step of the plan, and a piece of the statement.
const ALLOWED: &[(&str, &str)] = &[
    // The table has one row.
    ("SCAN projection", ""),
    // A partial index of the tenants whose suspension is under way, read to its first row.
    ("SCAN tenants USING INDEX tenants_restamping", "LIMIT 1"),
    // The operator's count of the backlog, from a partial index that holds nothing else.
    ("SCAN records USING COVERING INDEX records_dirty", "AS backlog"),
    // The condition is constant, and is tested before the first row is read.
    ("SCAN links", "FROM links WHERE false"),
    // A materialised page of a list, which has a limit.
    ("SCAN page", "WITH page"),
    // A tenant has only the domains that the operator gave it.
    ("SEARCH domains", ""),
];

fn plan(connection: &Connection, text: &str) -> Vec<String> {
    let mut prepared = connection.prepare(&format!("EXPLAIN QUERY PLAN {text}")).unwrap();
    prepared.raw_query().mapped(|row| row.get(3)).map(Result::unwrap).collect()
}

/// The steps that read a whole table, or all of a tenant's part of one.
fn scans(connection: &Connection, text: &str) -> Vec<String> {
    let mut steps = plan(connection, text);
    steps.retain(|step| {
        let is_stored =
            !["VIRTUAL TABLE", "CONSTANT ROW", "(subquery-"].iter().any(|it| step.contains(it));
        let is_whole =
            step.starts_with("SCAN") || step.contains("(tenant=?)") || step.contains("AUTOMATIC");
        let is_allowed =
            ALLOWED.iter().any(|(scan, of)| step.starts_with(scan) && text.contains(of));
        is_stored && is_whole && !is_allowed
    });
    steps
}

#[test]
fn no_statement_scans_a_table_that_grows() {
    let (d1, connection) = (Rc::new(Database::new()), migrated());
    for seed in 0..300 {
        play(&Rc::new(World::new(seed, d1.clone())));
    }
    assert!(d1.seen.borrow().len() >= 50, "only {} statements ran", d1.seen.borrow().len());
    for text in d1.seen.borrow().iter() {
        assert_eq!(scans(&connection, text), [""; 0], "in {text}");
    }
}

#[test]
fn a_scan_of_a_table_or_of_a_tenant_is_noticed() {
    for text in [
        "SELECT key FROM records WHERE value = ?1",
        "SELECT doc FROM links WHERE tenant = ?1 AND domain = ?2",
    ] {
        assert_eq!(scans(&migrated(), text).len(), 1, "in {text}");
    }
}
