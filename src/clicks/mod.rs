//! Counting clicks, and answering questions about them.
//!
//! A visit adds its click to the isolate's `buffer`. A `courier` takes each batch to the tenant's
//! `store`, a Durable Object, which keeps clicks as `block`s of columns and runs each `query`.

mod block;
mod buffer;
mod click;
mod client;
mod courier;
mod protocol;
pub mod query;
#[cfg(test)]
pub mod samples;
pub mod store;

pub use buffer::Buffer;
pub use click::{Click, Dimension, clipped, visitor_hash};
pub use client::ClickStore;
pub use courier::{count, count_soon, rehearse};
#[cfg(test)]
pub use {
    block::{Block, Builder},
    protocol::Call,
};
