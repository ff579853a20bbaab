//! The `Kv` port on Workers KV.

use async_trait::async_trait;
use serde::Deserialize;
use wasm_bindgen::prelude::*;
use worker::js_sys::{Array, Map, Promise};

use super::js::{object, property, settle, settle_within, to_json};
use super::platform::Cloudflare;
use crate::limits::projection::BULK_READ_MILLIS;
use crate::limits::redirect::{KV_CACHE_TTL_SECONDS, KV_READ_MILLIS};
use crate::ports::{Entry, Fault, KeyPage, Kv};

#[wasm_bindgen]
extern "C" {
    type Namespace;
    #[wasm_bindgen(method, js_name = getWithMetadata, catch)]
    fn get_with_metadata(
        this: &Namespace,
        keys: &JsValue,
        options: &JsValue,
    ) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn delete(this: &Namespace, key: &str) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn list(this: &Namespace, options: &JsValue) -> Result<Promise, JsValue>;
}

#[wasm_bindgen(inline_js = "
export function put_entry(links, key, value, metadata) {
  return links.put(key, value, { metadata: JSON.parse(metadata) });
}")]
extern "C" {
    #[wasm_bindgen(catch)]
    fn put_entry(
        links: &Namespace,
        key: &str,
        value: &str,
        metadata: &str,
    ) -> Result<Promise, JsValue>;
}

thread_local! {
    static READ_OPTIONS: JsValue = object(&[("cacheTtl", &KV_CACHE_TTL_SECONDS.into())]);
}

/// A missing key is `{value: null}` in a single read, and a bare `null` in a bulk read.
fn entry(found: &JsValue) -> Result<Option<Entry>, Fault> {
    let Some(value) = property(found, "value").as_string() else { return Ok(None) };
    Ok(Some(Entry { value, metadata: to_json(&property(found, "metadata"))? }))
}

impl Cloudflare {
    fn links(&self) -> Result<Namespace, Fault> {
        self.binding("LINKS")
    }

    async fn read(&self, keys: JsValue, patience_millis: i64) -> Result<JsValue, Fault> {
        let links = self.links()?;
        let call = READ_OPTIONS.with(|options| links.get_with_metadata(&keys, options));
        settle_within(call, patience_millis).await
    }
}

#[async_trait(?Send)]
impl Kv for Cloudflare {
    async fn get(&self, key: &str) -> Result<Option<Entry>, Fault> {
        entry(&self.read(key.into(), KV_READ_MILLIS).await?)
    }

    async fn get_many(&self, keys: &[&str]) -> Result<Vec<Option<Entry>>, Fault> {
        let keys: Array = keys.iter().copied().map(JsValue::from).collect();
        let found: Map = self.read(keys.clone().into(), BULK_READ_MILLIS).await?.unchecked_into();
        keys.iter().map(|key| entry(&found.get(&key))).collect()
    }

    async fn put(&self, key: &str, entry: &Entry) -> Result<(), Fault> {
        settle(put_entry(&self.links()?, key, &entry.value, &entry.metadata)).await.map(drop)
    }

    async fn delete(&self, key: &str) -> Result<(), Fault> {
        settle(self.links()?.delete(key)).await.map(drop)
    }

    async fn list(&self, cursor: Option<&str>, limit: usize) -> Result<KeyPage, Fault> {
        #[derive(Deserialize)]
        struct Listed {
            name: String,
        }
        #[derive(Deserialize)]
        struct Listing {
            keys: Vec<Listed>,
            list_complete: bool,
            cursor: Option<String>,
        }
        let options = object(&[("cursor", &cursor.into()), ("limit", &(limit as u32).into())]);
        let listing: Listing =
            serde_json::from_str(&to_json(&settle(self.links()?.list(&options)).await?)?)?;
        let cursor = if listing.list_complete {
            None
        } else {
            Some(listing.cursor.ok_or_else(Fault::malformed)?)
        };
        Ok(KeyPage { keys: listing.keys.into_iter().map(|key| key.name).collect(), cursor })
    }
}
