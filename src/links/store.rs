//! A link's row in D1, read and written.

use serde::{Deserialize, Serialize};

use super::intent::Action;
use super::link::{Doc, Link};
use crate::accounts::caller::Actor;
use crate::limits::MIB;
use crate::limits::links::{LINK_BYTES, READ_BYTES, WRITE_BYTES};
use crate::model::ids::{LinkId, TenantId};
use crate::model::secret::PasswordHash;
use crate::model::text::folded;
use crate::model::time::Timestamp;
use crate::ports::{Fault, Param, Rows, Statement, sql};
use crate::problem::{Code, Problem};

/// What [`LinkRow`] is read from. With `within`, links past that many bytes come without a `doc`.
#[rustfmt::skip]
macro_rules! link_columns {
    () => { link_columns!(doc "doc") };
    (within $bytes:literal) => { link_columns!(doc concat!(
        "iif(sum(octet_length(doc)) OVER (ORDER BY links.number DESC) <= ", $bytes, ", doc, NULL)"
    )) };
    (doc $doc:expr) => { concat!(
        "links.number, version, password_hash, ", $doc, " AS doc,
         EXISTS (SELECT 1 FROM json_each(links.keys) AS own CROSS JOIN records ON records.key = own.value
                 WHERE dirty_at IS NOT NULL) AS propagating"
    ) };
}
pub(super) use link_columns;

/// Copies the versions about to be replaced into history. `$numbers` selects their numbers.
macro_rules! archive {
    ($numbers:expr) => {
        concat!(
            "INSERT INTO link_history SELECT tenant, number, version, change, doc FROM links
             WHERE tenant = ?1 AND number IN (",
            $numbers,
            ")"
        )
    };
}
pub(super) use archive;

#[derive(Deserialize)]
struct LinkRow {
    number: u64,
    version: u32,
    password_hash: Option<PasswordHash>,
    doc: Option<String>,
    propagating: u8,
}

/// The JSON in `links.change`.
#[derive(Serialize, Deserialize)]
pub struct Change {
    /// Fixed before the batch is first sent, so that a resend can tell its own work.
    pub write: String,
    pub action: Action,
    pub actor: Actor,
    pub at: Timestamp,
}

/// The links that came whole, and whether any did not.
pub fn links_within(rows: &Rows) -> Result<(Vec<Link>, bool), Fault> {
    let mut links = Vec::new();
    for row in rows.all::<LinkRow>()? {
        let Some(doc) = row.doc else { return Ok((links, true)) };
        links.push(Link {
            id: LinkId(row.number),
            version: row.version,
            doc: serde_json::from_str(&doc)?,
            password: row.password_hash,
            propagating: row.propagating != 0,
        });
    }
    Ok((links, false))
}

pub fn too_large() -> Problem {
    let (read, written) = (READ_BYTES / MIB, WRITE_BYTES / MIB);
    let detail = format!(
        "One request can change {read} MiB of links, and write {written} MiB with their aliases. Send fewer."
    );
    Problem::new(Code::TooLarge, detail)
}

pub fn links_from(rows: &Rows) -> Result<Vec<Link>, Problem> {
    match links_within(rows)? {
        (links, false) => Ok(links),
        (_, true) => Err(too_large()),
    }
}

pub fn select(tenant: &TenantId, ids: &[LinkId]) -> Statement {
    macro_rules! select {
        ($columns:expr) => {
            concat!(
                "SELECT ",
                $columns,
                " FROM links WHERE tenant = ?1 AND number IN (SELECT value FROM json_each(?2))"
            )
        };
    }
    let numbers = Param::json(&ids.iter().map(|id| id.0).collect::<Vec<_>>());
    if ids.len() * LINK_BYTES <= READ_BYTES {
        return sql!(select!(link_columns!()), tenant.as_str(), numbers);
    }
    sql!(select!(link_columns!(within "?3")), tenant.as_str(), numbers, READ_BYTES)
}

/// What a search looks through, folded here because SQLite folds only ASCII.
fn search_text(doc: &Doc) -> String {
    let title = doc.title.as_ref().map(|title| title.to_string().replace(['\n', '\r'], " "));
    let mut parts: Vec<&str> = doc.slugs().map(|slug| slug.as_str()).collect();
    parts.extend([title.as_deref().unwrap_or_default(), doc.url.as_str()]);
    folded(&parts.join("\t")).into_owned()
}

pub fn upsert(tenant: &TenantId, links: &[(&Link, Change)]) -> Vec<Statement> {
    const UPSERT: &str = "
        INSERT OR REPLACE INTO links (tenant, number, version, state, domain, starts_at, expires_at,
                                      search, keys, change, password_hash, doc)
        SELECT ?1, value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, value ->> 5,
               value ->> 6, value -> 7, value -> 8, value ->> 9, value -> 10 FROM json_each(?2)";
    let rows = links.iter().map(|(link, change)| {
        let doc = &link.doc;
        let (starts_at, expires_at) =
            (doc.starts_at.map(Timestamp::millis), doc.expires_at.map(Timestamp::millis));
        let (search, keys) = (search_text(doc), doc.keys());
        (
            link.id.0,
            link.version,
            doc.state(),
            &doc.domain,
            starts_at,
            expires_at,
            search,
            keys,
            change,
            &link.password,
            doc,
        )
    });
    Param::json_chunks(rows).into_iter().map(|rows| sql!(UPSERT, tenant.as_str(), rows)).collect()
}
