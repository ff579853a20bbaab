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
mod owner;

mod access;
mod bulk;
mod click_faults;
mod clicks;
mod counting;
mod crashes;
mod create;
mod cycles;
mod daily_caps;
mod destinations;
mod domains;
mod edits;
mod forwarding;
mod gates;
mod keys;
mod limits;
mod lists;
mod outages;
mod projection;
mod qr;
mod redirect;
mod rules;
mod service;
mod slugs;
mod stats;
mod tenants;
mod transfer;
