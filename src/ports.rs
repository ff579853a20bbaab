//! What the product needs from its platform. `cloudflare/` supplies the real thing, and
//! `simulation/` a model with production's faults.

use std::any::Any;

use async_trait::async_trait;
use futures_util::future::LocalBoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::limits::api::SQL_PARAM_BYTES;
use crate::model::ids::TenantId;
use crate::model::time::Timestamp;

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

/// Why storage did not do as asked. The text is the platform's own, for the log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// A constraint refused the batch, and none of it was applied.
    #[error("{0}")]
    Conflict(String),
    /// Worth another try, but a write may have been applied all the same.
    #[error("{0}")]
    Transient(String),
    /// Too much at once: D1's queue, or a KV key written twice in a second.
    #[error("{0}")]
    Overloaded(String),
    /// The plan's allowance for the day is spent.
    #[error("{0}")]
    DailyCap(String),
    /// The database has reached its largest size.
    #[error("{0}")]
    Full(String),
    #[error("{0}")]
    Other(String),
}

impl Fault {
    pub fn malformed() -> Self {
        Self::Other("stored data is malformed".into())
    }

    /// Sorts an error of D1 or KV by its message, which is all that they give.
    pub fn from_message(message: String) -> Self {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        if says(&["constraint failed"]) {
            Self::Conflict(message)
        } else if says(&["free tier daily row", "limit exceeded for the day"]) {
            Self::DailyCap(message)
        } else if says(&["Exceeded maximum DB size"]) {
            Self::Full(message)
        } else if says(&["D1 DB is overloaded", "429 Too Many Requests"]) {
            Self::Overloaded(message)
        } else if says(&[
            "Network connection lost",
            "reset because its code was updated",
            "storage caused object to be reset",
            "Replica disconnected from primary",
            "transient issue on remote node",
        ]) {
            Self::Transient(message)
        } else {
            Self::Other(message)
        }
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        // The error's own text may quote stored data, which must stay out of the log.
        Self::Other(format!("stored data is malformed at column {}", error.column()))
    }
}

/// A value bound to a statement. D1 binds every number as REAL, so integers stay below 2^53.
#[derive(Clone, Debug, PartialEq)]
pub enum Param {
    Null,
    Number(f64),
    Text(String),
}

impl Param {
    /// A list or document as one JSON parameter, for `json_each`.
    pub fn json(value: &(impl Serialize + ?Sized)) -> Self {
        serde_json::to_string(value).map_or(Self::Null, Self::Text)
    }

    /// The items as JSON arrays that each fit one parameter. No items make no array.
    pub fn json_chunks(items: impl IntoIterator<Item = impl Serialize>) -> Vec<Self> {
        let mut chunks: Vec<String> = Vec::new();
        for item in items {
            let item = serde_json::to_string(&item).unwrap_or_default();
            match chunks.last_mut().filter(|chunk| chunk.len() + item.len() < SQL_PARAM_BYTES) {
                Some(chunk) => chunk.extend([",", &item]),
                None => chunks.push(["[", &item].concat()),
            }
        }
        chunks.into_iter().map(|chunk| Self::Text(chunk + "]")).collect()
    }
}

impl From<&str> for Param {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Param {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<Timestamp> for Param {
    fn from(time: Timestamp) -> Self {
        time.millis().into()
    }
}

impl From<bool> for Param {
    fn from(flag: bool) -> Self {
        u32::from(flag).into()
    }
}

impl<T: Into<Param>> From<Option<T>> for Param {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

macro_rules! number_params {
    ($($number:ty),*) => {$(
        impl From<$number> for Param {
            fn from(number: $number) -> Self {
                Self::Number(number as f64)
            }
        }
    )*};
}
number_params!(i64, u64, u32, usize);

#[derive(Clone, Debug)]
pub struct Statement {
    pub sql: &'static str,
    pub params: Vec<Param>,
}

/// A statement and its numbered parameters. The text is a constant, so input cannot become SQL.
macro_rules! sql {
    ($sql:expr $(, $param:expr)* $(,)?) => {
        $crate::ports::Statement { sql: $sql, params: vec![$($crate::ports::Param::from($param)),*] }
    };
}
pub(crate) use sql;

/// What one statement returned: a JSON array with an object for each row.
#[derive(Debug)]
pub struct Rows(pub String);

impl Rows {
    pub fn is_empty(&self) -> bool {
        self.0 == "[]"
    }

    pub fn all<T: DeserializeOwned>(&self) -> Result<Vec<T>, Fault> {
        Ok(serde_json::from_str(&self.0)?)
    }

    pub fn first<T: DeserializeOwned>(&self) -> Result<Option<T>, Fault> {
        Ok(self.all()?.into_iter().next())
    }
}

impl Default for Rows {
    fn default() -> Self {
        Self("[]".to_owned())
    }
}

/// D1, in a session whose first query goes to the primary.
#[async_trait(?Send)]
pub trait Sql {
    /// Runs the statements as one transaction and one round trip.
    async fn batch(&self, statements: &[Statement]) -> Result<Vec<Rows>, Fault>;

    /// The session's bookmark, once it has run a query.
    fn bookmark(&self) -> Option<String>;

    /// Sends the next query to the primary. A failed batch does the same, since what it may have
    /// written is in no bookmark.
    fn return_to_primary(&self);

    async fn query(&self, statement: Statement) -> Result<Rows, Fault> {
        Ok(self.batch(&[statement]).await?.pop().unwrap_or_default())
    }

    /// A read that fails if it takes longer than this, where the platform can hang.
    async fn query_within(&self, read: Statement, _patience_millis: i64) -> Result<Rows, Fault> {
        self.query(read).await
    }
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
