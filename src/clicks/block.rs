//! A block: up to 32,768 clicks as columns, in order of time. A batch on its way, a row of the
//! inbox and a segment are all blocks.
//!
//! Version 1, which every later release must go on reading. Numbers are little-endian.
//!
//! ```text
//! u8 version, u16 clicks, i64 time of the first
//! u32 × clicks     milliseconds after the first
//! u48 × clicks     visitors
//! for each column: u16 values, u8 × values (their lengths), their bytes, u16 × clicks (codes)
//! ```

use std::ops::Range;

use foldhash::HashMap;

use super::click::{COLUMNS, Column, Stored};
use crate::limits::clicks::{BLOCK_BYTES, BLOCK_CLICKS};
use crate::model::time::Timestamp;
use crate::ports::Fault;

const VERSION: u8 = 1;
const HEAD_BYTES: usize = 1 + 2 + 8;
const CLICK_BYTES: usize = 4 + 6 + 2 * COLUMNS;
/// With the byte that holds its length.
const LONGEST_VALUE_BYTES: usize = 256;

/// A value's number: its code in a dictionary, or its count in a tally.
pub type Numbered = HashMap<Box<[u8]>, u32>;

#[derive(Default)]
pub struct Coded<'a> {
    pub values: Vec<&'a [u8]>,
    pub codes: &'a [[u8; 2]],
}

impl<'a> Coded<'a> {
    #[inline(always)]
    pub fn code(&self, row: usize) -> usize {
        self.codes.get(row).map_or(usize::MAX, |code| u16::from_le_bytes(*code).into())
    }

    fn value(&self, row: usize) -> &'a [u8] {
        self.values.get(self.code(row)).copied().unwrap_or_default()
    }
}

/// A view of a block's bytes. Opening one reads its dictionaries and none of its clicks.
pub struct Block<'a> {
    first: Timestamp,
    offsets: &'a [[u8; 4]],
    visitors: &'a [[u8; 6]],
    columns: [Coded<'a>; COLUMNS],
}

impl<'a> Block<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Fault> {
        Self::parse(bytes).ok_or_else(|| unreadable("a block of clicks"))
    }

    fn parse(mut bytes: &'a [u8]) -> Option<Self> {
        let mut take = |length: usize| bytes.split_off(..length);
        let count = |bytes: &[u8]| Some(usize::from(u16::from_le_bytes(bytes.try_into().ok()?)));
        take(1).filter(|version| *version == [VERSION])?;
        let clicks = count(take(2)?).filter(|clicks| *clicks <= BLOCK_CLICKS)?;
        let first = Timestamp::from_millis(i64::from_le_bytes(take(8)?.try_into().ok()?));
        let offsets = take(4 * clicks)?.as_chunks().0;
        let visitors = take(6 * clicks)?.as_chunks().0;
        let mut columns: [Coded<'a>; COLUMNS] = Default::default();
        for column in &mut columns {
            let values = count(take(2)?)?;
            let lengths = take(values)?;
            column.values.reserve_exact(lengths.len());
            for length in lengths {
                column.values.push(take(usize::from(*length))?);
            }
            column.codes = take(2 * clicks)?.as_chunks().0;
        }
        bytes.is_empty().then_some(Self { first, offsets, visitors, columns })
    }

    pub fn column(&self, column: Column) -> &Coded<'a> {
        let [link, place, referrer, source, traits] = &self.columns;
        match column {
            Column::Link => link,
            Column::Place => place,
            Column::Referrer => referrer,
            Column::Source => source,
            Column::Traits => traits,
        }
    }

    pub fn time(&self, row: usize) -> Timestamp {
        self.first
            .plus(self.offsets.get(row).map_or(0, |offset| u32::from_le_bytes(*offset).into()))
    }

    #[inline(always)]
    pub fn visitor(&self, row: usize) -> u64 {
        self.visitors.get(row).map_or(0, |&[a, b, c, d, e, f]| {
            u64::from(u32::from_le_bytes([a, b, c, d]))
                | u64::from(u16::from_le_bytes([e, f])) << 32
        })
    }

    pub fn rows(&self) -> Range<usize> {
        0..self.offsets.len()
    }

    /// The number of clicks before `time`.
    pub fn rows_before(&self, time: Timestamp) -> usize {
        let limit = time.millis().saturating_sub(self.first.millis());
        self.offsets.partition_point(|offset| i64::from(u32::from_le_bytes(*offset)) < limit)
    }

    pub fn click(&self, row: usize) -> Stored<'a> {
        let values = self.columns.each_ref().map(|column| column.value(row));
        Stored { time: self.time(row), visitor: self.visitor(row), values }
    }

    pub fn clicks(&self) -> impl Iterator<Item = Stored<'a>> {
        self.rows().map(|row| self.click(row))
    }
}

/// A copy of the block in which each click has the visitor that `replace` makes of its own.
pub fn with_visitors(
    bytes: &[u8],
    mut replace: impl FnMut(Timestamp, u64) -> Result<u64, Fault>,
) -> Result<Vec<u8>, Fault> {
    let (block, mut copy) = (Block::open(bytes)?, bytes.to_vec());
    let visitors = copy.get_mut(HEAD_BYTES + size_of_val(block.offsets)..).unwrap_or_default();
    for (row, visitor) in block.rows().zip(visitors.as_chunks_mut().0) {
        let [low @ .., _, _] = replace(block.time(row), block.visitor(row))?.to_le_bytes();
        *visitor = low;
    }
    Ok(copy)
}

pub fn unreadable(what: &str) -> Fault {
    Fault::Other(format!("{what} is damaged, or was written by a later release"))
}

struct Row {
    time: i64,
    visitor: u64,
    codes: [u16; COLUMNS],
}

/// Gathers clicks, in any order, into one block.
#[derive(Default)]
pub struct Builder {
    rows: Vec<Row>,
    dictionaries: [Numbered; COLUMNS],
    span: Option<(Timestamp, Timestamp)>,
    bytes: usize,
}

impl Builder {
    /// Adds the click and says so, unless it needs another block. An empty builder takes any.
    #[must_use]
    pub fn push(&mut self, click: &Stored<'_>) -> bool {
        let (first, last) = self.span.unwrap_or((click.time, click.time));
        let (first, last) = (first.min(click.time), last.max(click.time));
        let too_long = last.millis().abs_diff(first.millis()) > u32::MAX.into();
        if too_long || self.rows.len() >= BLOCK_CLICKS || !self.has_room(click) {
            return false;
        }
        let mut codes = [0; COLUMNS];
        let columns = self.dictionaries.iter_mut().zip(click.values).zip(&mut codes);
        for ((dictionary, value), code) in columns {
            *code = dictionary.get(value).copied().unwrap_or_else(|| {
                let code = dictionary.len() as u32;
                dictionary.insert(value.into(), code);
                self.bytes += 1 + value.len();
                code
            }) as u16;
        }
        self.rows.push(Row { time: click.time.millis(), visitor: click.visitor, codes });
        self.span = Some((first, last));
        self.bytes += CLICK_BYTES;
        true
    }

    /// Exact, so that a block's clicks fit into one block again in whatever order they are added.
    fn has_room(&self, click: &Stored<'_>) -> bool {
        let fits = |text: usize| self.bytes + CLICK_BYTES + text <= BLOCK_BYTES;
        let values = self.dictionaries.iter().zip(click.values);
        let new = values.filter(|(dictionary, value)| !dictionary.contains_key(*value));
        fits(COLUMNS * LONGEST_VALUE_BYTES) || fits(new.map(|(_, value)| 1 + value.len()).sum())
    }

    pub fn clicks(&self) -> usize {
        self.rows.len()
    }

    /// The block's size so far, without its few bytes of headers.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The times of the first and the last click, unless there is none.
    pub fn span(&self) -> Option<(Timestamp, Timestamp)> {
        self.span
    }

    pub fn finish(mut self) -> Vec<u8> {
        if !self.rows.is_sorted_by_key(|row| row.time) {
            self.rows.sort_unstable_by_key(|row| row.time);
        }
        let first = self.rows.first().map_or(0, |row| row.time);
        let mut out = Vec::with_capacity(self.bytes + HEAD_BYTES + 2 * COLUMNS);
        out.push(VERSION);
        out.extend_from_slice(&(self.rows.len() as u16).to_le_bytes());
        out.extend_from_slice(&first.to_le_bytes());
        for row in &self.rows {
            out.extend_from_slice(&((row.time - first) as u32).to_le_bytes());
        }
        for row in &self.rows {
            let [low @ .., _, _] = row.visitor.to_le_bytes();
            out.extend_from_slice(&low);
        }
        for (column, dictionary) in self.dictionaries.iter().enumerate() {
            let mut values: Vec<&[u8]> = vec![&[]; dictionary.len()];
            for (value, code) in dictionary {
                if let Some(slot) = values.get_mut(*code as usize) {
                    *slot = value;
                }
            }
            out.extend_from_slice(&(values.len() as u16).to_le_bytes());
            out.extend(values.iter().map(|value| value.len() as u8));
            values.iter().for_each(|value| out.extend_from_slice(value));
            for row in &self.rows {
                out.extend_from_slice(&row.codes.get(column).unwrap_or(&0).to_le_bytes());
            }
        }
        out
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clicks::click::Click;
    use crate::clicks::samples::{NOON, block_of, plain_click, random_click};

    fn read(bytes: &[u8]) -> Vec<Click> {
        Block::open(bytes).unwrap().clicks().map(Click::from).collect()
    }

    #[test]
    fn clicks_come_back_whole_and_in_order_of_time() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let mut clicks: Vec<_> = (0..999).map(|n| random_click(rng, NOON.plus(n * 77))).collect();
        let in_order = clicks.clone();
        rng.shuffle(&mut clicks);
        assert_eq!(read(&block_of(&clicks)), in_order);
    }

    #[test]
    fn a_block_that_is_full_of_text_can_be_built_again_in_order_of_time() {
        let (mut full, latest) = (Builder::default(), plain_click(NOON.plus(1), 0));
        let mut push = |click: &Click| click.stored(|click| full.push(click));
        assert!((0..10).all(|_| push(&latest)));
        let mut click = plain_click(NOON, 0);
        for number in 0.. {
            click.utm_source = format!("{number:0100}");
            if !push(&click) {
                break;
            }
        }
        assert!(full.clicks() < BLOCK_CLICKS);
        let (bytes, mut again) = (full.finish(), Builder::default());
        assert!(Block::open(&bytes).unwrap().clicks().all(|click| again.push(&click)));
    }

    #[test]
    fn a_block_of_version_1_still_opens() {
        let stored = b"\x01\x01\0\xe8\x03\0\0\0\0\0\0\0\0\0\0\x07\0\0\0\0\0\
            \x01\0\x07\0\0\0\0\0\0\x2a\0\0\x01\0\x06DEBonn\0\0\x01\0\x09a.example\0\0\
            \x01\0\x04mail\0\0\x01\0\x06\0\x02\x01\x02\x01\x03\0\0";
        let expected = serde_json::json!([{
            "time": "1970-01-01T00:00:01Z", "link_id": "lnk_0000000000002a", "visitor": 7,
            "country": "DE", "city": "Bonn", "referrer": "a.example", "utm_source": "mail",
            "bot": false, "device": "mobile", "os": "ios", "browser": "safari",
            "qr": true, "variant": 2,
        }]);
        assert_eq!(serde_json::json!(read(stored)), expected);
    }

    #[test]
    fn long_text_is_cut_between_characters() {
        let click = Click { utm_source: "東".repeat(200), ..plain_click(NOON, 0) };
        assert_eq!(read(&block_of(&[click]))[0].utm_source, "東".repeat(33));
    }

    #[test]
    fn a_block_cut_short_or_of_a_later_version_is_refused() {
        let mut bytes = block_of(&[plain_click(NOON, 0), plain_click(NOON, 1)]);
        assert!((0..bytes.len()).all(|length| Block::open(&bytes[..length]).is_err()));
        bytes[0] += 1;
        assert!(Block::open(&bytes).is_err());
    }
}
