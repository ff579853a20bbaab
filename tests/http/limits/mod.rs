//! The limits that the docs state, each at its value and one past it. The numbers are written out
//! as the docs give them. Limits that the test of a feature already holds are not repeated.

mod budgets;
mod files;
mod links;
mod questions;
mod requests;

use serde_json::{Value, json};

use crate::harness::{Answer, Instance, Options};
use crate::owner::{Owner, URL};

fn on_plan(plan: &str) -> Options {
    Options::default().var("PLAN", plan)
}

/// Text of exactly so many bytes, nearly all in characters of three.
fn of_bytes(bytes: usize) -> String {
    "한".repeat(bytes / 3) + &"a".repeat(bytes % 3)
}

/// Text of so many characters, each of four bytes and two UTF-16 units.
fn of_chars(chars: usize) -> String {
    "🌵".repeat(chars)
}

/// A URL that has so many bytes once encoded, and far fewer as it is written.
fn url_of(bytes: usize) -> String {
    let rest = bytes - URL.len();
    format!("{URL}{}{}", "ü".repeat(rest / 6), "a".repeat(rest % 6))
}

/// `text`, with spaces after it up to so many bytes.
fn padded(text: &str, bytes: usize) -> String {
    text.to_owned() + &" ".repeat(bytes - text.len())
}

fn each(count: usize, item: impl FnMut(usize) -> Value) -> Value {
    (0..count).map(item).collect()
}

/// The answer has this status, and its `detail` has the limit as a word of its own.
#[track_caller]
fn assert_states(answer: &Answer, status: u16, limit: usize) {
    let problem = answer.assert_status(status).json();
    let mut words = crate::owner::text(&problem["detail"]).split([' ', ',', '.']);
    assert!(words.any(|word| word == limit.to_string()), "no {limit} in {answer:?}");
}

/// A new tenant with so many links, all tagged `many`. All but the first are copies made in SQL,
/// which can be listed and not visited.
fn tenant_of(site: &Instance, links: usize) -> Owner<'_> {
    let owner = Owner::on(site);
    owner.create(json!({ "tags": ["many"] }));
    add_copies(&owner, links - 1);
    owner
}

/// Adds links that are older than the rest.
fn add_copies(owner: &Owner, count: usize) {
    let copy = "WITH RECURSIVE copy(step) AS (SELECT 1 UNION ALL SELECT step + 1 FROM copy WHERE step < ?2)
        INSERT INTO links SELECT tenant, number - step, version, state, domain, starts_at, expires_at,
          search, keys, change, password_hash, doc
        FROM (SELECT * FROM links WHERE tenant = ?1 ORDER BY number LIMIT 1), copy";
    owner.site.sql(copy, json!([owner.id, count]));
    let tag = "INSERT INTO link_tags SELECT tenant, 'many', number FROM links WHERE tenant = ?1
        ORDER BY number LIMIT ?2";
    owner.site.sql(tag, json!([owner.id, count]));
    let recount = "UPDATE tags SET link_count = link_count + ?2 WHERE tenant = ?1";
    owner.site.sql(recount, json!([owner.id, count]));
    let recount = "UPDATE tenants SET link_count = link_count + ?2 WHERE id = ?1";
    owner.site.sql(recount, json!([owner.id, count]));
}
