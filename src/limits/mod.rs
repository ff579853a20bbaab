//! Every bound, with its reason.

pub mod clicks;
