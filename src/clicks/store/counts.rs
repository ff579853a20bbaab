//! Clicks by link, as they are stored: a version byte, then each link's number and count as
//! little-endian `u64`s, in rising order of number.

use crate::clicks::block::{Block, unreadable};
use crate::clicks::query::Selection;
use crate::model::ids::LinkId;
use crate::ports::Fault;

const VERSION: u8 = 1;

pub type Entry = [[u8; 8]; 2];

pub fn link(entry: &Entry) -> LinkId {
    LinkId(u64::from_le_bytes(entry[0]))
}

pub fn count(entry: &Entry) -> i64 {
    i64::from_le_bytes(entry[1])
}

/// No bytes at all are no counts.
pub fn entries(bytes: &[u8]) -> Result<&[Entry], Fault> {
    match bytes {
        [] => Ok(&[]),
        [VERSION, rest @ ..] if rest.len() % 16 == 0 => Ok(rest.as_chunks().0.as_chunks().0),
        _ => Err(unreadable("a list of counts")),
    }
}

pub fn encoded(entries: &[Entry]) -> Vec<u8> {
    [&[VERSION], entries.as_flattened().as_flattened()].concat()
}

/// The entries with sorted changes applied. A link whose count reaches zero is left out.
pub fn changed(mut entries: &[Entry], changes: &[(LinkId, i64)]) -> Vec<Entry> {
    let mut out = Vec::with_capacity(entries.len() + changes.len());
    for &(id, change) in changes {
        let before = entries.partition_point(|entry| link(entry) < id);
        out.extend_from_slice(entries.split_off(..before).unwrap_or_default());
        let own = entries.first().is_some_and(|entry| link(entry) == id);
        let old = if own { entries.split_off_first().map_or(0, count) } else { 0 };
        if let new @ 1.. = old.saturating_add(change) {
            out.push([id.0.to_le_bytes(), new.to_le_bytes()]);
        }
    }
    out.extend_from_slice(entries);
    out
}

#[derive(Default)]
pub struct Changes(Vec<(LinkId, i64)>);

impl Changes {
    pub fn add(&mut self, link: LinkId, change: i64) {
        self.0.push((link, change));
    }

    /// Adds the block's clicks by people.
    pub fn add_block(&mut self, block: &Block<'_>) {
        let people = Selection::everything().rows(block).people();
        people.counts_by_link().for_each(|(link, count)| self.add(link, count.into()));
    }

    /// One change for each link, in rising order.
    pub fn sorted(mut self) -> Vec<(LinkId, i64)> {
        self.0.sort_unstable();
        self.0.dedup_by(|(link, change), (kept, sum)| {
            if link == kept {
                *sum = sum.saturating_add(*change);
            }
            link == kept
        });
        self.0
    }
}
