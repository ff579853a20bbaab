//! Clicks one by one, newest first.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::selection::Selection;
use crate::clicks::block::Block;
use crate::clicks::click::Click;
use crate::limits::clicks::SIMULTANEOUS_CLICKS;
use crate::model::text::{Invalid, text_type};
use crate::model::time::Timestamp;

/// How far a list has come: to the clicks at `time`, of which `seen` were listed. Those are in
/// the order of their contents, so a position outlasts any compaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    time: Timestamp,
    pub seen: usize,
}

text_type!(Position, "a cursor", { "description": "The `next_cursor` of the page before." });

impl FromStr for Position {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        text.split_once('_')
            .and_then(|(time, seen)| Some((time.parse().ok()?, seen.parse().ok()?)))
            .filter(|(_, seen)| *seen <= SIMULTANEOUS_CLICKS)
            .map(|(time, seen)| Self { time: Timestamp::from_millis(time), seen })
            .ok_or(Invalid::new("is not a cursor of this list"))
    }
}

impl std::fmt::Display for Position {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}_{}", self.time.millis(), self.seen)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Page {
    pub selection: Selection,
    pub after: Option<Position>,
    pub limit: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Clicks {
    pub clicks: Vec<Click>,
    pub next: Option<Position>,
}

/// Gathers one page from blocks shown in any order.
pub struct Latest {
    /// Narrows as it becomes clear which clicks are too old for the page.
    pub selection: Selection,
    skipped: usize,
    limit: usize,
    /// Oldest first.
    found: Vec<Click>,
}

impl Latest {
    pub fn new(page: &Page) -> Self {
        let mut selection = page.selection.clone();
        let after = page.after.filter(|after| after.time < selection.to);
        selection.to = after.map_or(selection.to, |after| after.time.plus(1));
        let skipped = after.map_or(0, |after| after.seen);
        Self { selection, skipped, limit: page.limit, found: Vec::new() }
    }

    pub fn add(&mut self, block: &Block<'_>) {
        // One more than the page holds shows whether there is a next.
        let wanted = self.skipped + self.limit + 1;
        let rows = self.selection.rows(block);
        let rows = if self.selection.bots { rows } else { rows.people() }.numbers;
        let Some(oldest) = rows.get(rows.len().saturating_sub(wanted)) else { return };
        let start = block.rows_before(block.time(usize::from(*oldest)));
        let rows = rows.into_iter().map(usize::from).filter(|row| *row >= start);
        self.found.extend(rows.map(|row| Click::from(block.click(row))));
        if let Some(surplus) = self.found.len().checked_sub(wanted) {
            self.found.sort_unstable();
            self.found.drain(..surplus);
            self.selection.from = self.found.first().map_or(self.selection.from, |old| old.time);
        }
    }

    pub fn finish(mut self) -> Clicks {
        self.found.sort_unstable();
        self.found.reverse();
        // Clicks that were listed may have been erased since. No older one is skipped in their place.
        let is_listed = |click: &&Click| click.time.plus(1) == self.selection.to;
        self.skipped = self.found.iter().take(self.skipped).take_while(is_listed).count();
        let more = self.found.len() > self.skipped + self.limit;
        self.found.truncate(self.skipped + self.limit);
        let next = self.found.last().filter(|_| more).map(|last| Position {
            time: last.time,
            seen: self.found.iter().filter(|click| click.time == last.time).count(),
        });
        self.found.drain(..self.skipped);
        Clicks { clicks: self.found, next }
    }
}
