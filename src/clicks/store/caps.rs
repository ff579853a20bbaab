//! The slots of links that have a click cap. They are counted apart from clicks, and at once.

use super::host::run;
use super::state::Store;
use crate::clicks::protocol::Ticket;
use crate::model::ids::LinkId;
use crate::ports::Fault;

impl Store {
    /// Whether the visit has a slot. Nothing here awaits, so visits are decided one at a time.
    pub(super) fn take_slot(&self, link: LinkId, max: u64, visit: Ticket) -> Result<bool, Fault> {
        let sql = "SELECT 1 FROM slots WHERE at = ?1 AND nonce = ?2";
        if !run!(self, sql, visit.at, visit.nonce)?.is_empty() {
            return Ok(true);
        }
        let taken = self.slots_taken(link)?;
        if taken >= max {
            return Ok(false);
        }
        self.host.atomically(&mut || {
            run!(self, "INSERT INTO slots VALUES (?1, ?2)", visit.at, visit.nonce)?;
            run!(self, "REPLACE INTO caps VALUES (?1, ?2)", link, taken as i64 + 1).map(drop)
        })?;
        Ok(true)
    }

    pub(super) fn slots_taken(&self, link: LinkId) -> Result<u64, Fault> {
        let row = run!(self, "SELECT taken FROM caps WHERE link = ?1", link)?.pop();
        Ok(row.unwrap_or_default().number(0) as u64)
    }
}
