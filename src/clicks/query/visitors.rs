//! Counting each day's distinct visitors, in bounded memory.

use crate::clicks::block::Block;
use crate::limits::clicks::EXACT_VISITORS;

/// The sum over UTC days. Only the days that later blocks can still add to are held.
#[derive(Default)]
pub struct DailyVisitors {
    open: Vec<(i64, Distinct)>,
    closed: u64,
}

impl DailyVisitors {
    pub fn add(&mut self, day: i64, block: &Block<'_>, rows: &[u16]) {
        if !self.open.iter().any(|(open, _)| *open == day) {
            // A day is much like the one before, and a table that starts out so is not moved.
            let expected = self.open.last().map_or(0, |(_, before)| before.held);
            let slots = vec![0; (2 * expected.min(EXACT_VISITORS / 8)).next_power_of_two()];
            self.open.push((day, Distinct { slots, ..Distinct::default() }));
        }
        if let Some((_, distinct)) = self.open.iter_mut().find(|(open, _)| *open == day) {
            distinct.add(block, rows);
        }
    }

    pub fn close_days_before(&mut self, day: i64) {
        for (_, distinct) in self.open.extract_if(.., |(open, _)| *open < day) {
            self.closed += (distinct.held as u64) << distinct.halvings;
        }
    }

    pub fn total(mut self) -> u64 {
        self.close_days_before(i64::MAX);
        self.closed
    }
}

/// A set of visitors by open addressing, several times faster here than a general hash set.
/// When it is full it goes on with the half of them whose hash ends in one more zero bit.
#[derive(Default)]
struct Distinct {
    /// A power of two of them, never much more than half full. Zero is an empty one.
    slots: Vec<u64>,
    held: usize,
    halvings: u32,
}

impl Distinct {
    fn add(&mut self, block: &Block<'_>, rows: &[u16]) {
        let wanted = (2 * (self.held + rows.len())).next_power_of_two().min(2 * EXACT_VISITORS);
        if wanted > self.slots.len() {
            let old = std::mem::replace(&mut self.slots, vec![0; wanted]);
            self.refill(&old);
        }
        for row in rows {
            self.insert(block.visitor(usize::from(*row)) | 1 << 48);
        }
        while self.held > EXACT_VISITORS {
            self.halvings += 1;
            let sampled = |key: &u64| *key != 0 && key.trailing_zeros() >= self.halvings;
            let sample: Vec<u64> = self.slots.iter().copied().filter(sampled).collect();
            self.slots.fill(0);
            self.refill(&sample);
        }
    }

    fn refill(&mut self, keys: &[u64]) {
        self.held = 0;
        for key in keys.iter().filter(|key| **key != 0) {
            self.insert(*key);
        }
    }

    #[inline(always)]
    fn insert(&mut self, key: u64) {
        if key.trailing_zeros() < self.halvings {
            return;
        }
        let mask = self.slots.len().wrapping_sub(1);
        let mut at = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize;
        while let Some(slot) = self.slots.get_mut(at & mask) {
            if *slot == 0 || *slot == key {
                self.held += usize::from(*slot == 0);
                *slot = key;
                return;
            }
            at += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clicks::block::Builder;
    use crate::clicks::click::Stored;
    use crate::clicks::samples::NOON;
    use crate::limits::clicks::BLOCK_CLICKS;

    #[test]
    fn a_day_is_exact_up_to_the_bound_and_within_half_a_percent_past_it() {
        let (mut distinct, mut rng) = (Distinct::default(), fastrand::Rng::with_seed(1));
        let mut builder = Builder::default();
        while builder.push(&Stored { time: NOON, visitor: 0, values: Default::default() }) {}
        let (mut bytes, rows) = (builder.finish(), (0..BLOCK_CLICKS as u16).collect::<Vec<_>>());
        for shown in (1..=70).map(|blocks| blocks * BLOCK_CLICKS) {
            rng.fill(&mut bytes[11 + 4 * BLOCK_CLICKS..][..6 * BLOCK_CLICKS]);
            let block = Block::open(&bytes).unwrap();
            distinct.add(&block, &rows);
            distinct.add(&block, &rows[..1000]);
            let allowed = if shown <= EXACT_VISITORS { 0 } else { shown / 200 };
            assert!((distinct.held << distinct.halvings).abs_diff(shown) <= allowed);
        }
        assert_eq!((distinct.slots.len(), distinct.halvings), (2 * EXACT_VISITORS, 2));
    }
}
