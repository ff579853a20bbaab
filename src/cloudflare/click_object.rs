//! The Durable Object that a tenant's store lives in.

use std::rc::Rc;

use async_trait::async_trait;
use wasm_bindgen::prelude::*;
use worker::js_sys::{Array, Promise, Uint8Array};
use worker::{DurableObject, Env, State, durable_object};

use super::js::{fault, name, property, settle};
use super::platform::Cloudflare;
use super::{response, zone};
use crate::clicks::query::Zone;
use crate::clicks::store::{Host, Row, Store, Value};
use crate::http::{Body, Response};
use crate::model::time::Timestamp;
use crate::ports::{Clock, Entropy, Fault, Log, Vars};

pub const STREAM_TYPE: &str = "application/octet-stream";

#[durable_object]
pub struct ClickStore {
    store: Rc<Store>,
}

impl DurableObject for ClickStore {
    fn new(state: State, env: Env) -> Self {
        let state = JsValue::from(state._inner());
        let storage = property(&state, "storage").unchecked_into();
        // An object's state has the `waitUntil` of a Worker's context.
        let platform = Cloudflare::new(env.into(), state.unchecked_into());
        Self { store: Store::new(Box::new(Object { storage, platform })) }
    }

    async fn fetch(&self, mut request: worker::Request) -> worker::Result<worker::Response> {
        let body = self.store.answer(&request.bytes().await?).await;
        let kind = if matches!(body, Body::Stream(_)) { STREAM_TYPE } else { "application/json" };
        let response = response::to_js(Response::new(200, kind, body))?;
        Ok(response.unchecked_into::<worker::web_sys::Response>().into())
    }

    async fn alarm(&self) -> worker::Result<worker::Response> {
        self.store.wake().await.map_err(|fault| fault.to_string())?;
        worker::Response::empty()
    }
}

#[wasm_bindgen]
extern "C" {
    type Storage;
    #[wasm_bindgen(method, getter)]
    fn sql(this: &Storage) -> SqlStorage;
    #[wasm_bindgen(method, js_name = transactionSync, catch)]
    fn transaction(
        this: &Storage,
        work: &mut dyn FnMut() -> Result<(), JsValue>,
    ) -> Result<(), JsValue>;
    #[wasm_bindgen(method, js_name = getAlarm, catch)]
    fn get_alarm(this: &Storage) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, js_name = setAlarm, catch)]
    fn set_alarm(this: &Storage, at: f64) -> Result<Promise, JsValue>;

    type SqlStorage;
    #[wasm_bindgen(method, variadic, catch)]
    fn exec(this: &SqlStorage, sql: &JsValue, params: &Array) -> Result<Cursor, JsValue>;

    type Cursor;
    #[wasm_bindgen(method, catch)]
    fn raw(this: &Cursor) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(js_namespace = Array, js_name = from, catch)]
    fn collect(rows: &JsValue) -> Result<Array, JsValue>;
}

fn to_js(value: &Value<'_>) -> JsValue {
    match value {
        Value::Null => JsValue::NULL,
        Value::Number(number) => (*number as f64).into(),
        Value::Bytes(bytes) => Uint8Array::from(&**bytes).into(),
    }
}

fn from_js(value: JsValue) -> Value<'static> {
    match value.as_f64() {
        Some(number) => Value::Number(number as i64),
        None if value.is_null() => Value::Null,
        None => Value::Bytes(Uint8Array::new(&value).to_vec().into()),
    }
}

struct Object {
    storage: Storage,
    platform: Cloudflare,
}

#[async_trait(?Send)]
impl Host for Object {
    fn now(&self) -> Timestamp {
        self.platform.now()
    }

    fn entropy(&self) -> &dyn Entropy {
        &self.platform
    }

    fn log(&self, event: &'static str, detail: &str) {
        self.platform.log(event, detail);
    }

    fn run(&self, sql: &'static str, params: &[Value<'_>]) -> Result<Vec<Row>, Fault> {
        let cursor = self.storage.sql().exec(name(sql), &params.iter().map(to_js).collect());
        let rows = cursor.and_then(|cursor| collect(&cursor.raw()?)).map_err(fault)?;
        let row = |row: JsValue| Row(row.unchecked_into::<Array>().iter().map(from_js).collect());
        Ok(rows.iter().map(row).collect())
    }

    fn atomically(&self, work: &mut dyn FnMut() -> Result<(), Fault>) -> Result<(), Fault> {
        let mut outcome = Ok(());
        // Only a thrown value makes the runtime roll back.
        let committed = self.storage.transaction(&mut || {
            outcome = work();
            if outcome.is_ok() { Ok(()) } else { Err(JsValue::NULL) }
        });
        outcome.and(committed.map_err(fault))
    }

    async fn alarm(&self) -> Result<Option<Timestamp>, Fault> {
        let at = settle(self.storage.get_alarm()).await?.as_f64();
        Ok(at.map(|millis| Timestamp::from_millis(millis as i64)))
    }

    async fn set_alarm(&self, at: Timestamp) -> Result<(), Fault> {
        settle(self.storage.set_alarm(at.millis() as f64)).await.map(drop)
    }

    fn zone(&self, name: &str) -> Option<Zone> {
        zone::named(name)
    }

    fn retention(&self) -> Option<String> {
        self.platform.var("CLICK_RETENTION_DAYS")
    }
}
