//! Reads and writes an instance's KV and D1 directly: uncounted, and untouched by faults.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Instance;
use super::host::call;

#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct KvEntry {
    pub value: String,
    pub metadata: Value,
}

impl Instance {
    pub fn kv_get(&self, key: &str) -> Option<KvEntry> {
        self.call_storage("kv_get", json!({ "key": key }))
    }

    /// `Value::Null` writes no metadata.
    pub fn kv_put(&self, key: &str, value: &str, metadata: Value) {
        self.call_storage("kv_put", json!({ "key": key, "value": value, "metadata": metadata }))
    }

    pub fn kv_delete(&self, key: &str) {
        self.call_storage("kv_delete", json!({ "key": key }))
    }

    pub fn kv_keys(&self, prefix: &str) -> Vec<String> {
        self.call_storage("kv_keys", json!({ "prefix": prefix }))
    }

    /// Compares each record in D1 with KV, and each of the product's keys in KV with D1.
    #[track_caller]
    pub fn assert_kv_equals_d1(&self) {
        let different: Vec<String> = self.call_storage("kv_differences", json!({}));
        assert!(different.is_empty(), "KV and D1 differ at {different:?}");
    }

    /// Runs one statement with a JSON array of parameters, and returns an object for each row.
    #[track_caller]
    pub fn sql(&self, sql: &str, params: Value) -> Vec<Value> {
        self.call_storage("sql", json!({ "sql": sql, "params": params }))
    }

    #[track_caller]
    fn call_storage<T: DeserializeOwned>(&self, name: &str, args: Value) -> T {
        call(&self.origins.storage, name, args)
    }
}
