//! Imports. `upload` maps a file's `columns` to `field`s and stores its `row`s. The `runner` gives
//! each `slice` to the links' writer, and the `job`'s `tally` and `failures` commit with it.

mod columns;
mod dates;
mod existing;
pub mod failures;
pub mod field;
mod intake;
pub mod job;
mod layout;
pub mod options;
mod place;
mod repeats;
mod row;
pub mod runner;
mod slice;
mod tally;
pub mod upkeep;
pub mod upload;
mod wanted;

#[cfg(test)]
pub use {
    columns::{Columns, Mapping},
    dates::{DateOrder, Habits, offset_millis, order_shown, parse as parse_date},
    place::{Domains, Place},
    row::Row,
    wanted::Wanted,
};
