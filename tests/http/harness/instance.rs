//! A running LinkForge: starting it, stopping it, and getting more isolates of it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::host::{call, call_host, try_call};
use super::request::{Request, next_number};

/// As in tests/workerd/runtime.mjs.
pub const ADMIN_TOKEN: &str = "local-admin-token-0123456789abcdef";

/// Departures from the usual: wrangler.toml, `PLAN=paid`, `ADMIN_TOKEN`, and migrations applied.
#[derive(Clone, Default, Serialize)]
pub struct Options {
    vars: BTreeMap<String, Value>,
    rate_limits: BTreeMap<String, u32>,
    unmigrated: bool,
    on_disk: bool,
}

impl Options {
    pub fn var(mut self, name: &str, value: impl Serialize) -> Self {
        self.vars.insert(name.to_owned(), json!(value));
        self
    }

    /// Leaves a variable unset. On a fresh isolate, it can hide a binding too.
    pub fn without(mut self, name: &str) -> Self {
        self.vars.insert(name.to_owned(), Value::Null);
        self
    }

    /// Another limit for one of the `[[ratelimits]]`, over the same period.
    pub fn rate_limit(mut self, binding: &str, limit: u32) -> Self {
        self.rate_limits.insert(binding.to_owned(), limit);
        self
    }

    /// Storage is otherwise in a memory file system, where the machine has one.
    pub fn on_disk(self) -> Self {
        Self { on_disk: true, ..self }
    }

    pub fn unmigrated(mut self) -> Self {
        self.unmigrated = true;
        self
    }
}

#[derive(Clone, Deserialize)]
pub(super) struct Origins {
    pub linkforge: String,
    pub storage: String,
}

/// One isolate of one workerd process. Isolate 0 owns the process, and ends it when dropped.
pub struct Instance {
    id: u32,
    options: Options,
    pub(super) isolate: u32,
    pub(super) origins: Origins,
}

const SHARED_ID: u32 = 0;
static SHARED: LazyLock<Instance> =
    LazyLock::new(|| Instance::start_as(SHARED_ID, Options::default()));

impl Instance {
    /// The instance that tests use side by side, each with its own tenant and slugs.
    pub fn shared() -> &'static Self {
        &SHARED
    }

    pub(super) fn is_shared(&self) -> bool {
        self.id == SHARED_ID && self.isolate == 0
    }

    /// A workerd of the test's own, on empty storage.
    pub fn start(options: Options) -> Self {
        Self::start_as(next_number(), options)
    }

    fn start_as(id: u32, options: Options) -> Self {
        let origins = call_host("start", json!({ "id": id, "options": options }));
        Self { id, options, isolate: 0, origins }
    }

    /// The Worker with empty memory on the same storage, with faults and counts of its own.
    pub fn fresh_isolate(&self) -> Self {
        self.fresh_isolate_with(Options::default())
    }

    /// Only vars can differ, and Durable Objects keep those of the process.
    pub fn fresh_isolate_with(&self, options: Options) -> Self {
        assert!(options.rate_limits.is_empty() && !options.unmigrated, "needs Instance::start");
        let vars = json!({ "vars": options.vars });
        let fresh =
            Self { id: self.id, options, isolate: next_number(), origins: self.origins.clone() };
        fresh.call_probe::<()>("open_isolate", vars);
        fresh
    }

    /// Ends workerd with SIGKILL. Its storage stays, for `restart`.
    pub fn kill(&self) {
        assert_eq!(self.isolate, 0, "only what Instance::start returned can be killed");
        call_host("kill", json!({ "id": self.id }))
    }

    /// False once it has been killed, as by a fatal fault.
    pub fn is_running(&self) -> bool {
        call_host("is_running", json!({ "id": self.id }))
    }

    /// Kills workerd, and starts it on the same storage and a new port.
    pub fn restart(&mut self) {
        self.restart_with(self.options.clone());
    }

    pub fn restart_with(&mut self, options: Options) {
        self.kill();
        self.origins = call_host("start", json!({ "id": self.id, "options": options }));
        self.options = options;
    }

    /// Drops the `CLICKS` object of this name from memory. It must be running.
    pub fn evict_object(&self, name: &str) {
        call_host("evict", json!({ "id": self.id, "name": name }))
    }

    /// Every line that the process has logged so far, from all of its isolates and objects.
    pub fn logs(&self) -> Vec<String> {
        call_host("logs", json!({ "id": self.id }))
    }

    /// `http://127.0.0.1:port`
    pub fn origin(&self) -> &str {
        &self.origins.linkforge
    }

    /// `path` is sent as it is, with no normalising or escaping.
    pub fn request(&self, method: &str, path: &str) -> Request {
        Request::new(self, method, path)
    }

    pub fn get(&self, path: &str) -> Request {
        self.request("GET", path)
    }

    pub fn head(&self, path: &str) -> Request {
        self.request("HEAD", path)
    }

    pub fn post(&self, path: &str) -> Request {
        self.request("POST", path)
    }

    /// Calls a function of tests/workerd/probe.mjs about this isolate.
    #[track_caller]
    pub(super) fn call_probe<T: DeserializeOwned>(&self, name: &str, mut args: Value) -> T {
        args["isolate"] = self.isolate.into();
        call(self.origin(), &format!("__probe/{name}"), args)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if self.isolate == 0 {
            self.kill();
        } else {
            // Its process may have ended first.
            let args = json!({ "isolate": self.isolate });
            let _ = try_call(self.origin(), "__probe/close_isolate", &args);
        }
    }
}
