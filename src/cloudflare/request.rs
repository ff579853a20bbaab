//! The runtime's `Request`, read piece by piece.

use std::cell::OnceCell;
use std::rc::Rc;

use async_trait::async_trait;
use wasm_bindgen::prelude::*;
use worker::js_sys::{Promise, Uint8Array};

use super::js::{name, property, settle};
use crate::http::{BodyError, Locale, Method, Request, Sender, Sent};
use crate::model::text::cut;

// Each crossing into JavaScript costs more than the text that it carries, so what is needed
// together comes over together, as lines. No header can hold a line break.
#[wasm_bindgen(inline_js = r"
export function url_of_get(request) {
  return request.method === 'GET' ? request.url : undefined;
}
export function sender_lines({ headers, cf }) {
  return `${headers.get('cf-connecting-ip') ?? ''}\n${headers.get('referer') ?? ''}\n` +
    `${headers.get('sec-purpose') ?? ''}${headers.get('purpose') ?? ''}\n` +
    `${cf?.country ?? ''}\n${cf?.city ?? ''}\n${headers.get('user-agent') ?? ''}`;
}
export function locale_lines({ headers, cf }) {
  return `${cf?.regionCode ?? ''}\n${cf?.continent ?? ''}\n${headers.get('accept-language') ?? ''}`;
}")]
extern "C" {
    fn url_of_get(request: &JsRequest) -> Option<String>;
    fn sender_lines(request: &JsRequest) -> String;
    fn locale_lines(request: &JsRequest) -> String;
}

/// The last line is not searched, so it should be the longest.
fn lines<const COUNT: usize>(mut text: &str) -> [&str; COUNT] {
    std::array::from_fn(|line| {
        let (first, rest) = if line + 1 < COUNT { cut(text, b'\n') } else { (text, None) };
        text = rest.unwrap_or_default();
        first
    })
}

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

/// Headers and `cf` are plain data, which any later request may read. A body is not.
struct Head {
    request: JsRequest,
    sender: OnceCell<String>,
}

impl Sent for Head {
    fn sender(&self) -> Sender<'_> {
        let [address, referrer, purpose, country, city, user_agent] =
            lines(self.sender.get_or_init(|| sender_lines(&self.request)));
        Sender { address, user_agent, referrer, purpose, country, city }
    }
}

pub struct Incoming {
    head: Rc<Head>,
    url: String,
    method: Method,
    headers: OnceCell<JsHeaders>,
    locale: OnceCell<String>,
    reader: OnceCell<Option<Result<JsReader, JsValue>>>,
}

impl Incoming {
    pub fn new(request: JsRequest) -> Self {
        let (method, url) = match url_of_get(&request) {
            Some(url) => (Method::Get, url),
            None => (Method::parse(&request.method()), request.url()),
        };
        Self {
            url,
            method,
            head: Rc::new(Head { request, sender: OnceCell::new() }),
            headers: OnceCell::new(),
            locale: OnceCell::new(),
            reader: OnceCell::new(),
        }
    }
}

impl Sent for Incoming {
    fn sender(&self) -> Sender<'_> {
        self.head.sender()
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
        self.headers.get_or_init(|| self.head.request.headers()).get(name(header))
    }

    fn locale(&self) -> Locale<'_> {
        let [region, continent, accept_language] =
            lines(self.locale.get_or_init(|| locale_lines(&self.head.request)));
        Locale { region, continent, accept_language }
    }

    fn keep(&self) -> Option<Rc<dyn Sent>> {
        (self.method == Method::Get).then(|| self.head.clone() as _)
    }

    fn stream(&self) -> Option<Box<dyn std::any::Any>> {
        Some(Box::new(JsValue::from(self.head.request.body()?)))
    }

    /// The SDK's stream takes an aborted upload for a finished one, so this reads it directly.
    async fn chunk(&self) -> Result<Option<Vec<u8>>, BodyError> {
        let Some(reader) =
            self.reader.get_or_init(|| self.head.request.body().map(|body| body.reader()))
        else {
            return Ok(None);
        };
        let reader = reader.as_ref().map_err(|_| BodyError::Broken)?;
        let step = settle(reader.read()).await.map_err(|_| BodyError::Broken)?;
        Ok(property(&step, "value").dyn_ref().map(Uint8Array::to_vec))
    }
}
