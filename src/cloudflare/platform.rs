//! One invocation's `env` and context, and the small ports.

use std::cell::{OnceCell, RefCell};

use async_trait::async_trait;
use futures_util::future::LocalBoxFuture;
use wasm_bindgen::prelude::*;
use worker::js_sys::{Date, Function, Promise, Uint8Array};
use worker::wasm_bindgen_futures::{JsFuture, future_to_promise};

use super::js::{fault, from_json, name, object, property, settle, to_text};
use crate::model::secret::encode;
use crate::model::time::Timestamp;
use crate::ports::{Background, Clock, Entropy, Fault, Kdf, Limiter, Log, RateLimit, Vars, random};

#[wasm_bindgen]
extern "C" {
    pub type ExecutionContext;
    #[wasm_bindgen(method, js_name = waitUntil, catch)]
    fn wait_until(this: &ExecutionContext, task: &Promise) -> Result<(), JsValue>;

    type RateLimiter;
    #[wasm_bindgen(method, catch)]
    fn limit(this: &RateLimiter, options: &JsValue) -> Result<Promise, JsValue>;

    #[wasm_bindgen(js_name = setTimeout, catch)]
    fn set_timeout(callback: &Function, millis: f64) -> Result<(), JsValue>;
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    fn console_error(line: &JsValue);
    #[wasm_bindgen(js_namespace = ["crypto", "subtle"], js_name = importKey, catch)]
    fn import_key(
        format: &str,
        key: &Uint8Array,
        algorithm: &str,
        extractable: bool,
        uses: &JsValue,
    ) -> Result<Promise, JsValue>;
    #[wasm_bindgen(js_namespace = ["crypto", "subtle"], js_name = deriveBits, catch)]
    fn derive_bits(algorithm: &JsValue, key: &JsValue, bits: u32) -> Result<Promise, JsValue>;
}

pub struct Cloudflare {
    env: JsValue,
    context: ExecutionContext,
    /// D1's, once a query has opened it.
    pub(super) session: RefCell<Option<JsValue>>,
    request_id: OnceCell<String>,
}

impl Cloudflare {
    pub fn new(env: JsValue, context: ExecutionContext) -> Self {
        Self { env, context, session: RefCell::new(None), request_id: OnceCell::new() }
    }

    pub(super) fn binding<T: JsCast>(&self, binding: &'static str) -> Result<T, Fault> {
        let value = property(&self.env, binding);
        if value.is_undefined() {
            return Err(Fault::Other(format!("the binding {binding} is missing")));
        }
        Ok(value.unchecked_into())
    }
}

impl Vars for Cloudflare {
    fn var(&self, name: &'static str) -> Option<String> {
        // A list may be written in wrangler.toml as an array, and a number without quotes.
        let value = property(&self.env, name);
        if value.is_undefined() || value.is_null() { None } else { to_text(&value).ok() }
    }

    fn is_bound(&self, binding: &'static str) -> bool {
        self.binding::<JsValue>(binding).is_ok()
    }
}

impl Clock for Cloudflare {
    fn now(&self) -> Timestamp {
        Timestamp::from_millis(Date::now() as i64)
    }

    fn sleep(&self, millis: i64) -> LocalBoxFuture<'static, ()> {
        let timer = Promise::new(&mut |wake, _| {
            if set_timeout(&wake, millis as f64).is_err() {
                let _ = wake.call0(&JsValue::UNDEFINED);
            }
        });
        Box::pin(async move { drop(JsFuture::from(timer).await) })
    }
}

impl Entropy for Cloudflare {
    fn fill(&self, bytes: &mut [u8]) -> Result<(), Fault> {
        getrandom::fill(bytes).map_err(|_| Fault::Other("the runtime gave no random bytes".into()))
    }
}

impl Background for Cloudflare {
    fn wait_until(&self, task: LocalBoxFuture<'static, ()>) {
        let task = future_to_promise(async move {
            task.await;
            Ok(JsValue::UNDEFINED)
        });
        if let Err(error) = self.context.wait_until(&task) {
            self.log("wait_until_refused", &fault(error).to_string());
        }
    }
}

impl Log for Cloudflare {
    fn log(&self, event: &'static str, detail: &str) {
        let line = serde_json::json!({ "event": event, "detail": detail, "request_id": self.request_id() });
        console_error(&line.to_string().into());
    }

    fn request_id(&self) -> String {
        self.request_id.get_or_init(|| encode(&random::<12>(self).unwrap_or_default())).clone()
    }
}

#[async_trait(?Send)]
impl Limiter for Cloudflare {
    async fn admit(&self, limit: RateLimit, key: &str) -> Result<bool, Fault> {
        let limiter: RateLimiter = self.binding(match limit {
            RateLimit::ApiCalls => "API_CALLS",
            RateLimit::FailedSignIns => "FAILED_SIGN_INS",
            RateLimit::PasswordGuesses => "PASSWORD_GUESSES",
        })?;
        let outcome = settle(limiter.limit(&object(&[("key", &key.into())]))).await?;
        Ok(property(&outcome, "success").is_truthy())
    }
}

#[async_trait(?Send)]
impl Kdf for Cloudflare {
    async fn pbkdf2(&self, password: &str, salt: &[u8], rounds: u32) -> Result<Vec<u8>, Fault> {
        let uses = from_json(r#"["deriveBits"]"#)?;
        let key =
            settle(import_key("raw", &password.as_bytes().into(), "PBKDF2", false, &uses)).await?;
        let algorithm = object(&[
            ("name", name("PBKDF2")),
            ("hash", name("SHA-256")),
            ("salt", &Uint8Array::from(salt)),
            ("iterations", &rounds.into()),
        ]);
        Ok(Uint8Array::new(&settle(derive_bits(&algorithm, &key, 256)).await?).to_vec())
    }
}
