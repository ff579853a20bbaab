//! Taking in batches, each exactly once, and compacting them.

use super::counts::Changes;
use super::host::{Row, run};
use super::segments::TAIL;
use super::state::{Backlog, Store};
use crate::clicks::block::{Block, unreadable, with_visitors};
use crate::clicks::click::visitor_hash;
use crate::clicks::protocol::{Ticket, random_id};
use crate::limits::clicks::{INBOX_BATCHES, INBOX_BATCHES_WHEN_READ, INBOX_BYTES, RECEIPT_MILLIS};
use crate::model::time::Timestamp;
use crate::ports::{Fault, random};

impl Store {
    pub(super) fn ingest(&self, ticket: Ticket, batch: &[u8]) -> Result<(), Fault> {
        // Before the batch is taken, so that the inbox stays bounded even if compaction fails.
        let backlog = self.backlog()?;
        if backlog.batches >= INBOX_BATCHES || backlog.bytes >= INBOX_BYTES {
            self.compact()?;
        }
        let receipts = run!(self, "SELECT tickets FROM receipts WHERE newest >= ?1", ticket.at)?;
        let own = receipt(ticket.at.millis(), ticket.nonce);
        if receipts.iter().any(|row| row.bytes(0).as_chunks().0.contains(&own)) {
            return Ok(());
        }
        let block = self.salted(batch)?;
        let Backlog { batches, bytes } = self.backlog()?;
        let (batches, bytes) = (batches + 1, bytes + block.len() as i64);
        let sql = "INSERT OR IGNORE INTO inbox VALUES (?1, ?2, ?3, ?4, ?5)";
        run!(self, sql, ticket.at, ticket.nonce, batches, bytes, block.as_slice())?;
        self.backlog.set(Some(Backlog { batches, bytes }));
        Ok(())
    }

    /// The batch with each visitor hashed under the salt of the click's day.
    fn salted(&self, batch: &[u8]) -> Result<Vec<u8>, Fault> {
        let (mut day, mut salt) = (None, [0; 16]);
        with_visitors(batch, |time, visitor| {
            if day != Some(time.day()) {
                (day, salt) = (Some(time.day()), self.salt(time.day())?);
            }
            Ok(visitor_hash(&salt, &[&visitor.to_le_bytes()]))
        })
    }

    fn salt(&self, day: i64) -> Result<[u8; 16], Fault> {
        if let Some(row) = run!(self, "SELECT salt FROM salts WHERE day = ?1", day)?.pop() {
            return row.bytes(0).try_into().map_err(|_| unreadable("a salt"));
        }
        let salt = random(self.host.entropy())?;
        run!(self, "INSERT INTO salts VALUES (?1, ?2)", day, salt.as_slice())?;
        Ok(salt)
    }

    fn backlog(&self) -> Result<Backlog, Fault> {
        if let Some(backlog) = self.backlog.get() {
            return Ok(backlog);
        }
        let sql = "SELECT batches, bytes FROM inbox ORDER BY at DESC LIMIT 1";
        let newest = run!(self, sql)?.pop().unwrap_or_default();
        Ok(Backlog { batches: newest.number(0), bytes: newest.number(1) })
    }

    /// The inbox's blocks, each in column 0. It may compact, so call it before reading anything else.
    pub(super) fn inbox(&self) -> Result<Vec<Row>, Fault> {
        if self.backlog()?.batches >= INBOX_BATCHES_WHEN_READ
            && let Err(fault) = self.compact()
        {
            // Figures can still be read on a day whose writes are spent.
            self.host.log("click_compaction_failed", &fault.to_string());
        }
        run!(self, "SELECT block FROM inbox")
    }

    pub(super) fn compact(&self) -> Result<(), Fault> {
        self.host.atomically(&mut || {
            let inbox = run!(self, "SELECT block, at, nonce FROM inbox")?;
            if inbox.is_empty() {
                return Ok(());
            }
            let mut totals = Changes::default();
            let mut tail = self.segment(TAIL)?.rebuilt(&|_| true)?.kept;
            for row in &inbox {
                let batch = Block::open(row.bytes(0))?;
                totals.add_block(&batch);
                for click in batch.clicks() {
                    while !tail.push(&click) {
                        self.write_segment(
                            random_id(self.host.entropy())?,
                            std::mem::take(&mut tail),
                            &[],
                        )?;
                    }
                }
            }
            self.write_segment(TAIL, tail, &[])?;
            self.change_totals(totals)?;
            self.keep_receipts(&inbox)?;
            run!(self, "DELETE FROM inbox").map(drop)
        })?;
        self.backlog.set(Some(Backlog::default()));
        Ok(())
    }

    fn keep_receipts(&self, inbox: &[Row]) -> Result<(), Fault> {
        let horizon = self.host.now().plus(-RECEIPT_MILLIS);
        self.forget_receipts(horizon)?;
        let recent = inbox.iter().filter(|row| row.number(1) >= horizon.millis());
        if let Some(newest) = recent.clone().map(|row| row.number(1)).max() {
            let tickets: Vec<_> = recent.map(|row| receipt(row.number(1), row.number(2))).collect();
            run!(self, "INSERT INTO receipts VALUES (?1, ?2)", newest, tickets.as_flattened())?;
        }
        Ok(())
    }

    pub(super) fn forget_receipts(&self, before: Timestamp) -> Result<(), Fault> {
        run!(self, "DELETE FROM receipts WHERE newest < ?1", before).map(drop)
    }
}

fn receipt(at: i64, nonce: i64) -> [u8; 16] {
    (i128::from(at) << 64 | i128::from(nonce)).to_le_bytes()
}
