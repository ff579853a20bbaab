//! What a store needs from the Durable Object that it lives in.

use std::borrow::Cow;

use async_trait::async_trait;

use crate::clicks::query::Zone;
use crate::model::ids::LinkId;
use crate::model::time::Timestamp;
use crate::ports::{Entropy, Fault};

#[async_trait(?Send)]
pub trait Host {
    fn now(&self) -> Timestamp;
    fn entropy(&self) -> &dyn Entropy;
    fn log(&self, event: &'static str, detail: &str);
    /// One statement on the object's own SQLite database.
    fn run(&self, sql: &'static str, params: &[Value<'_>]) -> Result<Vec<Row>, Fault>;
    /// Undoes what `work` wrote if it fails.
    fn atomically(&self, work: &mut dyn FnMut() -> Result<(), Fault>) -> Result<(), Fault>;
    async fn alarm(&self) -> Result<Option<Timestamp>, Fault>;
    async fn set_alarm(&self, at: Timestamp) -> Result<(), Fault>;
    /// The IANA time zone of that name, if there is one.
    fn zone(&self, name: &str) -> Option<Zone>;
    /// The var `CLICK_RETENTION_DAYS`.
    fn retention(&self) -> Option<String>;
}

/// Numbers pass through JavaScript, so they stay below 2^53.
#[derive(Debug)]
pub enum Value<'a> {
    Null,
    Number(i64),
    Bytes(Cow<'a, [u8]>),
}

impl From<i64> for Value<'_> {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

impl From<Timestamp> for Value<'_> {
    fn from(time: Timestamp) -> Self {
        Self::Number(time.millis())
    }
}

impl From<LinkId> for Value<'_> {
    fn from(link: LinkId) -> Self {
        Self::Number(link.0 as i64)
    }
}

impl<'a> From<&'a [u8]> for Value<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self::Bytes(bytes.into())
    }
}

impl<T: Into<Self>> From<Option<T>> for Value<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// NULL reads as zero, or as no bytes.
#[derive(Debug, Default)]
pub struct Row(pub Vec<Value<'static>>);

impl Row {
    pub fn number(&self, column: usize) -> i64 {
        match self.0.get(column) {
            Some(Value::Number(number)) => *number,
            _ => 0,
        }
    }

    pub fn bytes(&self, column: usize) -> &[u8] {
        match self.0.get(column) {
            Some(Value::Bytes(bytes)) => bytes,
            _ => &[],
        }
    }
}

/// Runs a statement with its numbered parameters on a store's database.
macro_rules! run {
    ($store:expr, $sql:expr $(, $param:expr)* $(,)?) => {
        $store.host.run($sql, &[$($crate::clicks::store::Value::from($param)),*])
    };
}
pub(super) use run;
