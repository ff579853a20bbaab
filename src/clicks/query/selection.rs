//! Which clicks a question is about, and the loops that find and count them in a block.

use std::cell::Cell;

use serde::{Deserialize, Serialize};

use crate::clicks::block::{Block, Coded};
use crate::clicks::click::{Column, Dimension, is_bot, link_of};
use crate::model::ids::LinkId;
use crate::model::time::Timestamp;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Selection {
    pub from: Timestamp,
    /// Not included.
    pub to: Timestamp,
    /// Link numbers in rising order. Absent for every link.
    pub links: Option<Vec<u64>>,
    /// All of these must hold.
    pub values: Vec<(Dimension, String)>,
    /// Whether a list includes bots. Figures always count them apart.
    pub bots: bool,
}

impl Selection {
    /// No click lies outside of the years 1970 to 9999.
    pub fn everything() -> Self {
        let (from, to) = (Timestamp::default(), Timestamp::from_millis(253_402_300_799_999));
        Self { from, to, links: None, values: Vec::new(), bots: true }
    }

    /// The block's clicks that match, whether by people or by bots.
    pub fn rows<'a>(&self, block: &'a Block<'a>) -> Rows<'a> {
        let range = block.rows_before(self.from) as u16..block.rows_before(self.to) as u16;
        let mut rows = Rows { block, numbers: range.collect() };
        if let Some(links) = &self.links {
            rows.keep(Column::Link, &|value| links.binary_search(&link_of(value).0).is_ok());
        }
        for (by, wanted) in &self.values {
            rows.keep(by.column(), &|value| by.text(by.part(value)) == *wanted);
        }
        rows
    }
}

/// Some of a block's clicks, in order of time.
pub struct Rows<'a> {
    block: &'a Block<'a>,
    pub numbers: Vec<u16>,
}

impl<'a> Rows<'a> {
    /// The test runs once for each distinct value, not for each click.
    fn keep(&mut self, column: Column, test: &dyn Fn(&[u8]) -> bool) {
        if self.numbers.is_empty() {
            return;
        }
        let column = self.block.column(column);
        let passes: Vec<bool> = column.values.iter().map(|value| test(value)).collect();
        if !passes.contains(&true) {
            self.numbers.clear();
        } else if passes.contains(&false) {
            let kept = sift(&mut self.numbers, column, &passes);
            self.numbers.truncate(kept);
        }
    }

    pub fn people(mut self) -> Self {
        self.keep(Column::Traits, &|traits| !is_bot(traits));
        self
    }

    /// Each value of the column that these clicks have, and how many have it.
    pub fn counts(&self, column: Column) -> Vec<(&'a [u8], u32)> {
        let column = self.block.column(column);
        let mut counts = vec![0; column.values.len()];
        for row in &self.numbers {
            if let Some(count) = counts.get_mut(column.code(usize::from(*row))) {
                *count += 1;
            }
        }
        column.values.iter().copied().zip(counts).filter(|(_, count)| *count > 0).collect()
    }

    pub fn counts_by_link(&self) -> impl Iterator<Item = (LinkId, u32)> + use<'a> {
        self.counts(Column::Link).into_iter().map(|(link, count)| (link_of(link), count))
    }

    /// Cuts the clicks into stretches of time. `end_of` says where the one holding a time ends.
    pub fn stretches(
        &self,
        end_of: impl Fn(Timestamp) -> Timestamp,
    ) -> impl Iterator<Item = (Timestamp, &[u16])> {
        let mut rest = self.numbers.as_slice();
        std::iter::from_fn(move || {
            let time = self.block.time(usize::from(*rest.first()?));
            let end = self.block.rows_before(end_of(time));
            let length = rest.partition_point(|row| usize::from(*row) < end);
            Some((time, rest.split_off(..length.max(1))?))
        })
    }
}

/// Moves the rows that pass to the front. It does not branch on the outcome, which is random.
fn sift(rows: &mut [u16], column: &Coded<'_>, passes: &[bool]) -> usize {
    let rows = Cell::from_mut(rows).as_slice_of_cells();
    let mut kept = 0;
    for row in rows {
        let row = row.get();
        if let (Some(slot), Some(pass)) = (rows.get(kept), passes.get(column.code(row.into()))) {
            slot.set(row);
            kept += usize::from(*pass);
        }
    }
    kept
}
