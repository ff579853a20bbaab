//! Finds rows that claim what an earlier row of the file has claimed. It sees the whole file, so a
//! dry run gives the same answer as a real one, and no row overwrites another.

use std::hash::BuildHasher;

use super::place::Place;
use super::row::{Row, Verdict};
use crate::model::Map;
use crate::model::secret::digest;
use crate::model::slug::Slug;
use crate::problem::{Code, Problem};

pub const CASE_REMEDY: &str = "only in letter case, which makes no difference on this domain: \
                               import to a domain that is case_sensitive";

#[derive(Clone, Copy)]
struct Claim {
    line: u32,
    /// Hashes of the slug as it was spelled, and of the whole row.
    spelling: u32,
    cells: u64,
}

#[derive(Default)]
pub struct Repeats(Map<u64, Claim>);

fn hash(parts: &[&[u8]]) -> u64 {
    digest(parts).first_chunk().copied().map_or(0, u64::from_le_bytes)
}

impl Repeats {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn judge(&mut self, row: &Row, place: &Place) -> Option<Verdict> {
        let hasher = self.0.hasher();
        let cells = hasher.hash_one(&row.cells);
        let claim = |name: &str, slug: Option<&Slug>| {
            let spelling = hasher.hash_one(slug.map(Slug::as_str)) as u32;
            (hash(&[name.as_bytes()]), Claim { line: row.line, spelling, cells })
        };
        let mut claims: Vec<_> =
            place.slugs.iter().map(|slug| claim(place.key_of(slug).as_str(), Some(slug))).collect();
        claims.extend(place.fingerprint().map(|fingerprint| claim(&fingerprint, None)));

        let clash = |(index, (name, own)): (usize, &(u64, Claim))| {
            Some((place.slugs.get(index), own.spelling, *self.0.get(name)?))
        };
        let Some((slug, spelling, earlier)) = claims.iter().enumerate().find_map(clash) else {
            self.0.extend(claims);
            return None;
        };
        let line = earlier.line;
        let cause = match slug.map(Slug::as_str) {
            _ if earlier.cells == cells => return Some(Verdict::Repeat),
            None => format!(
                "is needed to tell this row from line {line}, which has the same destination"
            ),
            Some(slug) if spelling == earlier.spelling => {
                format!("{slug:?} is on line {line} as well")
            }
            Some(slug) => format!("{slug:?} differs from the one on line {line} {CASE_REMEDY}"),
        };
        Some(Verdict::Refused(Problem::of_field(Code::SlugTaken, "slug", cause)))
    }
}
