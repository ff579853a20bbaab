//! Moving links in and out.
//!
//! The work is done in a Durable Object, which has 30 s of CPU on every plan, and an alarm. A Worker
//! sends it an `order` and passes the bytes through. For an import, `read` cuts the file into
//! records, and `import` stores them in slices and commits one at each alarm.

pub mod export;
pub mod import;
pub mod object;
pub mod order;
mod read;
mod spelling;

pub use read::check_size;
#[cfg(test)]
pub use read::{Delimiter, Outline, Reader, Record};
