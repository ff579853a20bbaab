//! What the tests of clicks share: reading figures, and giving a tenant a past.

use serde_json::{Value, json};

use crate::harness::Answer;
use crate::owner::{Owner, path_of, text};

impl Owner<'_> {
    #[track_caller]
    pub fn stats(&self, query: &str) -> Value {
        self.get(&format!("/v1/stats?{query}"))
    }

    /// The link's all-time `clicks`.
    #[track_caller]
    pub fn clicks_of(&self, link: &Value) -> Value {
        self.get(&path_of(link))["clicks"].clone()
    }

    pub fn try_load(&self, lines: impl Into<Vec<u8>>) -> Answer {
        self.as_operator("POST", "/v1/admin/clicks").body("application/x-ndjson", lines).send()
    }

    /// Loads clicks on the link as history. Each has at least a `time`.
    #[track_caller]
    pub fn load(&self, link: &Value, clicks: impl IntoIterator<Item = Value>) {
        let on_link = |mut click: Value| {
            click["link_id"] = link["id"].clone();
            click
        };
        let clicks: Vec<_> = clicks.into_iter().map(on_link).collect();
        self.try_load(json!({ "clicks": clicks }).to_string()).assert_status(200);
    }

    #[track_caller]
    pub fn download(&self, path: &str) -> String {
        self.as_operator("GET", path).send().assert_status(200).text().to_owned()
    }
}

pub fn at(time: &str) -> Value {
    json!({ "time": time })
}

/// A top list as `value clicks, value clicks`.
pub fn top(stats: &Value, dimension: &str) -> String {
    let shares = stats["top"][dimension].as_array().unwrap().iter();
    let shares = shares.map(|share| format!("{} {}", text(&share["value"]), share["clicks"]));
    shares.collect::<Vec<_>>().join(", ")
}
