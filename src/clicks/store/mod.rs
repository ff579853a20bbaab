//! One tenant's clicks, in the SQLite database of its Durable Object.
//!
//! A batch becomes one row of the inbox. Compaction moves the inbox into segments and adds it to
//! the links' totals, in one transaction. Questions read the segments and the inbox alike.

mod backup;
mod caps;
mod chores;
mod counts;
mod host;
mod inbox;
mod reading;
mod segments;
mod state;
#[cfg(test)]
pub mod tests;
mod totals;

use std::rc::Rc;

use futures_util::StreamExt;
use serde::Serialize;

use super::protocol::{Call, Ticket};
use crate::http::Body;
use crate::limits::clicks::TICKET_MILLIS;
use crate::ports::Fault;
use crate::problem::{Code, Problem};
pub use backup::Loaded;
pub use chores::retention_days;
use host::run;
pub use host::{Host, Row, Value};
use state::Pieces;
pub use state::Store;

/// Tables are only ever added. What a blob holds is versioned by its first byte.
const SCHEMA: &str = "
    -- `batches` and `bytes` are the inbox's size with this row, so that waking reads one row.
    CREATE TABLE IF NOT EXISTS inbox (
      at INTEGER, nonce INTEGER, batches INTEGER, bytes INTEGER, block BLOB, PRIMARY KEY (at, nonce)
    ) WITHOUT ROWID;
    -- The tickets of compacted batches that could still be sent again.
    CREATE TABLE IF NOT EXISTS receipts (newest INTEGER, tickets BLOB);
    -- `expired` holds the counts by link of the clicks that retention has taken from `block`.
    CREATE TABLE IF NOT EXISTS segments (
      id INTEGER PRIMARY KEY, first INTEGER, last INTEGER, expired BLOB, block BLOB
    );
    CREATE INDEX IF NOT EXISTS segments_by_time ON segments (last, first);
    CREATE TABLE IF NOT EXISTS totals (first_link INTEGER PRIMARY KEY, counts BLOB);
    CREATE TABLE IF NOT EXISTS salts (day INTEGER PRIMARY KEY, salt BLOB);
    CREATE TABLE IF NOT EXISTS caps (link INTEGER PRIMARY KEY, taken INTEGER);
    -- The visits that took a slot and could still ask again.
    CREATE TABLE IF NOT EXISTS slots (at INTEGER, nonce INTEGER, PRIMARY KEY (at, nonce)) WITHOUT ROWID";

impl Store {
    /// A stream, or the JSON of a `Result`: `{"Ok": value}` or `{"Err": problem}`.
    pub async fn answer(self: &Rc<Self>, message: &[u8]) -> Body {
        self.dispatch(message).await.unwrap_or_else(|problem| {
            if let Some(fault) = &problem.cause {
                self.host.log("click_store_failed", &fault.to_string());
            }
            Body::Bytes(serde_json::to_vec(&Err::<(), _>(problem)).unwrap_or_default())
        })
    }

    async fn dispatch(self: &Rc<Self>, message: &[u8]) -> Result<Body, Problem> {
        let (call, payload) = Call::read(message)?;
        self.create_tables()?;
        match call {
            Call::Ingest(ticket) => {
                self.admit(ticket).await?;
                json(&self.ingest(ticket, payload)?)
            }
            Call::TakeSlot { link, max_clicks, visit } => {
                self.admit(visit).await?;
                json(&self.take_slot(link, max_clicks, visit)?)
            }
            Call::SlotsTaken(links) => json(
                &links
                    .into_iter()
                    .map(|link| self.slots_taken(link))
                    .collect::<Result<Vec<_>, _>>()?,
            ),
            Call::Stats(query) => json(&self.stats(&query)?),
            Call::Latest(page) => json(&self.latest(&page)?),
            Call::Totals(links) => json(&self.totals(&links)?),
            Call::Erase { link, from } => json(&self.erase(link, from)?),
            Call::Export(selection) => Ok(self.stream(reading::csv_pages(selection))),
            Call::Backup => Ok(self.stream(self.backup_lines()?)),
            Call::Load => {
                let loaded = self.load(payload)?;
                self.wake_by(self.next_chores(self.retention_cutoff().is_some())).await?;
                json(&loaded)
            }
        }
    }

    fn create_tables(&self) -> Result<(), Fault> {
        if !self.has_schema.get() {
            run!(self, SCHEMA)?;
            self.has_schema.set(true);
        }
        Ok(())
    }

    /// Refuses a ticket too old to be known again, and sees to it that this one will be forgotten.
    async fn admit(&self, ticket: Ticket) -> Result<(), Problem> {
        if ticket.at.plus(TICKET_MILLIS) < self.host.now() {
            return Err(Problem::new(Code::Conflict, "It came too late to be told from a repeat."));
        }
        Ok(self.wake_by(self.next_chores(false)).await?)
    }

    /// Each piece is made when the client is ready for it. Other calls run in between.
    fn stream(self: &Rc<Self>, mut next: Pieces) -> Body {
        let store = Rc::clone(self);
        let pieces = std::iter::from_fn(move || next(&store).transpose());
        Body::Stream(futures_util::stream::iter(pieces).boxed_local())
    }
}

fn json(value: &impl Serialize) -> Result<Body, Problem> {
    Ok(Body::Bytes(serde_json::to_vec(&Ok::<_, ()>(value)).map_err(Fault::from)?))
}
