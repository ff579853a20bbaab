//! The Durable Object that imports and exports run in, and the `Transfers` port that calls it.

use std::any::Any;

use async_trait::async_trait;
use wasm_bindgen::prelude::*;
use worker::js_sys::Promise;
use worker::wasm_bindgen_futures::JsFuture;
use worker::{DurableObject, Env, State, durable_object};

use super::js::{fault, property};
use super::platform::{Cloudflare, ExecutionContext};
use super::request::Incoming;
use super::{app, response};
use crate::http::{Request, Response};
use crate::model::time::Timestamp;
use crate::ports::{Fault, Transfers};
use crate::transfer;
use crate::transfer::import::runner;
use crate::transfer::object::{Decoder, Object};

// An answer is its stream, and a refusal its text. The order is escaped to be fit for a header.
#[wasm_bindgen(inline_js = "
export async function order_transfer(objects, name, order, body) {
  const headers = { order: encodeURIComponent(order) };
  const answer = await objects.getByName(name).fetch('https://transfers.invalid/', { method: 'POST', headers, body });
  return answer.ok ? answer.body : answer.text();
}
export function gathering_context() {
  const tasks = [];
  return { tasks, waitUntil: (task) => tasks.push(task) };
}
export function gathered(context) {
  return Promise.allSettled(context.tasks);
}
export function strict_decoder(encoding) {
  return new TextDecoder(encoding, { fatal: true, ignoreBOM: false });
}
export function decode_piece(decoder, bytes, stream) {
  return decoder.decode(bytes, { stream });
}")]
extern "C" {
    fn order_transfer(objects: &JsValue, name: &str, order: &str, body: &JsValue) -> Promise;
    fn gathering_context() -> ExecutionContext;
    #[wasm_bindgen(catch)]
    fn gathered(context: &JsValue) -> Result<Promise, JsValue>;
    #[wasm_bindgen(catch)]
    fn strict_decoder(encoding: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch)]
    fn decode_piece(decoder: &JsValue, bytes: &[u8], stream: bool) -> Result<String, JsValue>;
}

#[wasm_bindgen]
extern "C" {
    type Storage;
    #[wasm_bindgen(method, catch, js_name = get)]
    fn read(this: &Storage, key: &str) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch, js_name = put)]
    fn write(this: &Storage, key: &str, value: &str) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch, js_name = deleteAll)]
    fn delete_all(this: &Storage) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch, js_name = setAlarm)]
    fn arm(this: &Storage, at: f64) -> Result<Promise, JsValue>;
}

async fn settle(call: Result<Promise, JsValue>) -> Result<JsValue, Fault> {
    JsFuture::from(call.map_err(fault)?).await.map_err(fault)
}

#[async_trait(?Send)]
impl Transfers for Cloudflare {
    async fn order_transfer(
        &self,
        name: &str,
        order: &str,
        upload: Option<Box<dyn Any>>,
    ) -> Result<Result<Box<dyn Any>, String>, Fault> {
        let body = upload
            .and_then(|stream| stream.downcast().ok())
            .map_or(JsValue::NULL, |stream| *stream);
        let answer =
            settle(Ok(order_transfer(&self.binding("TRANSFERS")?, name, order, &body))).await?;
        Ok(answer.as_string().map_or(Ok(Box::new(answer)), Err))
    }
}

#[async_trait(?Send)]
impl Object for Storage {
    async fn get(&self, key: &str) -> Result<Option<String>, Fault> {
        Ok(settle(self.read(key)).await?.as_string())
    }

    async fn put(&self, key: &str, value: &str) -> Result<(), Fault> {
        settle(self.write(key, value)).await.map(drop)
    }

    async fn clear(&self) -> Result<(), Fault> {
        settle(self.delete_all()).await.map(drop)
    }

    async fn set_alarm(&self, at: Timestamp) -> Result<(), Fault> {
        settle(self.arm(at.millis() as f64)).await.map(drop)
    }

    fn decoder(&self, encoding: &str) -> Option<Decoder> {
        let decoder = strict_decoder(encoding).ok()?;
        Some(Box::new(move |bytes, is_last| decode_piece(&decoder, bytes, !is_last).ok()))
    }
}

#[durable_object]
pub struct Transfer {
    storage: Storage,
    env: JsValue,
}

impl DurableObject for Transfer {
    fn new(state: State, env: Env) -> Self {
        Self { storage: property(&state._inner(), "storage").unchecked_into(), env: env.into() }
    }

    async fn fetch(&self, request: worker::Request) -> worker::Result<worker::Response> {
        let app = app(self.env.clone(), gathering_context());
        let request = Incoming::new(JsValue::from(request.inner()).unchecked_into());
        let order = request.header("order").unwrap_or_default();
        let order = percent_encoding::percent_decode_str(&order).decode_utf8_lossy();
        let response = match transfer::answer(&app, &self.storage, &order, &request).await {
            Ok(body) => Response::new(200, "application/octet-stream", body),
            Err(problem) => {
                if let Some(cause) = &problem.cause {
                    app.platform.log("transfer_failed", &cause.to_string());
                }
                Response::bytes(422, "application/json", serde_json::to_vec(&problem)?)
            }
        };
        Ok(response::to_js(response)?.unchecked_into::<worker::web_sys::Response>().into())
    }

    async fn alarm(&self) -> worker::Result<worker::Response> {
        let context = gathering_context();
        let tasks = JsValue::from(&context);
        let next = runner::run(&app(self.env.clone(), context), &self.storage).await;
        // A slice's KV writes count against this invocation, so the next must not overlap them.
        JsFuture::from(gathered(&tasks)?).await?;
        if let Some(at) = next.map_err(|fault| fault.to_string())? {
            self.storage.set_alarm(at).await.map_err(|fault| fault.to_string())?;
        }
        worker::Response::empty()
    }
}
