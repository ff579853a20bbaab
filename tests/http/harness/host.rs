//! The Node process that runs workerd for this test process, and the JSON calls that steer it.

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::wire::{Reply, exchange};

/// The host exits when its input closes, so the child stays here until this process ends.
static HOST: LazyLock<(Child, String)> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    // The launcher links a current Node here where the machine's own is too old.
    let linked = root.join("node_modules/.bin/node");
    let mut child = Command::new(if linked.exists() { &linked } else { Path::new("node") })
        .arg("tests/workerd/host.mjs")
        .current_dir(root)
        .env("WRANGLER_LOG", "error")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("the tests need Node");
    let mut origin = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut origin).unwrap();
    assert!(origin.starts_with("http"), "workerd's host did not start; use `npm test`. {origin}");
    (child, origin.trim().to_owned())
});

/// Calls a function of tests/workerd/host.mjs.
#[track_caller]
pub fn call_host<T: DeserializeOwned>(name: &str, args: Value) -> T {
    call(&HOST.1, name, args)
}

#[track_caller]
pub fn call<T: DeserializeOwned>(origin: &str, name: &str, args: Value) -> T {
    let reply = try_call(origin, name, &args).expect(name);
    assert_eq!(reply.status, 200, "{name} with {args}: {}", String::from_utf8_lossy(&reply.body));
    serde_json::from_slice(&reply.body).unwrap()
}

pub fn try_call(origin: &str, name: &str, args: &Value) -> io::Result<Reply> {
    let body = args.to_string();
    let length = body.len().to_string();
    let headers = [("Host", "localhost".as_bytes()), ("Content-Length", length.as_bytes())];
    exchange(origin, "POST", &format!("/{name}"), headers, body.as_bytes())
}
