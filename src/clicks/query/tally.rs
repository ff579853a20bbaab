//! The most frequent values of one dimension, in bounded memory.
//!
//! While the values fit, the counts are exact. Past that this is the Misra–Gries summary: every
//! count is lowered until half of the memory is free, which a frequent value always survives. The
//! survivors are then counted afresh, so that no figure shown is an estimate.

use crate::clicks::block::Numbered;
use crate::limits::clicks::TALLY_BYTES;

/// A value's slot in the table, and the allocator's share.
const ENTRY_BYTES: usize = 32;

#[derive(Default)]
pub struct Tally {
    counts: Numbered,
    bytes: usize,
    thinned: bool,
    recounting: bool,
}

impl Tally {
    pub fn add(&mut self, value: &[u8], clicks: u32) {
        if let Some(count) = self.counts.get_mut(value) {
            *count += clicks;
        } else if !self.recounting {
            if self.bytes >= TALLY_BYTES {
                self.thin();
            }
            self.bytes += value.len() + ENTRY_BYTES;
            self.counts.insert(value.into(), clicks);
        }
    }

    fn thin(&mut self) {
        self.thinned = true;
        let mut cut = 1;
        while self.bytes > TALLY_BYTES / 2 {
            // A new table, since the holes that removal leaves would make the old one grow.
            self.bytes = 0;
            for (value, count) in std::mem::take(&mut self.counts) {
                if count > cut {
                    self.bytes += value.len() + ENTRY_BYTES;
                    self.counts.insert(value, count - cut);
                }
            }
            cut = cut.saturating_mul(2);
        }
    }

    pub fn is_exact(&self) -> bool {
        !self.thinned
    }

    /// Keeps the values and forgets their counts, ready to be shown every click again.
    pub fn recount(&mut self) {
        self.counts.values_mut().for_each(|count| *count = 0);
        (self.thinned, self.recounting) = (false, true);
    }

    /// Most clicks first, and equals in the order of their bytes.
    pub fn top(&self, limit: usize) -> Vec<(u32, &[u8])> {
        let mut top: Vec<(u32, &[u8])> = Vec::new();
        for (value, count) in &self.counts {
            let outranks = |(clicks, other): &(u32, &[u8])| (*clicks, &**value) > (*count, *other);
            if top.len() < limit || top.last().is_some_and(|last| !outranks(last)) {
                top.insert(top.partition_point(outranks), (*count, value));
                top.truncate(limit);
            }
        }
        top
    }
}
