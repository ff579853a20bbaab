//! The runtime's `Request`, read piece by piece.

use std::cell::OnceCell;
use std::ops::Range;

use async_trait::async_trait;
use wasm_bindgen::prelude::*;
use worker::js_sys::{Promise, Uint8Array};

use super::js::{name, property, settle};
use crate::http::{BodyError, Method, Request};

// Each crossing into JavaScript costs more than the text that it carries, so what every counted
// visit reads comes over in two. No header can hold a line break.
#[wasm_bindgen(inline_js = r"
export function url_and_method(request) {
  return `${request.url} ${request.method}`;
}
export function visit_lines({ headers, cf }) {
  return `${headers.get('user-agent') ?? ''}\n${headers.get('cf-connecting-ip') ?? ''}\n` +
    `${headers.get('referer') ?? ''}\n${headers.get('sec-purpose') ?? ''}\n` +
    `${headers.get('purpose') ?? ''}\n${cf?.country ?? ''}\n${cf?.city ?? ''}`;
}")]
extern "C" {
    fn url_and_method(request: &JsRequest) -> String;
    fn visit_lines(request: &JsRequest) -> String;
}

const VISIT_LINES: usize = 7;

/// Which line of [`visit_lines`] holds this header or property of `cf`.
fn line_of(name: &str) -> Option<usize> {
    Some(match name {
        "user-agent" => 0,
        "cf-connecting-ip" => 1,
        "referer" => 2,
        "sec-purpose" => 3,
        "purpose" => 4,
        "country" => 5,
        "city" => 6,
        _ => return None,
    })
}

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type JsRequest;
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
    visit: OnceCell<(String, [Range<usize>; VISIT_LINES])>,
    reader: OnceCell<Option<Result<JsReader, JsValue>>>,
}

impl Incoming {
    pub fn new(request: JsRequest) -> Self {
        let mut url = url_and_method(&request);
        let (address, method) = url.rsplit_once(' ').unwrap_or_default();
        let method = Method::parse(method);
        url.truncate(address.len());
        Self::of(request, url, method)
    }

    fn of(request: JsRequest, url: String, method: Method) -> Self {
        Self {
            request,
            url,
            method,
            headers: OnceCell::new(),
            cf: OnceCell::new(),
            visit: OnceCell::new(),
            reader: OnceCell::new(),
        }
    }

    /// An empty value counts as none.
    fn visit_line(&self, line: usize) -> Option<String> {
        let (text, lines) = self.visit.get_or_init(|| {
            let text = visit_lines(&self.request);
            let (mut lines, mut start) = (<[Range<usize>; VISIT_LINES]>::default(), 0);
            for (range, line) in lines.iter_mut().zip(text.split('\n')) {
                *range = start..start + line.len();
                start = range.end + 1;
            }
            (text, lines)
        });
        text.get(lines.get(line)?.clone()).filter(|value| !value.is_empty()).map(str::to_owned)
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
        if let Some(line) = line_of(header) {
            return self.visit_line(line);
        }
        self.headers.get_or_init(|| self.request.headers()).get(name(header))
    }

    fn cf(&self, fact: &'static str) -> Option<String> {
        if let Some(line) = line_of(fact) {
            return self.visit_line(line);
        }
        let cf = self.cf.get_or_init(|| self.request.cf());
        cf.is_object().then(|| property(cf, fact).as_string()).flatten()
    }

    /// Headers and `cf` are plain data, which any later request may read. A body is not.
    fn keep(&self) -> Option<Box<dyn Request>> {
        (self.method == Method::Get)
            .then(|| Box::new(Self::of(self.request.clone(), self.url.clone(), self.method)) as _)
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
