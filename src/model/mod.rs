//! Plain values. Nothing here reads a clock or touches storage.

pub mod agent;
pub mod ids;
pub mod text;
pub mod time;
