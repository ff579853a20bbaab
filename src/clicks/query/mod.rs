//! Questions about clicks, answered one block at a time in bounded memory.

mod calendar;
mod latest;
mod selection;
mod stats;
mod tally;
mod visitors;

pub use calendar::{Interval, Zone, bucket_starts};
pub use latest::{Clicks, Latest, Page, Position};
pub use selection::Selection;
pub use stats::{Scan, Stats, StatsQuery};
