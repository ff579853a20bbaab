//! The runtime's `Request`, read piece by piece.

use std::cell::OnceCell;

use async_trait::async_trait;
use wasm_bindgen::prelude::*;
use worker::js_sys::{Promise, Uint8Array};

use super::js::{name, property, settle};
use crate::http::{BodyError, Method, Request};

#[wasm_bindgen]
extern "C" {
    pub type JsRequest;
    #[wasm_bindgen(method, getter)]
    fn url(this: &JsRequest) -> String;
    #[wasm_bindgen(method, getter)]
    fn method(this: &JsRequest) -> String;
    #[wasm_bindgen(method, getter)]
    fn headers(this: &JsRequest) -> JsHeaders;
    #[wasm_bindgen(method, getter)]
    fn cf(this: &JsRequest) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn body(this: &JsRequest) -> Option<JsBody>;

    type JsHeaders;
    #[wasm_bindgen(method)]
    fn get(this: &JsHeaders, name: &JsValue) -> Option<String>;

    type JsBody;
    #[wasm_bindgen(method, js_name = getReader, catch)]
    fn reader(this: &JsBody) -> Result<JsReader, JsValue>;

    type JsReader;
    #[wasm_bindgen(method, catch)]
    fn read(this: &JsReader) -> Result<Promise, JsValue>;
}

pub struct Incoming {
    request: JsRequest,
    url: String,
    method: Method,
    headers: OnceCell<JsHeaders>,
    cf: OnceCell<JsValue>,
    reader: OnceCell<Option<Result<JsReader, JsValue>>>,
}

impl Incoming {
    pub fn new(request: JsRequest) -> Self {
        let (url, method) = (request.url(), Method::parse(&request.method()));
        Self {
            request,
            url,
            method,
            headers: OnceCell::new(),
            cf: OnceCell::new(),
            reader: OnceCell::new(),
        }
    }
}

#[async_trait(?Send)]
impl Request for Incoming {
    fn method(&self) -> Method {
        self.method
    }

    fn url(&self) -> &str {
        &self.url
    }

    fn header(&self, header: &'static str) -> Option<String> {
        self.headers.get_or_init(|| self.request.headers()).get(name(header))
    }

    fn cf(&self, fact: &'static str) -> Option<String> {
        let cf = self.cf.get_or_init(|| self.request.cf());
        cf.is_object().then(|| property(cf, fact).as_string()).flatten()
    }

    fn stream(&self) -> Option<Box<dyn std::any::Any>> {
        Some(Box::new(JsValue::from(self.request.body()?)))
    }

    /// The SDK's stream takes an aborted upload for a finished one, so this reads it directly.
    async fn chunk(&self) -> Result<Option<Vec<u8>>, BodyError> {
        let Some(reader) =
            self.reader.get_or_init(|| self.request.body().map(|body| body.reader()))
        else {
            return Ok(None);
        };
        let reader = reader.as_ref().map_err(|_| BodyError::Broken)?;
        let step = settle(reader.read()).await.map_err(|_| BodyError::Broken)?;
        Ok(property(&step, "value").dyn_ref().map(Uint8Array::to_vec))
    }
}
