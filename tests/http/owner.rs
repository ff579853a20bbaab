//! A tenant of a test's own, acting through an `admin` key.

use std::cell::Cell;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::harness::{Answer, Instance, Request, unique};

pub const URL: &str = "https://example.com/";

#[derive(Clone)]
pub struct Owner<'a> {
    pub site: &'a Instance,
    pub id: String,
    pub key: String,
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}"))
}

/// `/v1/links/{id}`
pub fn path_of(link: &Value) -> String {
    format!("/v1/links/{}", text(&link["id"]))
}

/// The path of the link's short URL.
pub fn short_path(link: &Value) -> String {
    format!("/{}", text(&link["short_url"]).splitn(4, '/').nth(3).unwrap())
}

/// Runs `work` on `count` threads at once.
pub fn at_once<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (start, work) = (&std::sync::Barrier::new(count), &work);
    std::thread::scope(|scope| {
        let spawn = |index| {
            scope.spawn(move || {
                start.wait();
                work(index)
            })
        };
        let threads: Vec<_> = (0..count).map(spawn).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

pub fn count_status(answers: &[Answer], status: u16) -> usize {
    answers.iter().filter(|answer| answer.status == status).count()
}

impl Owner<'static> {
    pub fn shared() -> Self {
        Self::on(Instance::shared())
    }
}

impl<'a> Owner<'a> {
    pub fn on(site: &'a Instance) -> Self {
        keep_clear_of_midnight();
        let tenant =
            site.post("/v1/tenants").admin().json(json!({ "name": unique("tenant") })).send();
        let id = text(&tenant.assert_status(201).json()["id"]).to_owned();
        Self { site, id, key: String::new() }.with_scopes(&["admin"])
    }

    /// The same tenant through a new key.
    pub fn with_scopes(&self, scopes: &[&str]) -> Self {
        let key = self
            .as_operator("POST", "/v1/keys")
            .json(json!({ "name": "test", "scopes": scopes }))
            .send();
        Self { key: text(&key.assert_status(201).json()["key"]).to_owned(), ..self.clone() }
    }

    /// The same key on another isolate.
    pub fn through<'b>(&self, site: &'b Instance) -> Owner<'b> {
        Owner { site, id: self.id.clone(), key: self.key.clone() }
    }

    pub fn as_operator(&self, method: &str, path: &str) -> Request {
        self.site.request(method, path).admin().header("X-Tenant", &self.id)
    }

    /// The operator changes this tenant.
    #[track_caller]
    pub fn set(&self, patch: Value) -> Value {
        let answer =
            self.as_operator("PATCH", &format!("/v1/tenants/{}", self.id)).json(patch).send();
        answer.assert_status(200).settle().json()
    }

    /// The operator gives this tenant a new host, with these settings.
    #[track_caller]
    pub fn domain(&self, mut settings: Value) -> String {
        let new_host = || format!("{}.example", unique("short"));
        let host = settings["host"].as_str().map_or_else(new_host, str::to_owned);
        settings["host"] = host.as_str().into();
        self.as_operator("POST", "/v1/domains").json(settings).send().assert_status(201).settle();
        host
    }

    pub fn request(&self, method: &str, path: &str) -> Request {
        self.site.request(method, path).key(&self.key)
    }

    /// The JSON of a GET that must succeed.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.request("GET", path).send().assert_status(200).json()
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Answer {
        self.request("POST", path).json(body).send()
    }

    /// Posts a link, to `URL` unless it says otherwise.
    #[track_caller]
    pub fn try_create(&self, mut link: Value) -> Answer {
        link.as_object_mut().unwrap().entry("url").or_insert(URL.into());
        self.post("/v1/links", link)
    }

    /// Creates a link, and waits for its KV write.
    #[track_caller]
    pub fn create(&self, link: Value) -> Value {
        self.try_create(link).assert_status(201).settle().json()
    }

    #[track_caller]
    pub fn try_edit(&self, link: &Value, patch: Value) -> Answer {
        self.request("PATCH", &path_of(link)).json(patch).send()
    }

    #[track_caller]
    pub fn edit(&self, link: &Value, patch: Value) -> Value {
        self.try_edit(link, patch).assert_status(200).settle().json()
    }

    #[track_caller]
    pub fn delete(&self, link: &Value) {
        self.request("DELETE", &path_of(link)).send().assert_status(204).settle();
    }

    /// The results of a bulk request.
    #[track_caller]
    pub fn bulk(&self, body: Value) -> Vec<Value> {
        self.post("/v1/links/bulk", body).assert_status(200).settle().json()["results"]
            .as_array()
            .unwrap()
            .clone()
    }

    /// Every item of a list, following its cursors.
    #[track_caller]
    pub fn list(&self, path: &str) -> Vec<Value> {
        let (mut items, mut cursor) = (Vec::new(), String::new());
        loop {
            let separator = if path.contains('?') { '&' } else { '?' };
            let page = self.get(&format!("{path}{separator}cursor={}", encoded(&cursor)));
            items.extend(page["data"].as_array().unwrap().iter().cloned());
            let Some(next) = page["next_cursor"].as_str() else { return items };
            cursor = next.to_owned();
        }
    }

    /// A request for the link's short URL, on its own domain, with `suffix` added.
    pub fn to(&self, method: &str, link: &Value, suffix: &str) -> Request {
        let request = self.site.request(method, &(short_path(link) + suffix));
        match link["domain"].as_str() {
            Some(host) => request.host(host),
            None => request,
        }
    }

    #[track_caller]
    pub fn visit(&self, link: &Value) -> Answer {
        self.to("GET", link, "").send()
    }
}

pub fn encoded(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC).to_string()
}

/// A time so many seconds from now, and a function that waits until it has come. A test that has
/// to be quicker needs an instance of its own, since another test can hold the shared one up.
pub fn in_seconds(seconds: u64) -> (String, impl Fn()) {
    let time = SystemTime::now() + Duration::from_secs(seconds);
    let millis = time.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_millis();
    let wait =
        move || std::thread::sleep(time.duration_since(SystemTime::now()).unwrap_or_default());
    (chrono::DateTime::from_timestamp_millis(millis as i64).unwrap().to_rfc3339(), wait)
}

/// Budgets and the visitors' salt begin anew at 00:00 UTC, which no test should meet halfway.
fn keep_clear_of_midnight() {
    const DAY: u64 = 24 * 60 * 60;
    const MARGIN: u64 = 60;
    thread_local!(static HAS_BEGUN: Cell<bool> = const { Cell::new(false) });
    if HAS_BEGUN.replace(true) {
        return;
    }
    let into_margin = (SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() + MARGIN) % DAY;
    std::thread::sleep(Duration::from_secs((2 * MARGIN).saturating_sub(into_margin)));
}
