//! Segments, and taking clicks out of them.
//!
//! A sealed segment has a random id and never gains a click, so a backup can be loaded any number
//! of times. Its row stays when its clicks are gone, so that a backup does not bring them back.
//! A link's total is always its clicks by people in all segments, plus their expired counts.

use super::counts::{self, Changes};
use super::host::{Row, run};
use super::state::Store;
use crate::clicks::block::{Block, Builder, unreadable};
use crate::clicks::click::{Column, Stored, is_bot, link_of};
use crate::clicks::protocol::random_id;
use crate::limits::clicks::SEGMENTS_PER_STEP;
use crate::model::ids::LinkId;
use crate::model::time::Timestamp;
use crate::ports::Fault;

/// The id of the one segment that compaction is still filling. It has no expired counts.
pub const TAIL: i64 = 0;

pub struct Segment(Row);

#[derive(Default)]
pub struct Rebuilt {
    pub kept: Builder,
    /// The clicks by people among those left out.
    pub dropped: Changes,
}

impl Segment {
    /// No bytes, if it has no clicks.
    pub fn block(&self) -> &[u8] {
        self.0.bytes(0)
    }

    pub fn expired(&self) -> &[u8] {
        self.0.bytes(1)
    }

    pub fn rebuilt(&self, keep: &dyn Fn(&Stored<'_>) -> bool) -> Result<Rebuilt, Fault> {
        rebuilt(self.block(), keep)
    }
}

pub fn rebuilt(block: &[u8], keep: &dyn Fn(&Stored<'_>) -> bool) -> Result<Rebuilt, Fault> {
    let mut out = Rebuilt::default();
    if !block.is_empty() {
        for click in Block::open(block)?.clicks() {
            let [link, .., traits] = click.values;
            if !keep(&click) {
                out.dropped.add(link_of(link), i64::from(!is_bot(traits)));
            } else if !out.kept.push(&click) {
                return Err(unreadable("a segment"));
            }
        }
    }
    Ok(out)
}

impl Store {
    /// An empty one, if there is none of that id.
    pub(super) fn segment(&self, id: i64) -> Result<Segment, Fault> {
        let sql = "SELECT block, expired FROM segments WHERE id = ?1";
        Ok(Segment(run!(self, sql, id)?.pop().unwrap_or_default()))
    }

    pub(super) fn write_segment(
        &self,
        id: i64,
        clicks: Builder,
        expired: &[counts::Entry],
    ) -> Result<(), Fault> {
        let (first, last) = clicks.span().unzip();
        let block = first.map(|_| clicks.finish());
        let expired = (!expired.is_empty()).then(|| counts::encoded(expired));
        let sql = "REPLACE INTO segments VALUES (?1, ?2, ?3, ?4, ?5)";
        run!(self, sql, id, first, last, expired.as_deref(), block.as_deref()).map(drop)
    }

    /// Gives the tail an id of its own, and says which.
    pub(super) fn seal_tail(&self) -> Result<i64, Fault> {
        let id = random_id(self.host.entropy())?;
        run!(self, "UPDATE segments SET id = ?1 WHERE id = ?2", id, TAIL).map(|_| id)
    }

    /// Erases the link's clicks from a few segments, and says where to go on. The tail comes
    /// first, so a segment that is sealed between two steps is already clean.
    pub(super) fn erase(&self, link: LinkId, from: i64) -> Result<Option<i64>, Fault> {
        if from == TAIL {
            self.compact()?;
        }
        let sql = "SELECT id FROM segments WHERE id >= ?1 ORDER BY id LIMIT ?2";
        let ids = run!(self, sql, from, SEGMENTS_PER_STEP)?;
        self.host.atomically(&mut || {
            let mut erased = 0;
            for row in &ids {
                erased += self.erase_from(row.number(0), link)?;
            }
            let mut totals = Changes::default();
            if erased > 0 {
                totals.add(link, -erased);
            }
            self.change_totals(totals)
        })?;
        Ok(ids.get(SEGMENTS_PER_STEP as usize - 1).map(|last| last.number(0) + 1))
    }

    /// Says by how much the link's total falls.
    fn erase_from(&self, id: i64, link: LinkId) -> Result<i64, Fault> {
        let segment = self.segment(id)?;
        let expired = counts::entries(segment.expired())?;
        let counted =
            expired.iter().find(|entry| counts::link(entry) == link).map_or(0, counts::count);
        let holds_link = |block: Block<'_>| {
            let links = &block.column(Column::Link).values;
            links.iter().any(|value| link_of(value) == link)
        };
        if counted == 0
            && (segment.block().is_empty() || !holds_link(Block::open(segment.block())?))
        {
            return Ok(0);
        }
        let Rebuilt { kept, dropped } =
            segment.rebuilt(&|click| link_of(click.values[0]) != link)?;
        self.write_segment(id, kept, &counts::changed(expired, &[(link, -counted)]))?;
        Ok(counted + dropped.sorted().first().map_or(0, |(_, clicks)| *clicks))
    }

    /// Turns the clicks before `cutoff` into bare counts in a few segments. Says if more remain.
    pub(super) fn expire(&self, cutoff: Timestamp) -> Result<bool, Fault> {
        let sql = "SELECT id FROM segments WHERE first < ?1 LIMIT ?2";
        let ids = run!(self, sql, cutoff, SEGMENTS_PER_STEP)?;
        for row in &ids {
            let id = if row.number(0) == TAIL { self.seal_tail()? } else { row.number(0) };
            let segment = self.segment(id)?;
            let Rebuilt { kept, dropped } = segment.rebuilt(&|click| click.time >= cutoff)?;
            let expired = counts::changed(counts::entries(segment.expired())?, &dropped.sorted());
            self.write_segment(id, kept, &expired)?;
        }
        Ok(ids.len() == SEGMENTS_PER_STEP as usize)
    }
}
