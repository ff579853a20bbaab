//! The `Sql` port: statements, their parameters and their rows.

use async_trait::async_trait;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Fault;
use crate::limits::api::SQL_PARAM_BYTES;
use crate::model::time::Timestamp;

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
        let rows = self.0.strip_prefix('[').filter(|_| !self.is_empty()).unwrap_or_default();
        Ok(serde_json::Deserializer::from_str(rows).into_iter().next().transpose()?)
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
