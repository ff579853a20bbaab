//! Time zones from the runtime's `Intl`, so that the wasm carries no database of them.

use wasm_bindgen::prelude::*;

use super::js::{name, object};
use crate::clicks::query::Zone;
use crate::model::time::{HOUR, MINUTE, SECOND};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = Intl, js_name = DateTimeFormat)]
    type Format;
    #[wasm_bindgen(constructor, js_namespace = Intl, js_class = DateTimeFormat, catch)]
    fn new(locale: &JsValue, options: &JsValue) -> Result<Format, JsValue>;
    #[wasm_bindgen(method, js_class = DateTimeFormat, catch)]
    fn format(this: &Format, millis: f64) -> Result<String, JsValue>;
}

pub fn named(zone: &str) -> Option<Zone> {
    if zone == "UTC" {
        return Some(Box::new(|_| 0));
    }
    let options = object(&[("timeZone", &zone.into()), ("timeZoneName", name("longOffset"))]);
    let format = Format::new(name("en-US"), &options).ok()?;
    Some(Box::new(move |at| offset_in(&format.format(at.millis() as f64).unwrap_or_default())))
}

/// The text ends in `GMT`, `GMT+05:45` or, in the past, such as `GMT-00:44:30`.
fn offset_in(text: &str) -> i64 {
    let offset = text.rsplit("GMT").next().unwrap_or_default();
    let parts = offset.trim_start_matches(['+', '-']).split(':').zip([HOUR, MINUTE, SECOND]);
    let size: i64 = parts.map(|(digits, unit)| digits.parse().unwrap_or(0) * unit).sum();
    if offset.starts_with('-') { -size } else { size }
}
