//! The `Sql` port on D1.

use async_trait::async_trait;
use wasm_bindgen::prelude::*;
use worker::js_sys::{Array, Promise};

use super::js::{fault, name, settle, settle_within};
use super::platform::Cloudflare;
use crate::ports::{Fault, Param, Rows, Sql, Statement};

#[wasm_bindgen]
extern "C" {
    type Database;
    #[wasm_bindgen(method, js_name = withSession, catch)]
    fn with_session(this: &Database, constraint: &JsValue) -> Result<JsValue, JsValue>;

    type Session;
    #[wasm_bindgen(method, catch)]
    fn prepare(this: &Session, sql: &JsValue) -> Result<Prepared, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn batch(this: &Session, statements: &Array) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, js_name = getBookmark, catch)]
    fn bookmark(this: &Session) -> Result<Option<String>, JsValue>;

    type Prepared;
    #[wasm_bindgen(method, variadic, catch)]
    fn bind(this: &Prepared, params: &Array) -> Result<JsValue, JsValue>;
}

// Rows cross as one text, which is far cheaper than a call for each value. As bytes, since a string
// would be copied a character at a time.
#[wasm_bindgen(inline_js = r"
const encoder = new TextEncoder();
export function rows_as_lines(batch) {
  return encoder.encode(batch.map(({ results }) => JSON.stringify(results)).join('\n'));
}")]
extern "C" {
    #[wasm_bindgen(catch)]
    fn rows_as_lines(batch: &JsValue) -> Result<Vec<u8>, JsValue>;
}

fn to_js(param: &Param) -> JsValue {
    match param {
        Param::Null => JsValue::NULL,
        Param::Number(number) => (*number).into(),
        Param::Text(text) => text.into(),
    }
}

impl Cloudflare {
    fn session(&self) -> Result<Session, Fault> {
        let mut session = self.session.borrow_mut();
        let open = match &*session {
            Some(open) => open,
            None => {
                let opened = self.binding::<Database>("DB")?.with_session(name("first-primary"));
                session.insert(opened.map_err(fault)?)
            }
        };
        Ok(open.clone().unchecked_into())
    }

    async fn send(
        &self,
        statements: &[Statement],
        patience_millis: Option<i64>,
    ) -> Result<Vec<Rows>, Fault> {
        let session = self.session()?;
        let bound = Array::new();
        for Statement { sql, params } in statements {
            let prepared = session.prepare(name(sql)).map_err(fault)?;
            bound.push(&prepared.bind(&params.iter().map(to_js).collect()).map_err(fault)?);
        }
        let results = match patience_millis {
            Some(millis) => settle_within(session.batch(&bound), millis).await,
            None => settle(session.batch(&bound)).await,
        };
        let results = results.inspect_err(|_| self.return_to_primary())?;
        let lines = String::from_utf8(rows_as_lines(&results).map_err(fault)?);
        Ok(lines.map_err(|_| Fault::malformed())?.lines().map(|rows| Rows(rows.into())).collect())
    }
}

#[async_trait(?Send)]
impl Sql for Cloudflare {
    async fn batch(&self, statements: &[Statement]) -> Result<Vec<Rows>, Fault> {
        self.send(statements, None).await
    }

    async fn query_within(&self, read: Statement, patience_millis: i64) -> Result<Rows, Fault> {
        Ok(self.send(&[read], Some(patience_millis)).await?.pop().unwrap_or_default())
    }

    fn bookmark(&self) -> Option<String> {
        self.session.borrow().as_ref()?.unchecked_ref::<Session>().bookmark().ok().flatten()
    }

    fn return_to_primary(&self) {
        self.session.take();
    }
}
