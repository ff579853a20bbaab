//! What a write must know of other records: who holds a slug, and where a URL would lead.

pub mod chain;
pub mod survey;
