//! Weighted variants: which of them a visitor gets, and under which number the click is counted.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::destination::Destination;
use crate::limits::links::{MAX_WEIGHT, VARIANT_NUMBERS};

/// One side of a split. It gets its weight's share of the visitors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Variant<Url = Destination> {
    pub url: Url,
    /// Zero pauses the variant.
    #[schemars(range(max = MAX_WEIGHT))]
    pub weight: u32,
}

/// The variant that `draw` falls on. A change of weights moves as few visitors as it can.
pub fn choose_variant(variants: &[Variant], draw: u64) -> Option<(usize, &Variant)> {
    let total: u64 = variants.iter().map(|variant| u64::from(variant.weight)).sum();
    let point = ((u128::from(draw) * u128::from(total)) >> 64) as u64;
    let mut edge = 0;
    variants.iter().enumerate().find(|(_, variant)| {
        edge += u64::from(variant.weight);
        point < edge
    })
}

/// The numbers of a link's variants in its figures. A variant keeps its number when it moves in the
/// list, and a new one gets none that has been used. The default is that each has its index.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Numbering {
    /// Empty if each variant has its index.
    pub numbers: Vec<u8>,
    /// The next new variant's. `None` if that is the length of the list.
    next: Option<u8>,
}

/// `numbers` are those of a [`Numbering`].
pub fn number_at(numbers: &[u8], index: usize) -> u8 {
    numbers.get(index).copied().unwrap_or(index as u8)
}

impl Numbering {
    fn new(mut numbers: Vec<u8>, count: usize, next: u8) -> Self {
        if numbers.iter().enumerate().all(|(index, number)| usize::from(*number) == index) {
            numbers.clear();
        }
        Self { numbers, next: (usize::from(next) != count).then_some(next) }
    }

    fn next(&self, variants: &[Variant]) -> u8 {
        self.next.unwrap_or(variants.len() as u8)
    }

    /// The numbering once `before` is replaced by `after`. A variant is known again by its URL. If
    /// none has moved, another URL in a variant's place is an edit of that variant.
    pub fn after_edit(&self, before: &[Variant], after: &[Variant]) -> Self {
        let stays = |index| before.get(index).map(url_of) == after.get(index).map(url_of);
        let mut left: Vec<_> = before.iter().enumerate().filter(|old| !stays(old.0)).collect();
        let origin = |(index, variant): (usize, &Variant)| match stays(index) {
            true => Some(index),
            false => Some(left.remove(left.iter().position(|old| old.1.url == variant.url)?).0),
        };
        let mut origins: Vec<_> = after.iter().enumerate().map(origin).collect();
        if origins.iter().enumerate().all(|(index, origin)| origin.is_none_or(|it| it == index)) {
            origins =
                (0..after.len()).map(|index| (index < before.len()).then_some(index)).collect();
        }

        let taken: Vec<u8> = (0..before.len()).map(|old| number_at(&self.numbers, old)).collect();
        let mut next = self.next(before);
        let mut unused = || loop {
            let number = next;
            next = number.wrapping_add(1) % VARIANT_NUMBERS;
            if !taken.contains(&number) {
                break number;
            }
        };
        let number = |origin: Option<usize>| {
            origin.map_or_else(&mut unused, |old| number_at(&self.numbers, old))
        };
        let numbers = origins.into_iter().map(number).collect();
        Self::new(numbers, after.len(), next)
    }

    /// The numbering once `before` is replaced by the `variants` that were numbered `earlier`.
    pub fn after_revert(&self, before: &[Variant], earlier: &Self, variants: &[Variant]) -> Self {
        Self::new(earlier.numbers.clone(), variants.len(), self.next(before))
    }
}

fn url_of(variant: &Variant) -> &Destination {
    &variant.url
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The numbers after each list in turn. A letter stands for a URL.
    fn numbers_after(lists: &[impl AsRef<str>]) -> Vec<u8> {
        let variant = |letter| {
            let url = Destination::from_stored(&format!("https://example.com/{letter}")).unwrap();
            Variant { url, weight: 1 }
        };
        let (mut numbering, mut before) = (Numbering::default(), Vec::new());
        for list in lists {
            let after: Vec<Variant> = list.as_ref().chars().map(variant).collect();
            (numbering, before) = (numbering.after_edit(&before, &after), after);
        }
        (0..before.len()).map(|index| number_at(&numbering.numbers, index)).collect()
    }

    #[test]
    fn a_variant_keeps_its_number_and_a_new_one_takes_over_none() {
        let cases: [(&[&str], &[u8]); 10] = [
            (&["ab", "abc"], &[0, 1, 2]),
            (&["abc", "bc"], &[1, 2]),
            (&["abc", "cab"], &[2, 0, 1]),
            (&["ab", "xab"], &[2, 0, 1]),
            (&["ab", "ax"], &[0, 1]),
            (&["abc", "bc", "bx"], &[1, 2]),
            (&["abc", "cx"], &[2, 3]),
            (&["abc", "ab", "abx"], &[0, 1, 3]),
            (&["ab", "", "xy"], &[2, 3]),
            (&["aab", "ba"], &[2, 1]),
        ];
        for (lists, numbers) in cases {
            assert_eq!(numbers_after(lists), numbers, "{lists:?}");
        }
    }

    #[test]
    fn numbers_start_again_once_all_are_used_and_pass_over_those_in_use() {
        let rounds =
            |count| ["ab", "a"].repeat(count).into_iter().chain(["ab"]).collect::<Vec<_>>();
        assert_eq!(numbers_after(&rounds(253)), [0, 254]);
        assert_eq!(numbers_after(&rounds(254)), [0, 1]);
    }
}
