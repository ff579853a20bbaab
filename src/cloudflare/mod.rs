//! The Worker's events, and the ports on the real runtime.
//!
//! The adapters bind the runtime's objects directly, since the SDK's wrappers copy more than a
//! redirect can afford and unwrap in places.

mod click_object;
mod click_stores;
mod d1;
mod js;
mod kv;
mod platform;
mod request;
mod response;
mod transfer_object;
mod zone;

use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use wasm_bindgen::prelude::*;
use worker::js_sys::Promise;
use worker::wasm_bindgen_futures::future_to_promise;

use crate::cold::apart;
use crate::isolate::{App, Isolate};
use crate::redirect::rehearsal;
use crate::{cron, front};
use platform::{Cloudflare, ExecutionContext};
use request::{Incoming, JsRequest};

#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

thread_local! {
    static ISOLATE: Rc<Isolate> = Rc::default();
}

fn app(env: JsValue, context: ExecutionContext) -> App {
    App { platform: Rc::new(Cloudflare::new(env, context)), isolate: ISOLATE.with(Rc::clone) }
}

#[wasm_bindgen(start, private)]
fn start() {
    if let Ok(request) = worker::web_sys::Request::new_with_str(rehearsal::URL) {
        let platform = Cloudflare::new(JsValue::UNDEFINED, JsValue::UNDEFINED.unchecked_into());
        let request = Incoming::new(request.unchecked_into());
        drop(rehearsal::rehearse(Rc::new(platform), &request).map(response::to_js));
    }
}

/// A response that needs no I/O is returned as it is, without a promise or a turn of the event loop.
#[wasm_bindgen]
pub fn fetch(request: JsRequest, env: JsValue, context: ExecutionContext) -> JsValue {
    let mut answer = apart(async move {
        let (app, request) = (app(env, context), Incoming::new(request));
        response::to_js(front::answer(&app, &request).await)
    });
    match answer.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        // Returning a `Result` would cost every request two more crossings.
        Poll::Ready(response) => response.unwrap_or_else(|error| Promise::reject(&error).into()),
        Poll::Pending => future_to_promise(answer).into(),
    }
}

#[wasm_bindgen]
pub fn scheduled(_event: JsValue, env: JsValue, context: ExecutionContext) -> Promise {
    future_to_promise(async move {
        let app = app(env, context);
        if let Err(fault) = cron::run(&app, false).await {
            app.platform.log("cron_failed", &fault.to_string());
        }
        Ok(JsValue::UNDEFINED)
    })
}
