//! What the product needs from its platform. `cloudflare/` supplies the real thing, and
//! `simulation/` a model with production's faults.

mod fault;
mod statement;

use std::any::Any;

use async_trait::async_trait;
use futures_util::future::LocalBoxFuture;

use crate::model::ids::TenantId;
use crate::model::time::Timestamp;
pub use fault::Fault;
pub(crate) use statement::sql;
pub use statement::{Param, Rows, Sql, Statement};

/// One invocation's view of the platform.
pub trait Platform:
    Sql + Kv + Clock + Entropy + Background + Log + Limiter + Kdf + Vars + ClickStores + Transfers
{
}

impl<
    T: Sql + Kv + Clock + Entropy + Background + Log + Limiter + Kdf + Vars + ClickStores + Transfers,
> Platform for T
{
}

/// A KV value with its metadata as JSON text, which is `null` where it has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub value: String,
    pub metadata: String,
}

pub struct KeyPage {
    /// In byte order. A page may be short or empty and not be the last.
    pub keys: Vec<String>,
    /// Absent once the list is complete.
    pub cursor: Option<String>,
}

#[async_trait(?Send)]
pub trait Kv {
    /// For a visit, so it fails if KV is slow.
    async fn get(&self, key: &str) -> Result<Option<Entry>, Fault>;
    /// One operation for up to 100 keys, answered in their order.
    async fn get_many(&self, keys: &[&str]) -> Result<Vec<Option<Entry>>, Fault>;
    async fn put(&self, key: &str, entry: &Entry) -> Result<(), Fault>;
    async fn delete(&self, key: &str) -> Result<(), Fault>;
    async fn list(&self, cursor: Option<&str>, limit: usize) -> Result<KeyPage, Fault>;
}

pub trait Clock {
    /// In production this stands still between I/O.
    fn now(&self) -> Timestamp;
    fn sleep(&self, millis: i64) -> LocalBoxFuture<'static, ()>;
}

pub trait Entropy {
    /// Fills `bytes` from a source fit for secrets.
    fn fill(&self, bytes: &mut [u8]) -> Result<(), Fault>;
}

pub fn random<const BYTES: usize>(entropy: &dyn Entropy) -> Result<[u8; BYTES], Fault> {
    let mut bytes = [0; BYTES];
    entropy.fill(&mut bytes).map(|()| bytes)
}

pub trait Vars {
    /// A var or secret. It is read for each request, since an isolate can outlive a change.
    fn var(&self, name: &'static str) -> Option<String>;
    fn is_bound(&self, binding: &'static str) -> bool;
}

pub trait Background {
    /// Runs `task` after the response, for 30 seconds at most. It may never finish.
    fn wait_until(&self, task: LocalBoxFuture<'static, ()>);
}

pub trait Log {
    /// Writes one structured line. It must hold no secret, address or destination.
    fn log(&self, event: &'static str, detail: &str);
    /// The id that this invocation's lines carry.
    fn request_id(&self) -> String;
}

/// The `[[ratelimits]]` bindings.
#[derive(Clone, Copy, Debug)]
pub enum RateLimit {
    ApiCalls,
    FailedSignIns,
    PasswordGuesses,
}

#[async_trait(?Send)]
pub trait Limiter {
    /// Counts one use by `key`, and says whether it is within the limit.
    async fn admit(&self, limit: RateLimit, key: &str) -> Result<bool, Fault>;
}

#[async_trait(?Send)]
pub trait Kdf {
    /// PBKDF2 with HMAC-SHA-256.
    async fn pbkdf2(&self, password: &str, salt: &[u8], rounds: u32) -> Result<Vec<u8>, Fault>;
}

/// Each tenant's Durable Object. `clicks` gives the messages their meaning.
#[async_trait(?Send)]
pub trait ClickStores {
    async fn ask_store(
        &self,
        tenant: &TenantId,
        message: &[u8],
        patience_millis: i64,
    ) -> Result<Vec<u8>, Fault>;
    /// The answer as a stream of the runtime's own, to become the body of a response.
    async fn relay_from_store(
        &self,
        tenant: &TenantId,
        message: &[u8],
    ) -> Result<Box<dyn Any>, Fault>;
}

/// The Durable Objects that imports and exports run in. `transfer` gives the orders their meaning.
#[async_trait(?Send)]
pub trait Transfers {
    /// The upload and the answer are streams of the runtime's own. A refusal is text.
    async fn order_transfer(
        &self,
        name: &str,
        order: &str,
        upload: Option<Box<dyn Any>>,
    ) -> Result<Result<Box<dyn Any>, String>, Fault>;
}
