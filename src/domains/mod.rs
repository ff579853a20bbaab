//! Hosts that the operator has given to tenants, each with slugs of its own.

mod domain;
mod store;

pub use domain::{Domain, DomainPatch, NewDomain};
pub use store::{case_rules, get, list, register, remove, update};
