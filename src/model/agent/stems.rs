//! Finds any of many stems within a word, with tables made at compile time.

/// Lower-case stems of three letters or more, separated by spaces.
pub struct Stems {
    text: &'static [u8],
    /// For each hash of three letters, whether a stem begins so. Few places in a word get past it.
    openings: [u8; 512],
}

/// A byte of `openings`, and a bit in it.
const fn place_of([a, b, c]: [u8; 3]) -> (usize, u8) {
    let hash = u32::from_le_bytes([a, b, c, 0]).wrapping_mul(0x9e37_79b1) >> 20;
    (hash as usize / 8, 1 << (hash % 8))
}

impl Stems {
    #[expect(clippy::indexing_slicing, reason = "it runs at compile time")]
    pub const fn new(text: &'static str) -> Self {
        let (text, mut openings, mut at) = (text.as_bytes(), [0; 512], 0);
        while at < text.len() {
            if at == 0 || text[at - 1] == b' ' {
                let (byte, bit) = place_of([text[at], text[at + 1], text[at + 2]]);
                openings[byte] |= bit;
            }
            at += 1;
        }
        Self { text, openings }
    }

    pub fn is_in(&self, mut word: &[u8]) -> bool {
        while let Some(opening) = word.first_chunk() {
            let (byte, bit) = place_of(*opening);
            if self.openings.get(byte).is_some_and(|bits| bits & bit != 0)
                && self.text.split(|byte| *byte == b' ').any(|stem| word.starts_with(stem))
            {
                return true;
            }
            word.split_off_first();
        }
        false
    }
}
