//! A link's row in D1, read and written.

use serde::{Deserialize, Serialize};

use super::intent::Action;
use super::link::{Doc, Link};
use crate::accounts::caller::Actor;
use crate::model::ids::{LinkId, TenantId};
use crate::model::secret::PasswordHash;
use crate::model::text::folded;
use crate::model::time::Timestamp;
use crate::ports::{Fault, Param, Rows, Statement, sql};

/// What [`LinkRow`] is read from.
macro_rules! link_columns {
    () => {
        "links.number, version, password_hash, doc,
         EXISTS (SELECT 1 FROM json_each(links.keys) AS own CROSS JOIN records ON records.key = own.value
                 WHERE dirty_at IS NOT NULL) AS propagating"
    };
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
    doc: String,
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

pub fn links_from(rows: &Rows) -> Result<Vec<Link>, Fault> {
    let link = |row: LinkRow| {
        Ok(Link {
            id: LinkId(row.number),
            version: row.version,
            doc: serde_json::from_str(&row.doc)?,
            password: row.password_hash,
            propagating: row.propagating != 0,
        })
    };
    rows.all()?.into_iter().map(link).collect()
}

pub fn select(tenant: &TenantId, ids: &[LinkId]) -> Statement {
    let numbers: Vec<u64> = ids.iter().map(|id| id.0).collect();
    let text = concat!(
        "SELECT ",
        link_columns!(),
        " FROM links WHERE tenant = ?1 AND number IN (SELECT value FROM json_each(?2))"
    );
    sql!(text, tenant.as_str(), Param::json(&numbers))
}

/// What a search looks through, folded here because SQLite folds only ASCII.
fn search_text(doc: &Doc) -> String {
    let title = doc.title.as_ref().map(ToString::to_string).unwrap_or_default();
    let mut parts: Vec<&str> = doc.slugs().map(|slug| slug.as_str()).collect();
    parts.extend([title.as_str(), doc.url.as_str()]);
    folded(&parts.join("\t")).replace(['\n', '\r'], " ")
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
