//! What a Worker says to a tenant's store. After a deploy either side may be a release behind, so
//! calls and fields are added and never changed.

use serde::{Deserialize, Serialize};

use super::query::{Page, Selection, StatsQuery};
use crate::limits::clicks::{QUICK_CALL_MILLIS, SLOW_CALL_MILLIS};
use crate::model::ids::LinkId;
use crate::model::time::Timestamp;
use crate::ports::{Entropy, Fault, random};

/// Names a batch or a visit before its first attempt, so that the store knows a repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Ticket {
    pub at: Timestamp,
    pub nonce: i64,
}

impl Ticket {
    pub fn new(entropy: &dyn Entropy, at: Timestamp) -> Result<Self, Fault> {
        Ok(Self { at, nonce: random_id(entropy)? })
    }
}

/// Above zero, and small enough for JavaScript to carry exactly.
pub fn random_id(entropy: &dyn Entropy) -> Result<i64, Fault> {
    Ok(id_from(random(entropy)?))
}

pub fn id_from(bytes: [u8; 8]) -> i64 {
    (u64::from_le_bytes(bytes) >> 12) as i64 + 1
}

/// On the wire, a line of JSON and then the payload, if the call has one.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Call {
    /// The payload is a block whose visitors are not yet salted.
    Ingest(Ticket),
    Stats(StatsQuery),
    Latest(Page),
    /// Answered with a stream of CSV.
    Export(Selection),
    Totals(Vec<LinkId>),
    TakeSlot {
        link: LinkId,
        max_clicks: u64,
        visit: Ticket,
    },
    SlotsTaken(Vec<LinkId>),
    /// Answered with the `from` of the next step, or null after the last.
    Erase {
        link: LinkId,
        from: i64,
    },
    /// Answered with a stream of lines.
    Backup,
    /// The payload is one of those lines.
    Load,
}

impl Call {
    pub fn patience_millis(&self) -> i64 {
        match self {
            Self::Totals(_) | Self::TakeSlot { .. } | Self::SlotsTaken(_) => QUICK_CALL_MILLIS,
            _ => SLOW_CALL_MILLIS,
        }
    }

    pub fn message(&self, payload: &[u8]) -> Vec<u8> {
        let mut message = serde_json::to_vec(self).unwrap_or_default();
        message.push(b'\n');
        message.extend_from_slice(payload);
        message
    }

    pub fn read(message: &[u8]) -> Result<(Self, &[u8]), Fault> {
        let mut parts = message.splitn(2, |byte| *byte == b'\n');
        let call = serde_json::from_slice(parts.next().unwrap_or_default())?;
        Ok((call, parts.next().unwrap_or_default()))
    }
}
