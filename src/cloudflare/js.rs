//! Crossing into JavaScript and back.

use std::cell::RefCell;

use wasm_bindgen::prelude::*;
use worker::js_sys::{JSON, Promise, Reflect};
use worker::wasm_bindgen_futures::JsFuture;

use crate::model::Map;
use crate::ports::Fault;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = String, catch)]
    pub fn to_text(value: &JsValue) -> Result<String, JsValue>;
}

// The race is run in JavaScript, because a future that is dropped while it waits for a timer that
// never fires is never freed.
#[wasm_bindgen(inline_js = "
export function within(call, millis) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, millis);
    const ending = (end) => (outcome) => (clearTimeout(timer), end(outcome));
    call.then(ending(resolve), ending(reject));
  });
}")]
extern "C" {
    /// The call's outcome, or `undefined` if it takes longer.
    #[wasm_bindgen(catch)]
    pub fn within(call: &Promise, millis: f64) -> Result<Promise, JsValue>;
}

thread_local! {
    static NAMES: RefCell<Map<&'static str, &'static JsValue>> = RefCell::default();
}

/// A constant as a JavaScript string. Each is decoded once, and not at every crossing.
pub fn name(text: &'static str) -> &'static JsValue {
    NAMES.with_borrow_mut(|names| {
        *names.entry(text).or_insert_with(|| Box::leak(Box::new(text.into())))
    })
}

/// `object[key]`, or `undefined` if `object` is not one.
pub fn property(object: &JsValue, key: &'static str) -> JsValue {
    Reflect::get(object, name(key)).unwrap_or(JsValue::UNDEFINED)
}

pub fn fault(error: JsValue) -> Fault {
    Fault::from_message(to_text(&error).unwrap_or_default())
}

/// Awaits a call that can throw as well as reject.
pub async fn settle(call: Result<Promise, JsValue>) -> Result<JsValue, Fault> {
    JsFuture::from(call.map_err(fault)?).await.map_err(fault)
}

/// Gives up on a call that would have answered with a value. The call itself may go on.
pub async fn settle_within(
    call: Result<Promise, JsValue>,
    patience_millis: i64,
) -> Result<JsValue, Fault> {
    let value = settle(call.and_then(|call| within(&call, patience_millis as f64))).await?;
    if value.is_undefined() {
        Err(Fault::Overloaded("no answer in time".into()))
    } else {
        Ok(value)
    }
}

pub fn to_json(value: &JsValue) -> Result<String, Fault> {
    Ok(JSON::stringify(value).map_err(fault)?.as_string().unwrap_or_else(|| "null".to_owned()))
}

pub fn from_json(json: &str) -> Result<JsValue, Fault> {
    JSON::parse(json).map_err(fault)
}

/// An object with these properties.
pub fn object(properties: &[(&'static str, &JsValue)]) -> JsValue {
    let object = worker::js_sys::Object::new();
    for (key, value) in properties {
        // Setting a property of a new plain object cannot fail.
        let _ = Reflect::set(&object, name(key), value);
    }
    object.into()
}
