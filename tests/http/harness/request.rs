//! Builds a request as Cloudflare's edge would hand it to the Worker.

use std::collections::BTreeMap;
use std::io;
use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use super::wire::{Reply, exchange};
use super::{ADMIN_TOKEN, Answer, Instance};

/// The user agent of every request that names no other.
pub const BROWSER: &str = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 \
                           (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";

/// Never 0, and never the same twice.
pub(super) fn next_number() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// A name that no other test has, such as `menu-17`.
pub fn unique(prefix: &str) -> String {
    format!("{prefix}-{}", next_number())
}

/// A client address that no other test has.
pub fn unique_ip() -> String {
    Ipv4Addr::from(u32::from(Ipv4Addr::new(10, 0, 0, 0)) + next_number()).to_string()
}

thread_local! {
    /// Each test has a thread, so tests do not spend each other's per-client budgets.
    static CLIENT_IP: String = unique_ip();
}

#[derive(Clone)]
#[must_use = "a request does nothing until it is sent"]
pub struct Request {
    origin: String,
    isolate: u32,
    method: String,
    path: String,
    https: bool,
    headers: BTreeMap<String, Vec<u8>>,
    body: Vec<u8>,
}

impl Request {
    pub(super) fn new(instance: &Instance, method: &str, path: &str) -> Self {
        let request = Self {
            origin: instance.origin().to_owned(),
            isolate: instance.isolate,
            method: method.to_owned(),
            path: path.to_owned(),
            https: false,
            headers: BTreeMap::new(),
            body: Vec::new(),
        };
        let request = request.host(instance.origin().trim_start_matches("http://"));
        CLIENT_IP.with(|ip| request.ip(ip)).user_agent(BROWSER).cf(json!({}))
    }

    /// Replaces any header of that name. The value need not be ASCII.
    pub fn header(mut self, name: &str, value: impl AsRef<[u8]>) -> Self {
        self.headers.insert(name.to_lowercase(), value.as_ref().to_vec());
        self
    }

    pub fn without_header(mut self, name: &str) -> Self {
        self.headers.remove(&name.to_lowercase());
        self
    }

    pub fn key(self, key: &str) -> Self {
        self.header("Authorization", format!("Bearer {key}"))
    }

    pub fn admin(self) -> Self {
        self.key(ADMIN_TOKEN)
    }

    /// Sets the `Host` header. The connection still goes to loopback.
    pub fn host(self, host: &str) -> Self {
        self.header("Host", host)
    }

    /// The Worker sees an `https` URL.
    pub fn https(self) -> Self {
        Self { https: true, ..self }
    }

    /// The client's address, as `CF-Connecting-IP`.
    pub fn ip(self, ip: &str) -> Self {
        self.header("CF-Connecting-IP", ip)
    }

    pub fn user_agent(self, agent: &str) -> Self {
        self.header("User-Agent", agent)
    }

    /// Becomes `request.cf`.
    pub fn cf(self, cf: Value) -> Self {
        self.header("MF-CF-Blob", cf.to_string())
    }

    pub fn json(self, body: Value) -> Self {
        self.body("application/json", body.to_string())
    }

    pub fn body(self, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        let body = body.into();
        let length = body.len().to_string();
        Self { body, ..self }.header("Content-Type", content_type).header("Content-Length", length)
    }

    #[track_caller]
    pub fn send(self) -> Answer {
        self.try_send().unwrap()
    }

    /// Fails if the connection does, as when workerd is killed.
    pub fn try_send(self) -> io::Result<Answer> {
        let asked = format!("{} {:.200}", self.method, self.path);
        let trace = next_number();
        let probe = json!({ "isolate": self.isolate, "trace": trace, "https": self.https });
        let Self { origin, method, path, headers, body, .. } =
            self.header("X-Probe", probe.to_string());

        let headers = headers.iter().map(|(name, value)| (&**name, &**value));
        let Reply { status, headers, body } = exchange(&origin, &method, &path, headers, &body)
            .map_err(|error| io::Error::other(format!("{asked}: {error}")))?;
        Ok(Answer { status, headers, body, asked, origin, trace })
    }
}
