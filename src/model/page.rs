//! One page of a list.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    pub data: Vec<T>,
    /// Pass it as `cursor` for the next page. Only null marks the end: a page can be short or empty.
    pub next_cursor: Option<String>,
}

impl<T> Page<T> {
    /// Makes a page from a query that asked for one row more than `limit`.
    pub fn of(mut data: Vec<T>, limit: usize, cursor: impl Fn(&T) -> String) -> Self {
        let more = data.len() > limit;
        data.truncate(limit);
        Self { next_cursor: data.last().filter(|_| more).map(cursor), data }
    }
}
