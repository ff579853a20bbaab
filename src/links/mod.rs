//! Links: what they hold, how they change, and how they are found.
//!
//! Every change, single or bulk, from the API or an import, goes through [`write::Writer`]:
//! `plan` judges it in plain Rust, and `commit` turns the plan into one guarded batch.

mod commit;
mod draft;
pub mod find;
pub mod history;
pub mod idempotency;
pub mod input;
pub mod intent;
pub mod link;
pub mod list;
pub mod password;
mod plan;
pub mod restamp;
mod store;
pub mod tags;
mod validate;
pub mod view;
pub mod write;
