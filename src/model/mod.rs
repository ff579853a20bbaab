//! Plain values. Nothing here reads a clock or touches storage.

pub mod agent;
pub mod condition;
pub mod csv;
pub mod destination;
pub mod forwarding;
pub mod host;
pub mod ids;
pub mod key;
pub mod label;
pub mod page;
pub mod patch;
pub mod qr;
pub mod record;
pub mod rule;
pub mod secret;
pub mod site;
pub mod slug;
pub mod split;
pub mod text;
pub mod time;
pub mod visitor;

/// With a fixed seed, so that a simulation's seed replays its run.
pub type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;
pub type Set<T> = std::collections::HashSet<T, foldhash::fast::FixedState>;
