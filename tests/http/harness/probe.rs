//! Counts what the Worker asks of its storage, and makes that storage fail.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Instance;
use super::request::next_number;

/// Storage operations, failed ones included. `Operations::default()` is none at all.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(default, deny_unknown_fields)]
pub struct Operations {
    /// A bulk read is one of these, and many `kv_keys_read`.
    pub kv_reads: u64,
    pub kv_keys_read: u64,
    pub kv_writes: u64,
    pub kv_deletes: u64,
    pub kv_lists: u64,
    /// Round trips: a batch is one.
    pub d1_calls: u64,
    pub d1_rows_read: u64,
    pub d1_rows_written: u64,
    pub object_calls: u64,
}

/// Unless told otherwise, a fault fails every such call, before it lands, until healed.
#[derive(Clone, Serialize)]
pub struct Fault {
    target: &'static str,
    message: Option<String>,
    matching: String,
    after_landing: bool,
    delay_millis: u32,
    held: bool,
    skip: u32,
    times: Option<u32>,
    kill_millis: Option<u32>,
}

impl Fault {
    fn of(target: &'static str) -> Self {
        Self {
            target,
            message: Some("injected fault".to_owned()),
            matching: String::new(),
            after_landing: false,
            delay_millis: 0,
            held: false,
            skip: 0,
            times: None,
            kill_millis: None,
        }
    }

    /// Gets and lists.
    pub fn kv_reads() -> Self {
        Self::of("kv_read")
    }

    /// Puts and deletes.
    pub fn kv_writes() -> Self {
        Self::of("kv_write")
    }

    /// KV has taken the day's last put. Deletes have an allowance of their own.
    pub fn kv_write_cap() -> Self {
        Self::of("kv_put").message("KV put() limit exceeded for the day.")
    }

    pub fn kv_deletes() -> Self {
        Self::of("kv_delete")
    }

    pub fn d1() -> Self {
        Self::of("d1")
    }

    /// Calls to a tenant's click store.
    pub fn durable_object() -> Self {
        Self::of("object")
    }

    /// Calls to the object of an import or export.
    pub fn transfers() -> Self {
        Self::of("transfers")
    }

    /// A click store's own statements, once they have run. It has an effect only if `fatal`.
    pub fn store_sql() -> Self {
        Self::of("store_sql")
    }

    /// Work that is left to `waitUntil` vanishes with its request.
    pub fn background() -> Self {
        Self::of("background")
    }

    pub fn message(self, message: &str) -> Self {
        Self { message: Some(message.to_owned()), ..self }
    }

    /// Only calls whose key, SQL or URL contains `text`.
    pub fn matching(self, text: &str) -> Self {
        Self { matching: text.to_owned(), ..self }
    }

    /// The call takes effect, and reports failure all the same.
    pub fn after_landing(self) -> Self {
        Self { after_landing: true, ..self }
    }

    /// The call is held back, and then succeeds.
    pub fn only_slow(self, delay_millis: u32) -> Self {
        Self { delay_millis, message: None, ..self }
    }

    /// The call is held back until the site is healed, and then succeeds.
    pub fn held(self) -> Self {
        Self { held: true, message: None, ..self }
    }

    /// The call is not answered for longer than any test waits.
    pub fn hanging(self) -> Self {
        Self { delay_millis: 600_000, ..self }
    }

    /// Workerd stops at the call, and gets SIGKILL.
    pub fn fatal(self) -> Self {
        self.fatal_in(0)
    }

    /// The call goes ahead, and workerd gets SIGKILL this much later.
    pub fn fatal_in(self, millis: u32) -> Self {
        Self { kill_millis: Some(millis), message: None, times: Some(1), ..self }
    }

    /// Lets this many calls through first.
    pub fn skip(self, skip: u32) -> Self {
        Self { skip, ..self }
    }

    pub fn times(self, times: u32) -> Self {
        Self { times: Some(times), ..self }
    }
}

/// What the objects of imports and exports have done. The first isolate's faults apply to them.
#[derive(Deserialize)]
pub struct Transfers {
    /// The most of each operation in any one alarm.
    pub peak: Operations,
    pub hold_files: bool,
}

impl Instance {
    pub fn transfers(&self) -> Transfers {
        self.call_probe("transfers", json!({}))
    }

    /// Applies to this isolate alone, and to its work in progress too.
    pub fn fail(&self, fault: Fault) {
        assert!(!self.is_shared(), "faults would hit other tests: take a fresh_isolate()");
        self.call_probe("fail", json!({ "fault": fault }))
    }

    pub fn heal(&self) {
        self.call_probe("heal", json!({}))
    }

    /// Waits for what this isolate's requests left running in `waitUntil`.
    pub fn settle(&self) {
        self.operations();
    }

    /// All that this isolate has done since it began, once settled.
    pub fn operations(&self) -> Operations {
        self.call_probe("operations", json!({}))
    }

    /// Runs the scheduled handler in this isolate, to the end of its background work.
    pub fn cron(&self) -> Operations {
        let run = json!({ "trace": next_number() });
        self.call_probe::<()>("cron", run.clone());
        self.call_probe("operations", run)
    }
}
