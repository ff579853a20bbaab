//! The `Sql` port on D1.

use async_trait::async_trait;
use wasm_bindgen::prelude::*;
use worker::js_sys::{Array, Promise};

use super::js::{fault, name, property, settle, settle_within, to_json};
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
        // Rows cross as one JSON text, which is far cheaper than a call for each value.
        let rows = |result: JsValue| to_json(&property(&result, "results")).map(Rows);
        results.unchecked_into::<Array>().iter().map(rows).collect()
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
