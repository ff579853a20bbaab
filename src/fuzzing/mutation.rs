//! Makes an input from a sample and a seed. The libraries for this either need instrumented code,
//! or change one byte at a time and so never spell a word of the syntax.

use fastrand::Rng;

/// What breaks parsers of any syntax: the edges of integers, and characters that change their
/// length with their case, combine, or cannot be seen.
const AWKWARD: &str = "0 -1 255 65535 2147483648 4294967296 9007199254740992 9223372036854775807 \
    -9223372036854775808 18446744073709551616 1e308 \0 \t \r \n \r\n \u{7f} \u{a0} \u{feff} \
    \u{2028} é ß İ ΐ \u{301} \u{345} \u{fe0f} ٣ 東 🌵";

pub fn input(seed: u64, samples: &[Vec<u8>], words: &str) -> Vec<u8> {
    let rng = &mut Rng::with_seed(seed);
    let word = |rng: &mut Rng, list: &str| -> Vec<u8> {
        list.split(' ').nth(rng.usize(..list.split(' ').count())).unwrap().into()
    };
    let mut input = rng.choice(samples).unwrap().clone();
    let most_edits = 1 << rng.u8(..4);
    for _ in 0..rng.usize(1..=most_edits) {
        let start = rng.usize(..=input.len());
        let mut end = input.len().min(start + *rng.choice(&[0, 0, 1, 2, 4, 16]).unwrap());
        let new = match rng.u8(..16) {
            0..6 => word(rng, words),
            6..8 => word(rng, AWKWARD),
            8 => vec![b' '],
            9 => Vec::new(),
            10 => input[start..end].repeat(rng.usize(2..40)),
            11 => {
                let other = rng.choice(samples).unwrap();
                other
                    .iter()
                    .skip(rng.usize(..=other.len()))
                    .take(rng.usize(..64))
                    .copied()
                    .collect()
            }
            12 => {
                end = input.len();
                Vec::new()
            }
            // These keep the length, and with it the framing of binary input.
            13 => input[start..end].iter().map(|_| rng.u8(..)).collect(),
            _ => input[start..end].iter().map(|byte| byte ^ 1 << rng.u8(..3)).collect(),
        };
        input.splice(start..end, new);
    }
    input
}
