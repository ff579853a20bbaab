//! Builds the runtime's `Response`. `Response.redirect` would parse the URL again.

use std::cell::RefCell;
use std::rc::Rc;

use futures_util::TryStreamExt;
use wasm_bindgen::prelude::*;
use worker::ResponseBody;
use worker::js_sys::Uint8Array;

use super::js::name;
use crate::http::{Body, NO_STORE, Response};
use crate::limits::redirect::{KEPT_LOCATION_BYTES, KEPT_REDIRECTS};
use crate::model::Map;

// A response copies its headers, and copying from `Headers` is quicker than from a plain object.
#[wasm_bindgen(inline_js = "
export function cache_headers(cacheControl) {
  return new Headers({ 'cache-control': cacheControl });
}
export function redirect(status, location, headers) {
  headers.set('location', location);
  return new Response(null, { status, headers });
}
export function respond(status, body, headers) {
  return new Response(body, { status, headers });
}")]
extern "C" {
    fn cache_headers(cache_control: &str) -> JsValue;
    #[wasm_bindgen(catch)]
    fn redirect(status: u16, location: &str, headers: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch)]
    fn respond(status: u16, body: &JsValue, headers: &JsValue) -> Result<JsValue, JsValue>;
}

/// The `Rc` keeps the address from being reused. The response is kept from the second visit on.
type Kept = (Rc<str>, Option<JsValue>);

thread_local! {
    static NO_STORE_HEADERS: JsValue = cache_headers(NO_STORE);
    /// By the address of the destination, and the status.
    static REDIRECTS: RefCell<Map<(*const u8, u16), Kept>> = RefCell::default();
}

/// Only a body is used up by sending or tied to a request, so one redirect serves many visits.
fn plain_redirect(status: u16, location: &Rc<str>) -> Result<JsValue, JsValue> {
    let fresh = || NO_STORE_HEADERS.with(|headers| redirect(status, location, headers));
    // One that no record shares was made for this visit alone.
    if Rc::strong_count(location) == 1 || location.len() > KEPT_LOCATION_BYTES {
        return fresh();
    }
    REDIRECTS.with_borrow_mut(|kept| match kept.get_mut(&(location.as_ptr(), status)) {
        Some((_, Some(response))) => Ok(response.clone()),
        Some((_, seen_once)) => Ok(seen_once.insert(fresh()?).clone()),
        None => {
            if kept.len() >= KEPT_REDIRECTS {
                kept.clear();
            }
            kept.insert((location.as_ptr(), status), (location.clone(), None));
            fresh()
        }
    })
}

fn body_to_js(body: Body) -> Result<JsValue, JsValue> {
    Ok(match body {
        Body::Empty => JsValue::NULL,
        Body::Bytes(bytes) => Uint8Array::from(bytes.as_slice()).into(),
        Body::Relayed(stream) => stream.downcast().map_or(JsValue::NULL, |stream| *stream),
        Body::Stream(chunks) => {
            let chunks = chunks.map_err(|fault| worker::Error::RustError(fault.to_string()));
            match worker::Response::from_stream(chunks)?.body() {
                ResponseBody::Stream(stream) => stream.into(),
                _ => JsValue::NULL,
            }
        }
    })
}

pub fn to_js(response: Response) -> Result<JsValue, JsValue> {
    let Response { status, cache_control, location, headers, body } = response;
    if let (Some(location), NO_STORE, [], Body::Empty) =
        (&location, cache_control, &*headers, &body)
    {
        return plain_redirect(status, location);
    }
    let values: Vec<_> =
        headers.iter().map(|(header, value)| (*header, JsValue::from(&**value))).collect();
    let location = location.map(|location| JsValue::from(&*location));
    let mut properties = vec![("cache-control", name(cache_control))];
    properties.extend(values.iter().map(|(header, value)| (*header, value)));
    properties.extend(location.iter().map(|location| ("location", location)));
    respond(status, &body_to_js(body)?, &super::js::object(&properties))
}
