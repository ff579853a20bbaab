//! Builds the runtime's `Response`. `Response.redirect` would parse the URL again.

use futures_util::TryStreamExt;
use wasm_bindgen::prelude::*;
use worker::ResponseBody;
use worker::js_sys::Uint8Array;

use super::js::name;
use crate::http::{Body, Response};

#[wasm_bindgen(inline_js = "
export function redirect(status, location, cacheControl) {
  return new Response(null, { status, headers: { location, 'cache-control': cacheControl } });
}
export function respond(status, body, headers) {
  return new Response(body, { status, headers });
}")]
extern "C" {
    #[wasm_bindgen(catch)]
    fn redirect(status: u16, location: &str, cache_control: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch)]
    fn respond(status: u16, body: &JsValue, headers: &JsValue) -> Result<JsValue, JsValue>;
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
    if let (Some(location), true, Body::Empty) = (&location, headers.is_empty(), &body) {
        return redirect(status, location, name(cache_control));
    }
    let values: Vec<_> =
        headers.iter().map(|(header, value)| (*header, JsValue::from(&**value))).collect();
    let location = location.map(|location| JsValue::from(&*location));
    let mut properties = vec![("cache-control", name(cache_control))];
    properties.extend(values.iter().map(|(header, value)| (*header, value)));
    properties.extend(location.iter().map(|location| ("location", location)));
    respond(status, &body_to_js(body)?, &super::js::object(&properties))
}
