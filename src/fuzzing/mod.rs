//! Gives each parser damaged copies of real input, and checks what must hold for any input.
//!
//! `LINKFORGE_INPUTS` sets how many inputs each parser gets, and `LINKFORGE_SEED` the first one's
//! seed. A check takes plain bytes, so a coverage-guided fuzzer can drive it as well.

mod clicks;
mod files;
mod headers;
mod layouts;
mod mutation;
mod records;
mod times;
mod urls;

use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::Duration;

use crate::limits::KIB;
use crate::simulation::setting;

/// No input takes a thousandth of this unless it hangs.
const PATIENCE: Duration = Duration::from_secs(60);
/// What a check may hold for each byte of its input, its oracle's copies included.
const BYTES_PER_BYTE: usize = 256;
/// And what most may hold besides.
const LITTLE_MEMORY: usize = 32 * KIB;

pub struct Target {
    /// Panics if a property fails, and says whether the parser accepted the input.
    check: fn(&[u8]) -> bool,
    samples: fn() -> Vec<Vec<u8>>,
    /// Pieces of the syntax, between spaces.
    words: &'static str,
    fixed_bytes: usize,
    /// As many as take a fraction of a second.
    inputs: u64,
}

impl Target {
    fn accepts(&self, input: &[u8]) -> bool {
        let mut accepted = false;
        let held = allocation_counter::measure(|| accepted = (self.check)(input)).bytes_max;
        let allowed = self.fixed_bytes + BYTES_PER_BYTE * input.len();
        assert!(held <= allowed as u64, "{} bytes of input took {held} of memory", input.len());
        accepted
    }

    fn run(&'static self) {
        let first = setting("LINKFORGE_SEED", 0);
        let count = setting("LINKFORGE_INPUTS", self.inputs);
        let (announce, announced) = sync_channel(64);
        let worker = std::thread::spawn(move || {
            let samples = (self.samples)();
            let is_accepted = |seed: &u64| {
                let input = mutation::input(*seed, &samples, self.words);
                announce.send((*seed, input.clone())).unwrap();
                self.accepts(&input)
            };
            (first..first + count).filter(is_accepted).count() as u64
        });
        let (mut seed, mut input) = (first, Vec::new());
        let accepted = loop {
            match announced.recv_timeout(PATIENCE) {
                Ok(next) => (seed, input) = next,
                Err(RecvTimeoutError::Disconnected) => break worker.join().map_err(|_| "fails"),
                Err(RecvTimeoutError::Timeout) => break Err("hangs"),
            }
        };
        let accepted = accepted.unwrap_or_else(|how| {
            panic!("LINKFORGE_SEED={seed} LINKFORGE_INPUTS=1 {how}: {}", input.escape_ascii())
        });
        // A parser that had come to refuse everything would break no property either.
        assert!(count < 100 || accepted >= count / 20, "only {accepted} of {count} were accepted");
    }
}

fn texts(samples: &[&str]) -> Vec<Vec<u8>> {
    samples.iter().map(|sample| sample.as_bytes().to_vec()).collect()
}

/// The input as text, cut at its first line breaks.
fn lines<const N: usize>(input: &[u8]) -> [String; N] {
    let mut lines = input.splitn(N, |byte| *byte == b'\n');
    std::array::from_fn(|_| String::from_utf8_lossy(lines.next().unwrap_or_default()).into_owned())
}
