//! The product's behaviour, over HTTP on real workerd. `npm test` builds the Worker first.

// A panic is how a test fails; clippy.toml lifts these only inside `#[test]` functions.
#![allow(
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::string_slice,
    clippy::unwrap_used
)]

mod figures;
mod harness;
#[allow(dead_code)]
mod owner;

mod click_faults;
mod clicks;
mod counting;
mod create;
mod service;
mod stats;
