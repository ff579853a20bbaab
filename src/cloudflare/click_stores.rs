//! The `ClickStores` port: calls from a Worker to a tenant's Durable Object.

use std::any::Any;

use async_trait::async_trait;
use wasm_bindgen::prelude::*;
use worker::js_sys::{Promise, Uint8Array};
use worker::wasm_bindgen_futures::JsFuture;

use super::click_object::STREAM_TYPE;
use super::js::{fault, name, property, within};
use super::platform::Cloudflare;
use crate::model::ids::TenantId;
use crate::ports::{ClickStores, Fault};

#[wasm_bindgen(inline_js = "
export function call_object(objects, name, body) {
  return objects.getByName(name).fetch('https://clicks.invalid/', { method: 'POST', body });
}
export function bytes_of(response) {
  return response.then((answer) => answer.bytes());
}
export function body_of_type(response, type) {
  return response.then((answer) => (answer.headers.get('content-type') === type ? answer.body : null));
}")]
extern "C" {
    #[wasm_bindgen(catch)]
    fn call_object(objects: &JsValue, name: &str, body: &Uint8Array) -> Result<Promise, JsValue>;
    #[wasm_bindgen(catch)]
    fn bytes_of(response: &Promise) -> Result<Promise, JsValue>;
    #[wasm_bindgen(catch)]
    fn body_of_type(response: &Promise, content_type: &JsValue) -> Result<Promise, JsValue>;
}

impl Cloudflare {
    /// Through a new stub each time, since one that has failed stays broken.
    fn call_store(&self, tenant: &TenantId, message: &[u8]) -> Result<Promise, Fault> {
        call_object(&self.binding("CLICKS")?, tenant.as_str(), &message.into()).map_err(fault)
    }
}

/// Every call to a store is safe to repeat, so any failure but overload is worth another try.
async fn outcome(call: Result<Promise, JsValue>) -> Result<JsValue, Fault> {
    JsFuture::from(call.map_err(fault)?).await.map_err(|error| {
        match (property(&error, "overloaded").is_truthy(), fault(error)) {
            (true, fault) => Fault::Overloaded(fault.to_string()),
            (false, Fault::Other(message)) => Fault::Transient(message),
            (false, fault) => fault,
        }
    })
}

#[async_trait(?Send)]
impl ClickStores for Cloudflare {
    async fn ask_store(
        &self,
        tenant: &TenantId,
        message: &[u8],
        patience_millis: i64,
    ) -> Result<Vec<u8>, Fault> {
        let response = self.call_store(tenant, message)?;
        let bytes = bytes_of(&response).and_then(|bytes| within(&bytes, patience_millis as f64));
        let bytes = outcome(bytes).await?;
        let late = || Fault::Overloaded("the click store did not answer in time".into());
        bytes.dyn_ref().map(Uint8Array::to_vec).ok_or_else(late)
    }

    async fn relay_from_store(
        &self,
        tenant: &TenantId,
        message: &[u8],
    ) -> Result<Box<dyn Any>, Fault> {
        let body =
            outcome(body_of_type(&self.call_store(tenant, message)?, name(STREAM_TYPE))).await?;
        if body.is_null() {
            return Err(Fault::Other("the click store could not begin its answer".into()));
        }
        Ok(Box::new(body))
    }
}
